#include "core/trace.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

namespace linden::trace {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::int64_t still_open = -1;

/// Threads claim places without a lock. Pages are touched only as they fill.
struct Store {
  std::unique_ptr<Event[]> events;
  std::size_t room = 0;
  std::atomic<std::size_t> claimed = 0;
};

Store phases, others;
Clock::time_point origin;

std::int64_t now() { return std::chrono::nanoseconds(Clock::now() - origin).count(); }

int thread_number() {
  static std::atomic<int> next = 0;
  thread_local const int number = next++;
  return number;
}

}  // namespace

std::atomic<bool> is_recording = false;

void start(std::size_t room) {
  thread_number();
  for (Store* store : {&phases, &others}) {
    store->events = std::make_unique_for_overwrite<Event[]>(room);
    store->room = room;
    store->claimed = 0;
  }
  origin = Clock::now();
  is_recording = true;
}

Recording stop() {
  is_recording = false;
  const std::int64_t end = now();
  Recording recording;
  for (const Store* store : {&phases, &others}) {
    const std::size_t kept = std::min(store->claimed.load(), store->room);
    recording.events.insert(recording.events.end(), store->events.get(), store->events.get() + kept);
    recording.dropped += static_cast<std::int64_t>(store->claimed - kept);
  }
  for (Event& event : recording.events) {
    if (event.end == still_open) event.end = end;
  }
  return recording;
}

// The place is claimed at the beginning, so that an outer span is kept when its inner ones fill the store.
Event* Span::open(Kind kind, const char* name, const char* unit, std::int64_t amount) {
  Store& store = kind == Kind::phase ? phases : others;
  const std::size_t place = store.claimed.fetch_add(1, std::memory_order_relaxed);
  if (place >= store.room) return nullptr;
  store.events[place] = {name, unit, amount, now(), still_open, thread_number(), kind};
  return &store.events[place];
}

void Span::close(Event& event) { event.end = now(); }

}  // namespace linden::trace
