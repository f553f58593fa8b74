#pragma once

// A timeline of this process. While none is being recorded, a Span costs a load and a branch.

#include <atomic>
#include <cstdint>
#include <vector>

namespace linden::trace {

enum class Kind : std::uint8_t {
  phase,    ///< A large step. Phases have their own buffer, so that other events cannot crowd them out.
  call,     ///< A small step, or a wait.
  kernel,   ///< Work on a processor's stream.
  launch,   ///< The handing of work to a device's stream, which does it later.
  message,  ///< From the start of a transfer until it is known to have ended.
};

/// The strings must last as long as the program.
struct Event {
  const char* name;
  const char* unit;  ///< What `amount` counts, or null.
  std::int64_t amount;
  std::int64_t begin, end;  ///< In nanoseconds from `start`.
  int thread;               ///< From 0, the one that called `start`.
  Kind kind;
};

struct Recording {
  std::vector<Event> events;
  std::int64_t dropped = 0;  ///< Events that began when the buffer was full.
};

/// Records the first `room` phases and the first `room` other events. No span of an earlier recording may
/// still be open.
void start(std::size_t room);
/// Spans that are still open end here. Other threads must be idle.
Recording stop();

extern std::atomic<bool> is_recording;
inline bool on() { return is_recording.load(std::memory_order_relaxed); }

/// An event that lasts as long as this object.
class Span {
 public:
  Span(Kind kind, const char* name, const char* unit = nullptr, std::int64_t amount = 0)
      : event_(on() ? open(kind, name, unit, amount) : nullptr) {}
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (event_) close(*event_);
  }

 private:
  static Event* open(Kind kind, const char* name, const char* unit, std::int64_t amount);
  static void close(Event& event);

  Event* event_;
};

/// Returns `work()`, which is recorded as a phase.
template <class Work>
auto phase(const char* name, const Work& work) {
  const Span span(Kind::phase, name);
  return work();
}

}  // namespace linden::trace
