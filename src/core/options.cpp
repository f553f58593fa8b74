#include "core/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace linden {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
    }
  }
  return row.back();
}

std::string located(const Json& value) { return value.origin().empty() ? "" : value.origin() + ": "; }

std::string describe(Bounds bounds, bool whole) {
  const std::string_view noun = whole ? "a whole number" : "a number";
  if (bounds.most == Bounds{}.most) return fmt::format("{}, at least {}", noun, bounds.least);
  return fmt::format("{} from {} to {}", noun, bounds.least, bounds.most);
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  const auto nearest =
      std::min_element(known.begin(), known.end(), [&](std::string_view a, std::string_view b) {
        return edit_distance(word, a) < edit_distance(word, b);
      });
  if (nearest != known.end() && edit_distance(word, *nearest) <= word.size() / 3) {
    return fmt::format(" (did you mean \"{}\"?)", *nearest);
  }
  return fmt::format(" (known: {})", fmt::join(known, ", "));
}

OptionReader::OptionReader(const Json& given, std::string path) : given_(given), path_(std::move(path)) {
  if (given.type() != Json::Type::object && given.type() != Json::Type::null) {
    fail("{}{} must be an object of keys and values, not {}", located(given),
         path_.empty() ? "the configuration" : path_, given.dump());
  }
}

void OptionReader::operator()(std::string_view key, bool& value, std::string_view help) {
  if (const Json* given = declare(key, value, "true or false", help)) {
    if (given->type() != Json::Type::boolean) refuse(*given, key, "true or false");
    value = given->boolean();
  }
  resolved_.set(key, value);
}

void OptionReader::operator()(std::string_view key, int& value, Bounds bounds, std::string_view help) {
  if (const Json* given = declare(key, value, describe(bounds, true), help)) {
    value = static_cast<int>(number(*given, key, bounds, true));
  }
  resolved_.set(key, value);
}

void OptionReader::operator()(std::string_view key, double& value, Bounds bounds, std::string_view help) {
  if (const Json* given = declare(key, value, describe(bounds, false), help)) {
    value = number(*given, key, bounds, false);
  }
  resolved_.set(key, value);
}

void OptionReader::operator()(std::string_view key, std::vector<int>& values, Bounds bounds,
                              std::string_view help) {
  const auto as_json = [&] {
    Json list = Json::array();
    for (const int value : values) list.append(value);
    return list;
  };
  const std::string wanted = "a list, each " + describe(bounds, true);
  if (const Json* given = declare(key, as_json(), wanted, help)) {
    if (given->type() != Json::Type::array) refuse(*given, key, wanted);
    values.clear();
    for (const Json& item : given->items())
      values.push_back(static_cast<int>(number(item, key, bounds, true)));
  }
  resolved_.set(key, as_json());
}

void OptionReader::operator()(std::string_view key, Json& component, Resolver resolve,
                              std::string_view help) {
  const Json* given = declare(key, component, "a name, or an object with type and options", help);
  component = resolve(given ? *given : component, path_to(key));
  resolved_.set(key, component);
}

int OptionReader::choose(std::string_view key, int fallback, std::span<const std::string_view> names,
                         std::string_view help) {
  int choice = fallback;
  if (const Json* given = declare(key, names[fallback], fmt::format("{}", fmt::join(names, ", ")), help)) {
    choice = static_cast<int>(std::ranges::find(names, lower_case(trimmed(given->text())), lower_case) -
                              names.begin());
    if (choice == std::ssize(names)) {
      fail("{}{} cannot be {}{}", located(*given), path_to(key), given->dump(),
           suggestion(given->text(), names));
    }
  }
  resolved_.set(key, names[choice]);
  return choice;
}

Json OptionReader::finish() const {
  for (const Json& item : given_.items()) {
    if (resolved_.find(item.key())) continue;
    std::vector<std::string_view> known;
    known.reserve(resolved_.items().size());
    for (const Json& option : resolved_.items()) known.emplace_back(option.key());
    fail("{}unknown option \"{}\"{}", located(item), path_to(item.key()), suggestion(item.key(), known));
  }
  return resolved_;
}

std::string OptionReader::path_to(std::string_view key) const {
  return path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
}

void OptionReader::refuse(const Json& value, std::string_view key, std::string_view wanted) const {
  fail("{}{} must be {}, not {}", located(value), path_to(key), wanted, value.dump());
}

double OptionReader::number(const Json& value, std::string_view key, Bounds bounds, bool whole) const {
  const double number = value.number();
  if (whole && number > std::numeric_limits<int>::max()) {
    bounds.most = std::min<double>(bounds.most, std::numeric_limits<int>::max());
  }
  const bool within = value.is_number() && number >= bounds.least && number <= bounds.most;
  if (!within || (whole && number != std::floor(number))) refuse(value, key, describe(bounds, whole));
  return number;
}

const Json* OptionReader::declare(std::string_view key, const Json& fallback, std::string values,
                                  std::string_view help) {
  help_.push_back({path_to(key), fallback.type() == Json::Type::text ? fallback.text() : fallback.dump(),
                   std::move(values), std::string(help)});
  return given_.find(key);
}

OptionReader OptionReader::enter(std::string_view key) const {
  static const Json nothing;
  const Json* given = given_.find(key);
  return {given ? *given : nothing, path_to(key)};
}

void OptionReader::leave(std::string_view key, const OptionReader& nested) {
  resolved_.set(key, nested.finish());
  help_.insert(help_.end(), nested.help_.begin(), nested.help_.end());
}

}  // namespace linden
