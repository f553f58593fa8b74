#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/json_entry.hpp"
#include "linden/json.hpp"

namespace linden {

struct OptionHelp {
  std::string key, fallback, values, text;
};

/// An option is a member with a default, and one line in its struct's `describe(OptionReader&)`.
/// That line reads it from the given JSON, records the value in force, and documents it.
/// A key or a named value may have an alias after a slash, as in "sliced/sell". The first name is the one
/// recorded.
class OptionReader {
 public:
  using Names = std::initializer_list<std::string_view>;
  /// Checks a nested component's options and fills in its defaults.
  using Resolver = Json (*)(const Json& given, const std::string& path);

  /// `given` is an object or null, and must outlive the reader; `path` is its dotted name.
  OptionReader(const Json& given, std::string path);

  void operator()(std::string_view key, bool& value, std::string_view help);
  void operator()(std::string_view key, std::string& value, std::string_view help);
  void operator()(std::string_view key, int& value, Bounds bounds, std::string_view help);
  void operator()(std::string_view key, double& value, Bounds bounds, std::string_view help);
  void operator()(std::string_view key, std::vector<int>& values, Bounds bounds, std::string_view help);
  void operator()(std::string_view key, Json& component, Resolver resolve, std::string_view help);

  /// `names` are in the order of the enumerators.
  template <class E>
    requires std::is_enum_v<E>
  void operator()(std::string_view key, E& value, Names names, std::string_view help) {
    value = static_cast<E>(choose(key, static_cast<int>(value), names, help));
  }

  /// A nested struct of options.
  template <class Group>
    requires requires(Group group, OptionReader reader) { group.describe(reader); }
  void operator()(std::string_view key, Group& group) {
    OptionReader nested = enter(key);
    group.describe(nested);
    leave(key, nested);
  }

  /// Reads the name of one of `names` and returns its position.
  int choose(std::string_view key, int fallback, std::span<const std::string_view> names,
             std::string_view help);

  /// Refuses keys that nothing asked for, and returns every option with its value.
  Json finish() const;
  const std::vector<OptionHelp>& help() const { return help_; }

 private:
  /// Documents an option and returns what was given for it, if anything.
  JsonEntry declare(std::string_view key, const Json& fallback, std::string values, std::string_view help);
  void record(std::string_view key, Json value);
  OptionReader enter(std::string_view key) const;
  void leave(std::string_view key, const OptionReader& nested);

  JsonEntry given_;
  Json resolved_ = Json::object();
  std::vector<std::string_view> aliases_;
  std::vector<OptionHelp> help_;
};

template <class Options>
Options read_options(const Json& given, const std::string& path = "") {
  Options options;
  OptionReader reader(given, path);
  options.describe(reader);
  reader.finish();
  return options;
}

/// The JSON that `read_options` turns back into `options`.
template <class Options>
Json write_options(Options options) {
  const Json nothing;
  OptionReader reader(nothing, "");
  options.describe(reader);
  return reader.finish();
}

}  // namespace linden
