#include "support/thread_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <thread>
#include <tuple>

#include "core/parallel.hpp"

namespace linden::test {
namespace {

using How = RankEnd::How;

/// Unwinds a rank that MPI would have left hanging. No handler of the library's takes it for an error.
struct Stopped {
  How how;
};

enum class Call { message, reduce, gather, announce, broadcast, meet };

/// A communicator's name, the sender, the receiver, and which of MPI's separate streams.
using Address = std::tuple<std::string, int, int, int>;

struct Letter {
  Call call;
  std::string bytes;
};

class PostOffice {
 public:
  explicit PostOffice(int ranks) : waits_(ranks), ends_(ranks), running_(ranks) {}

  void send(const Address& address, Letter letter) {
    const std::lock_guard lock(mutex_);
    boxes_[address].push_back(std::move(letter));
    changed_.notify_all();
  }

  /// When no rank can go on, one that `may_time_out` gets nothing; if there is none, all are stopped.
  std::optional<std::string> receive(const Address& address, Call call, bool may_time_out) {
    const int rank = std::get<2>(address);
    std::unique_lock lock(mutex_);
    std::deque<Letter>& box = boxes_[address];
    waits_[rank] = {&box, may_time_out};
    changed_.notify_all();
    changed_.wait(lock, [&] {
      return stopped_ || !box.empty() || (none_can_go_on() && (may_time_out || none_times_out()));
    });
    waits_[rank] = {};
    if (!stopped_ && box.empty() && may_time_out) return std::nullopt;
    if (stopped_ || box.empty()) stop(rank, How::waiting);
    Letter letter = std::move(box.front());
    box.pop_front();
    if (letter.call != call) stop(rank, How::mismatched);
    return std::move(letter.bytes);
  }

  [[noreturn]] void mismatch(int rank) {
    const std::lock_guard lock(mutex_);
    stop(rank, How::mismatched);
  }

  /// A rank that has been stopped keeps that end, whatever its handlers made of it.
  void leave(int rank, RankEnd end) {
    const std::lock_guard lock(mutex_);
    if (ends_[rank].how == How::returned) ends_[rank] = std::move(end);
    --running_;
    changed_.notify_all();
  }

  const std::vector<RankEnd>& ends() const { return ends_; }

 private:
  struct Wait {
    const std::deque<Letter>* box = nullptr;
    bool may_time_out = false;
  };

  bool none_can_go_on() const {
    return std::ranges::count_if(waits_, [](const Wait& wait) { return wait.box && wait.box->empty(); }) ==
           running_;
  }
  bool none_times_out() const { return std::ranges::none_of(waits_, &Wait::may_time_out); }

  [[noreturn]] void stop(int rank, How how) {
    if (ends_[rank].how == How::returned) ends_[rank].how = how;
    stopped_ = true;
    changed_.notify_all();
    throw Stopped{how};  // NOLINT(hicpp-exception-baseclass)
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Address, std::deque<Letter>> boxes_;
  std::vector<Wait> waits_;
  std::vector<RankEnd> ends_;
  int running_;
  bool stopped_ = false;
};

/// Sends are buffered, and a call returns when its receives are complete.
class ThreadTransport final : public Transport {
 public:
  ThreadTransport(PostOffice& office, std::string name, std::vector<int> members, int rank)
      : office_(office), name_(std::move(name)), members_(std::move(members)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(members_.size()); }

  void all_reduce(std::span<double> values, Combine how) const override { reduce(values, how); }
  void all_reduce(std::span<std::int64_t> values, Combine how) const override { reduce(values, how); }
  std::unique_ptr<InFlight> start_sum(std::span<double> values) const override {
    reduce(values, Combine::sum);
    return nullptr;
  }
  void all_gather(const void* mine, void* all, std::size_t bytes) const override {
    gather(Call::gather, mine, all, bytes);
  }

  std::vector<Parcel> announce(std::span<const Parcel> sent) const override {
    std::vector<std::int64_t> mine(size()), all(mine.size() * size());
    for (const auto& [to, count] : sent) mine[to] = count;
    gather(Call::announce, mine.data(), all.data(), mine.size() * sizeof mine[0]);
    std::vector<Parcel> received;
    for (int from = 0; from < size(); ++from) {
      if (const std::int64_t count = all[from * size() + rank_]; count > 0) received.push_back({from, count});
    }
    return received;
  }

  void broadcast(void* data, std::size_t bytes, int root) const override {
    if (rank_ != root) return receive(Call::broadcast, {root, data, bytes});
    for (int to = 0; to < size(); ++to) {
      if (to != root) send(Call::broadcast, to, data, bytes);
    }
  }

