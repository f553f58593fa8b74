#include "report/value.hpp"

#include "report/draw/text.hpp"

namespace linden::report {

std::string Value::text() const {
  if (!*this) return "";
  if (json_->is_number()) return number_text(number());
  if (is(Json::Type::boolean)) return is_true() ? "yes" : "no";
  std::string text = json_->text();
  for (const Value item : items()) {
    if (item) text += (text.empty() ? "" : ", ") + (item.key().empty() ? "" : item.key() + ' ') + item.text();
  }
  return text;
}

std::vector<Value> Value::items() const {
  std::vector<Value> values;
  if (!json_) return values;
  for (const Json& item : json_->items()) values.emplace_back(&item);
  return values;
}

}  // namespace linden::report
