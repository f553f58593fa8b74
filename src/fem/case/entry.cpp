#include "fem/case/entry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.hpp"
#include "core/options.hpp"
#include "core/text.hpp"

namespace linden {

void Origin::refuse(std::string_view cause) const { fail("{}{}{}", text, text.empty() ? "" : ": ", cause); }

Entry::Entry(const Json* json, std::string path, const std::string& outer_line)
    : json_(json),
      path_(std::move(path)),
      line_(json && !json->origin().empty() ? json->origin() : outer_line) {}

const Json& Entry::json() const {
  static const Json nothing;
  return json_ ? *json_ : nothing;
}

Origin Entry::origin() const { return {line_ + (line_.empty() || path_.empty() ? "" : ": ") + path_}; }

Entry Entry::operator[](std::string_view key) const {
  return {json().find(key), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key), line_};
}

void Entry::allow(std::initializer_list<std::string_view> keys) const {
  if (*this && !is(Json::Type::object))
    expected(fmt::format("an object with keys among {}", fmt::join(keys, ", ")));
  for (const Entry& member : members()) {
    if (std::ranges::find(keys, member.key()) != keys.end()) continue;
    const std::string hint = suggestion(member.key(), keys);
    const bool listed = hint.find("known:") != std::string::npos;
    member.origin().refuse(
        fmt::format("there is no such key{}{}", hint,
                    listed ? "" : fmt::format("; the keys are {}", fmt::join(keys, ", "))));
  }
}

std::vector<Entry> Entry::members() const {
  if (*this && !is(Json::Type::object)) expected("an object of names and values");
  std::vector<Entry> result;
  for (const Json& item : json().items())
    if (item.type() != Json::Type::null) result.push_back((*this)[item.key()]);
  return result;
}

std::vector<Entry> Entry::components() const {
  if (!is(Json::Type::array)) return {*this};
  if (json().items().empty() || json().items().size() > 3) expected("a list of one to three entries");
  std::vector<Entry> result;
  for (const Json& item : json().items())
    result.push_back({&item, fmt::format("{}[{}]", path_, result.size()), line_});
  return result;
}

const std::string& Entry::text() const {
  if (!is(Json::Type::text)) expected("text in quotes");
  return json().text();
}

bool Entry::boolean() const {
  if (!is(Json::Type::boolean)) expected("true or false");
  return json().boolean();
}

int Entry::choice(std::initializer_list<std::string_view> names) const {
  const auto* const found = std::ranges::find(names, lower_case(trimmed(json().text())));
  if (found == names.end()) expected(fmt::format("one of {}", fmt::join(names, ", ")));
  return static_cast<int>(found - names.begin());
}

void Entry::expected(std::string_view what) const {
  const std::string subject =
      path_.empty() ? origin().text + (line_.empty() ? "a case" : ": a case") : origin().text;
  if (!json_) fail("{} is missing; it must be {}", subject, what);
  fail("{} must be {}, not {}", subject, what, json().dump());
}

}  // namespace linden
