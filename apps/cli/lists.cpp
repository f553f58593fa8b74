#include "cli/lists.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/number.hpp"
#include "core/options.hpp"

namespace linden::cli {

std::vector<std::string_view> split(std::string_view list) {
  std::vector<std::string_view> words;
  if (list == "none") return words;
  for (std::size_t begin = 0; begin <= list.size(); begin += words.back().size() + 1)
    words.push_back(list.substr(begin, list.find(',', begin) - begin));
  return words;
}

std::vector<int> counts(std::string_view flag, std::string_view list) {
  std::vector<int> numbers;
  for (const std::string_view word : split(list)) {
    const double value = parse_number(word).value_or(0);
    if (!(value >= 1 && value <= 2e9) || value != std::floor(value)) {
      fail("{} takes whole numbers from 1 to 2e9 with commas between, or none; not \"{}\"", flag, word);
    }
    numbers.push_back(static_cast<int>(value));
  }
  return numbers;
}

std::vector<int> places(std::string_view flag, std::string_view list,
                        std::span<const std::string_view> names) {
  std::vector<int> found;
  for (const std::string_view word : split(list)) {
    const auto place = static_cast<int>(std::ranges::find(names, word) - names.begin());
    if (place == std::ssize(names)) fail("{} cannot take \"{}\"{}", flag, word, suggestion(word, names));
    if (std::ranges::count(found, place) == 0) found.push_back(place);
  }
  if (found.empty()) fail("{} needs at least one name{}", flag, suggestion("", names));
  return found;
}

}  // namespace linden::cli
