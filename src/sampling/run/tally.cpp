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

void Tally::take(int level, std::int64_t count, std::vector<Span>& spans) {
  std::vector<Span>& owed = levels[level].owed;
  std::ranges::sort(owed, {}, &Span::first);
  for (Span& gap : owed) {
    const std::int64_t taken = std::min(count, gap.count);
    if (taken > 0) spans.push_back({level, gap.first, taken});
    gap.first += taken, gap.count -= taken, count -= taken;
  }
  std::erase_if(owed, [](const Span& gap) { return gap.count == 0; });
  if (count > 0) spans.push_back({level, levels[level].next, count});
  levels[level].next += count;
}

void Tally::give_back(int level, std::int64_t sample) {
  std::vector<Span>& owed = levels[level].owed;
  if (owed.empty() || owed.back().first + owed.back().count != sample) owed.push_back({level, sample, 0});
  ++owed.back().count;
}

}  // namespace linden::sampling
