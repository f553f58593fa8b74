#include "core/work_sharing.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "core/event_count.hpp"
#include "core/poll.hpp"

namespace linden {
namespace {

/// Pieces on offer. It lives on its owner's stack, and the owner waits for the helpers to leave.
struct Offer {
  void take_pieces() {
    for (int piece = next++; piece < pieces; piece = next++) body(context, piece);
  }

  int pieces;
  PartBody body;
  const void* context;
  std::atomic<int> next = 0, helpers = 0;
};

class Offers {
 public:
  explicit Offers(int threads) { open_.reserve(threads); }

  void share(Offer& offer) {
    {
      const std::lock_guard lock(mutex_);
      open_.push_back(&offer);
      any_open_ = true;
    }
    offered_.notify();
    offer.take_pieces();
    close(offer);
    left_.await([&] { return offer.helpers == 0; });
  }

  void begin_part() { ++busy_; }
  void end_part() {
    if (--busy_ == 0) offered_.notify();
  }

  /// Returns once no thread is at work on its part.
  void help() {
    while (busy_ > 0) {
      offered_.await([&] { return any_open_ || busy_ == 0; }, answer_polls);
      answer_polls();
      Offer* offer = join_oldest();
      if (!offer) continue;
      offer->take_pieces();
      close(*offer);
      if (--offer->helpers == 0) left_.notify();
    }
  }

 private:
  Offer* join_oldest() {
    const std::lock_guard lock(mutex_);
    if (open_.empty()) return nullptr;
    ++open_.front()->helpers;
    return open_.front();
  }

  void close(const Offer& offer) {
    const std::lock_guard lock(mutex_);
    std::erase(open_, &offer);
    any_open_ = !open_.empty();
  }

  std::mutex mutex_;
  std::vector<Offer*> open_;  ///< At most one for each thread.
  std::atomic<bool> any_open_ = false;
  std::atomic<int> busy_ = 0;
  EventCount offered_, left_;
};

/// Where the calling thread may offer pieces; null if nobody would take them.
thread_local Offers* current_offers = nullptr;

class PartAtWork {
 public:
  explicit PartAtWork(Offers& offers) : offers_(offers), outer_(std::exchange(current_offers, &offers)) {
    offers_.begin_part();
  }
  PartAtWork(const PartAtWork&) = delete;
  PartAtWork& operator=(const PartAtWork&) = delete;
  ~PartAtWork() {
    current_offers = outer_;
    offers_.end_part();
  }

 private:
  Offers& offers_;
  Offers* outer_;
};

}  // namespace

void run_and_help(int threads, PartBody body, const void* context) {
  Offers offers(threads);
  for_each_part(threads, [&](int thread) {
    {
      const PartAtWork part(offers);
      body(context, thread);
    }
    offers.help();
  });
}

void run_pieces(int pieces, PartBody body, const void* context) {
  Offer offer{pieces, body, context};
  Offers* const offers = std::exchange(current_offers, nullptr);  // A piece offers no pieces of its own.
  if (offers) {
    offers->share(offer);
  } else {
    offer.take_pieces();
  }
  current_offers = offers;
}

}  // namespace linden