  std::unique_ptr<InFlight> start(std::span<const Message> sends,
                                  std::span<const Message> receives) const override {
    for (const auto& [to, data, bytes] : sends) {
      if (bytes > 0) send(Call::message, to, data, bytes);
    }
    for (const Message& message : receives) {
      if (message.bytes > 0) receive(Call::message, message);
    }
    return nullptr;
  }

  std::unique_ptr<Channel> open(std::vector<Message> sends, std::vector<Message> receives,
                                ExchangeOptions::Messages /*how*/) const override {
    struct Repeated final : Channel {
      Repeated(const Transport& owner, std::vector<Message> out, std::vector<Message> in)
          : transport(owner), sends(std::move(out)), receives(std::move(in)) {}
      void start() override { transport.start(sends, {}); }
      void wait() override { transport.start({}, receives); }
      const Transport& transport;
      std::vector<Message> sends, receives;
    };
    return std::make_unique<Repeated>(*this, std::move(sends), std::move(receives));
  }
  bool reaches(std::string_view /*backend*/) const override { return false; }

  std::unique_ptr<Transport> split(int colour) const override {
    std::vector<int> colours(size()), members;
    all_gather(&colour, colours.data(), sizeof colour);
    const std::string name = name_ + '/' + std::to_string(splits_++);
    if (colour < 0) return nullptr;
    for (int other = 0; other < size(); ++other) {
      if (colours[other] == colour) members.push_back(members_[other]);
    }
    const auto place = static_cast<int>(std::ranges::find(members, members_[rank_]) - members.begin());
    return std::make_unique<ThreadTransport>(office_, name, members, place);
  }
  std::unique_ptr<Transport> split_by_node() const override { return split(0); }

  bool meet(double /*seconds*/) const override {
    for (int to = 0; to < size(); ++to) send(Call::meet, to, "", 0);
    for (int from = 0; from < size(); ++from) {
      if (!office_.receive(address(Call::meet, from, rank_), Call::meet, true)) return false;
    }
    return true;
  }
  bool is_first_to_fail(double /*seconds*/) const override { return true; }
  [[noreturn]] void abort(int /*status*/) const override { std::abort(); }

 private:
  Address address(Call call, int from, int to) const {
    const int stream = call == Call::message ? 0 : call == Call::meet ? 1 : 2;
    return {name_, members_[from], members_[to], stream};
  }

  void send(Call call, int to, const void* data, std::size_t bytes) const {
    office_.send(address(call, rank_, to),
                 {call, std::string(std::string_view(static_cast<const char*>(data), bytes))});
  }

  void receive(Call call, const Message& message) const {
    const std::string bytes = office_.receive(address(call, message.rank, rank_), call, false).value_or("");
    if (bytes.size() != message.bytes) office_.mismatch(members_[rank_]);
    std::ranges::copy(bytes, static_cast<char*>(message.data));
  }

  void gather(Call call, const void* mine, void* all, std::size_t bytes) const {
    for (int to = 0; to < size(); ++to) send(call, to, mine, bytes);
    for (int from = 0; from < size(); ++from)
      receive(call, {from, static_cast<char*>(all) + from * bytes, bytes});
  }

  template <class N>
  void reduce(std::span<N> values, Combine how) const {
    std::vector<N> all(values.size() * size());
    gather(Call::reduce, values.data(), all.data(), values.size_bytes());
    std::copy_n(all.begin(), values.size(), values.begin());
    for (std::size_t k = values.size(); k < all.size(); ++k) {
      N& value = values[k % values.size()];
      value = how == Combine::sum   ? value + all[k]
              : how == Combine::max ? std::max(value, all[k])
                                    : std::min(value, all[k]);
    }
  }

  PostOffice& office_;
  std::string name_;
  std::vector<int> members_;  ///< Their ranks among all the threads.
  int rank_;
  mutable int splits_ = 0;
};

}  // namespace

std::vector<RankEnd> run_on_thread_ranks(int ranks, const std::function<void(const Communicator&)>& program) {
  PostOffice office(ranks);
  std::vector<int> members(ranks);
  std::iota(members.begin(), members.end(), 0);
  const auto run = [&](int rank) {
    const ThreadScope one_thread(1);
    RankEnd end;
    try {
      program(Communicator(std::make_shared<ThreadTransport>(office, "", members, rank)));
    } catch (const std::exception& error) {
      end = {How::threw, error.what()};
    } catch (const Stopped& stopped) {
      end.how = stopped.how;
    }
    office.leave(rank, end);
  };
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (const int rank : members) threads.emplace_back(run, rank);
  threads.clear();
  return office.ends();
}

}  // namespace linden::test
