#pragma once

// Parts of a report.

#include <fmt/core.h>

#include "linden/json.hpp"

namespace linden {

/// An object whose keys are the user's. Json::set would take their dots for paths.
class NamedValues {
 public:
  void add(std::string_view name, const Json& value) {
    text_ += fmt::format("{}{}:{}", text_.empty() ? "" : ",", Json(name).dump(), value.dump());
  }
  Json json() const { return Json::parse('{' + text_ + '}'); }

 private:
  std::string text_;
};

template <class Items>
Json to_array(const Items& items) {
  Json array = Json::array();
  for (const auto& item : items) array.append(item);
  return array;
}

}  // namespace linden
