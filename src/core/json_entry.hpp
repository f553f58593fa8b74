#pragma once

// Checked reading of JSON, for options, Ginkgo's configurations, cases and reports.

#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linden/error.hpp"
#include "linden/json.hpp"

namespace linden {

/// The values that a number may take, ends included.
struct Bounds {
  double least = 0;
  double most = std::numeric_limits<double>::max();

  /// Such as "a whole number from 1 to 8".
  std::string text(bool whole) const;
};

/// Where something was written, such as "case.json:7: boundaries.inlet".
struct Origin {
  std::string text;

  [[noreturn]] void refuse(std::string_view cause) const;
  /// Puts this origin before the message of any InputError that `work` throws.
  template <class Work>
  auto blame(const Work& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }
};

/// A view of a JSON value, or of a missing one, with its dotted path. Reading it as what it is not throws an
/// InputError that names the file, the line and the path. The JSON must outlive the view.
class JsonEntry {
 public:
  using Names = std::span<const std::string_view>;

  JsonEntry() = default;
  /// Errors call `root` by its `path`, or by `title` if that is empty. The title must outlive the view.
  explicit JsonEntry(const Json& root, std::string path = "", std::string_view title = "the configuration");

  /// Null counts as missing, so that `--set time=null` takes a key away.
  explicit operator bool() const { return !is(Json::Type::null); }
  /// Whether it was written at all, if only as null.
  bool is_written() const { return json_ != nullptr; }
  bool is(Json::Type type) const { return json().type() == type; }
  const Json& json() const;
  const std::string& key() const { return json().key(); }
  const std::string& path() const { return path_; }
  Origin origin() const;

  JsonEntry operator[](std::string_view key) const;
  /// The elements of an array or the members of an object; none of anything else.
  std::vector<JsonEntry> items() const;
  /// The members that are not null, of an object or of a missing one.
  std::vector<JsonEntry> members() const;
  /// The elements of an array. Anything else stands for a list of one.
  std::vector<JsonEntry> as_list() const;

  const std::string& text() const;
  bool boolean() const;
  double number(Bounds bounds) const;
  int integer(Bounds bounds) const;
  /// The position of this text among `names`, in any letter case.
  int choice(Names names) const;
  int choice(std::initializer_list<std::string_view> names) const { return choice(Names(names)); }

  /// These two take any value, and never throw.
  double number_or_nan() const;
  bool is_true() const { return is(Json::Type::boolean) && json().boolean(); }

  /// Refuses any other key, and anything but an object.
  void allow(std::initializer_list<std::string_view> keys) const;
  /// Says that this member's key is none of `known`. `noun` is what the keys are called.
  [[noreturn]] void refuse_key(Names known, std::string_view noun = "key") const;
  /// Says that this must be `what`.
  [[noreturn]] void expected(std::string_view what) const;
  /// Throws `message`, after the file and the line.
  [[noreturn]] void refuse(std::string_view message) const;

 private:
  JsonEntry child(const Json* json, std::string path) const;

  const Json* json_ = nullptr;
  std::string path_;
  std::string_view title_;
  std::string_view line_;  ///< Such as "case.json:7"; the parent's, if the value has none.
};

/// " (did you mean X?)" if one of `known` is close to `word`, else the list of them.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace linden
