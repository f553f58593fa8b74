#include "sampling/run/tally.hpp"

#include <algorithm>

namespace linden::sampling {

Json to_json(const Failure& failure) {
  return Json::object({{"level", failure.level},
                       {"sample", failure.sample},
                       {"bad_input", failure.bad_input},
                       {"message", failure.message}});
}

Failure failure_from(const Json& json) {
  return {static_cast<int>(json.at("level").integer()), json.at("sample").integer(),
          json.at("bad_input").boolean(), json.at("message").text()};
}

void RunTally::take(int level, std::int64_t count, std::vector<SampleRange>& spans) {
  std::vector<SampleRange>& pending = levels[level].pending;
  std::ranges::sort(pending, {}, &SampleRange::first);
  for (SampleRange& gap : pending) {
    const std::int64_t taken = std::min(count, gap.count);
    if (taken > 0) spans.push_back({level, gap.first, taken});
    gap.first += taken;
    gap.count -= taken;
    count -= taken;
  }
  std::erase_if(pending, [](const SampleRange& gap) { return gap.count == 0; });
  if (count > 0) spans.push_back({level, levels[level].next, count});
  levels[level].next += count;
}

void RunTally::give_back(int level, std::int64_t sample) {
  std::vector<SampleRange>& pending = levels[level].pending;
  if (pending.empty() || pending.back().first + pending.back().count != sample)
    pending.push_back({level, sample, 0});
  ++pending.back().count;
}

}  // namespace linden::sampling
