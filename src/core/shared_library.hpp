#pragma once

#include <initializer_list>
#include <string>

namespace linden {

/// A library that is loaded at run time, so that building and starting need none of it. It is never
/// unloaded: it may have threads and exit handlers of its own.
class SharedLibrary {
 public:
  /// When undefined symbols are resolved. With `now`, a missing one is a failure to load, not a crash
  /// later.
  enum class Binding { lazy, now };

  /// The first of `names` that loads. An empty name stands for what the program is linked with.
  SharedLibrary(std::initializer_list<std::string> names, Binding binding = Binding::lazy);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why the last of the names did not load.
  const std::string& failure() const { return failure_; }

  /// Sets `function` to the one of that name, and returns whether there is one.
  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
    return function != nullptr;
  }

  /// The function of that name. Throws a ResourceError if there is none.
  template <class Function>
  Function* require(const char* name) const {
    return reinterpret_cast<Function*>(required_address_of(name));
  }

 private:
  void* required_address_of(const char* name) const;
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
  std::string name_, failure_;
};

}  // namespace linden
