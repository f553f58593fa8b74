#include "linden/json.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/json_text.hpp"

namespace linden {

Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json result;
  result.type_ = Type::object;
  for (const auto& [key, value] : members) result.items_.emplace_back(value).key_ = key;
  return result;
}

Json Json::array() {
  Json result;
  result.type_ = Type::array;
  return result;
}

const Json* Json::find(std::string_view key) const {
  const auto found =
      std::find_if(items_.begin(), items_.end(), [&](const Json& item) { return item.key_ == key; });
  return type_ == Type::object && found != items_.end() ? &*found : nullptr;
}

const Json& Json::at(std::string_view key) const {
  const Json* found = find(key);
  if (!found) fail("there is no key \"{}\"", key);
  return *found;
}

Json& Json::member(std::string_view key) {
  if (type_ == Type::text) {
    Json name = *this;
    name.key_ = "type";
    items_ = {name};
  } else if (type_ != Type::object) {
    items_.clear();
  }
  type_ = Type::object;
  if (const Json* found = find(key)) return items_[found - items_.data()];
  items_.emplace_back().key_ = key;
  return items_.back();
}

Json& Json::set(std::string_view path, Json value) {
  const std::size_t dot = path.find('.');
  Json& target = member(path.substr(0, dot));
  if (target.origin_.empty()) target.origin_ = value.origin_;
  if (dot != std::string_view::npos) {
    target.set(path.substr(dot + 1), std::move(value));
    return *this;
  }
  const Json* type = target.find("type");
  if (value.type_ == Type::text && target.type_ == Type::object && (!type || type->text_ == value.text_)) {
    target.set("type", std::move(value));
  } else {
    value.key_ = target.key_;
    target = std::move(value);
  }
  return *this;
}

Json& Json::assign(std::string_view assignment, std::string_view source) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos || equals == 0) fail("--set {}: expected KEY.PATH=VALUE", assignment);
  const std::string_view text = assignment.substr(equals + 1);
  const std::string origin = source.empty() ? fmt::format("--set {}", assignment) : std::string(source);
  if (std::ranges::count(assignment.substr(0, equals), '.') >= deepest_json)
    fail("{}: the key is nested more than {} deep", origin, deepest_json);
  Json value(text);
  try {
    value = parse(text, origin);
  } catch (const InputError&) {
    if (text.starts_with('{') || text.starts_with('[')) throw;
  }
  value.set_origin(origin);
  return set(assignment.substr(0, equals), std::move(value));
}

Json& Json::append(Json value) {
  type_ = Type::array;
  items_.emplace_back(std::move(value)).key_.clear();
  return *this;
}

void Json::set_origin(const std::string& origin) {
  origin_ = origin;
  for (Json& item : items_) item.set_origin(origin);
}

}  // namespace linden
