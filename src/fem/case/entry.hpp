#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "linden/error.hpp"
#include "linden/json.hpp"

namespace linden {

/// Where something was written, such as "case.json:7: boundaries.inlet".
struct Origin {
  std::string text;

  [[noreturn]] void refuse(std::string_view cause) const;
  /// Puts this place before the message of any InputError that `work` throws.
  template <class Work>
  auto blame(const Work& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }
};

/// A value in a case, or the lack of one, that refuses to be read as what it is not. It refers to its JSON.
class Entry {
 public:
  explicit Entry(const Json& root) : Entry(&root, "", root.origin()) {}

  /// Null counts as absent, so that `--set time=null` takes a key away.
  explicit operator bool() const { return !is(Json::Type::null); }
  bool is(Json::Type type) const { return json().type() == type; }
  const Json& json() const;
  const std::string& key() const { return json().key(); }
  Origin origin() const;

  Entry operator[](std::string_view key) const;
  /// Refuses any other key, and anything but an object.
  void allow(std::initializer_list<std::string_view> keys) const;
  /// Those of an object; none if it is absent.
  std::vector<Entry> members() const;
  /// A list of one to three things, or one thing that stands for a list of one.
  std::vector<Entry> components() const;

  const std::string& text() const;
  bool boolean() const;
  /// The position of this text among `names`.
  int choice(std::initializer_list<std::string_view> names) const;

  /// Says that this must be `what`.
  [[noreturn]] void expected(std::string_view what) const;

 private:
  Entry(const Json* json, std::string path, const std::string& outer_line);

  const Json* json_;
  std::string path_, line_;
};

}  // namespace linden
