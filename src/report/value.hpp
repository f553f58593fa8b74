#pragma once

#include <cmath>

#include "linden/json.hpp"

namespace linden::report {

/// A view of a command's JSON in which whatever is missing is empty, so that a page only loses a figure by
/// it.
class Value {
 public:
  Value(const Json* json) : json_(json) {}

  explicit operator bool() const { return json_ && json_->type() != Json::Type::null; }
  bool is(Json::Type type) const { return json_ && json_->type() == type; }
  Value operator[](std::string_view key) const { return json_ ? json_->find(key) : nullptr; }
  /// NaN unless it is a number.
  double number() const { return json_ && json_->is_number() ? json_->number() : NAN; }
  bool is_true() const { return is(Json::Type::boolean) && json_->boolean(); }
  /// Any value, as a person would read it.
  std::string text() const;
  std::string key() const { return json_ ? json_->key() : ""; }
  std::vector<Value> items() const;

 private:
  const Json* json_;
};

}  // namespace linden::report
