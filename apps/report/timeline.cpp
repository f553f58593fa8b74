#include "report/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/trace.hpp"
#include "io/output.hpp"
#include "linden/json.hpp"

namespace linden::report {
namespace {

using trace::Event;
using trace::Kind;

/// Phases and calls share a lane. Events that overlap without nesting get a further `copy` of theirs.
struct Lane {
  int thread;
  Kind kind;
  int copy = 0;
  auto operator<=>(const Lane&) const = default;

  std::string name() const {
    std::string text = kind == Kind::phase    ? "host"
                       : kind == Kind::kernel ? "stream"
                       : kind == Kind::launch ? "device stream, as launched"
                                              : "messages";
    if (copy > 0) text += fmt::format(" {}", copy + 1);
    return thread == 0 ? text : fmt::format("{}, thread {}", text, thread);
  }
};

/// Sorts the events by time, and gives each a lane in which it nests, as Perfetto requires.
std::vector<Lane> assign_lanes(std::vector<Event>& events) {
  std::ranges::sort(events, {}, [](const Event& event) { return std::pair(event.begin, -event.end); });
  std::map<Lane, std::vector<std::int64_t>> open_ends;
  std::vector<Lane> lanes;
  lanes.reserve(events.size());
  for (const Event& event : events) {
    for (Lane lane{event.thread, event.kind == Kind::call ? Kind::phase : event.kind};; ++lane.copy) {
      std::vector<std::int64_t>& ends = open_ends[lane];
      while (!ends.empty() && ends.back() <= event.begin) ends.pop_back();
      if (!ends.empty() && ends.back() < event.end) continue;
      ends.push_back(event.end);
      lanes.push_back(lane);
      break;
    }
  }
  return lanes;
}

std::string metadata(std::string_view name, int rank, int thread, std::string_view argument,
                     const Json& value) {
  return fmt::format(R"(,{}{{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"{}":{}}}}})", '\n', name,
                     rank + 1, thread, argument, value.dump());
}

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

void start_timeline(const Communicator& comm) {
  constexpr int room_of_a_rank = 200'000, room_of_all = 2'000'000, least_room = 1000;
  comm.barrier();
  trace::start(std::clamp(room_of_all / comm.size(), least_room, room_of_a_rank));
}

std::int64_t write_timeline(const Communicator& comm, const std::string& path,
                            const std::string& command_line) {
  trace::Recording recording = trace::stop();
  const std::int64_t dropped = comm.sum(recording.dropped);
  const std::vector<Lane> lanes = assign_lanes(recording.events);

  // Perfetto takes process 0 for the kernel's, and a thread's number must be unique over all processes.
  std::map<Lane, int> numbers;
  for (const Lane& lane : lanes) numbers[lane];
  int next = comm.size() + 1 + comm.rank() * comm.max(static_cast<int>(numbers.size()));
  std::string names = metadata("process_name", comm.rank(), 0, "name", fmt::format("rank {}", comm.rank())) +
                      metadata("process_sort_index", comm.rank(), 0, "sort_index", comm.rank());
  for (auto& [lane, number] : numbers) {
    number = next++;
    names += metadata("thread_name", comm.rank(), number, "name", lane.name());
  }

  const Json about = Json::object({{"version", 1}, {"command", command_line}, {"dropped_events", dropped}});
  io::Output output(comm, path);
  // Each later entry starts with a comma.
  output.write(fmt::format(R"({{"otherData":{},"traceEvents":[{})", about.dump(),
                           metadata("process_labels", 0, 0, "labels", "linden").substr(1)));
  output.write_items(
      1, [&](Offset begin, Offset end, std::string& bytes) { bytes += begin < end ? names : ""; });
  output.write_items(std::ssize(lanes), [&](Offset begin, Offset end, std::string& bytes) {
    for (Offset i = begin; i < end; ++i) {
      const Event& event = recording.events[i];
      bytes += fmt::format(R"(,{}{{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{},"dur":{})", '\n',
                           event.name, comm.rank() + 1, numbers.at(lanes[i]), microseconds(event.begin),
                           microseconds(event.end - event.begin));
      bytes += event.unit ? fmt::format(R"(,"args":{{"{}":{}}}}})", event.unit, event.amount) : "}";
    }
  });
  output.write("\n]}\n");
  output.commit();
  return dropped;
}

}  // namespace linden::report
