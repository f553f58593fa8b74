#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "linden/json.hpp"

namespace linden {

/// Objects, arrays and dotted keys nest no deeper than this.
inline constexpr std::size_t deepest_json = 100;

/// As Json::parse, but keys are keywords, and come out in lower case. In the sections that
/// `named_by_user` lists they are the user's own names, and stay as written.
Json parse_settings(std::string_view text, std::string_view source,
                    std::initializer_list<std::string_view> named_by_user = {});

/// Appends a member under a name of the user's, whose dots Json::set would take for a path.
void add_member(Json& object, std::string_view name, Json value);

template <class Items>
Json to_array(const Items& items) {
  Json array = Json::array();
  for (const auto& item : items) array.append(item);
  return array;
}

/// Settings that describe a machine, and say which version of their format they are in.
Json parse_machine_file(std::string_view text, std::string_view path);

/// Standard JSON, on the same lines, for JSON as people type it: with comments, trailing commas, any
/// line ends, no-break spaces, True, +1, .5, 1. and 1D-8. Anything else is left for the parser to refuse.
std::string standard_json(std::string_view text);

}  // namespace linden
