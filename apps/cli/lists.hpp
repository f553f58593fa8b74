#pragma once

// Flags that take several values, with commas between.

#include <span>
#include <string_view>
#include <vector>

namespace linden::cli {

/// "none" gives no words.
std::vector<std::string_view> split(std::string_view list);

std::vector<int> counts(std::string_view flag, std::string_view list);

/// The places in `names` of the list's words, in order and each once. There is at least one.
std::vector<int> places(std::string_view flag, std::string_view list,
                        std::span<const std::string_view> names);

/// The same, where `names` are in the order of E's enumerators.
template <class E>
std::vector<E> chosen(std::string_view flag, std::string_view list, std::span<const std::string_view> names) {
  std::vector<E> values;
  for (const int place : places(flag, list, names)) values.push_back(static_cast<E>(place));
  return values;
}

}  // namespace linden::cli
