#pragma once

#include <initializer_list>
#include <string>

namespace linden {

/// A library that is loaded at run time, so that building and starting need none of it. It is never
/// unloaded: it may have threads and exit handlers of its own.
class SharedLibrary {
 public:
  /// The first of `names` that loads. An empty name stands for what the program is linked with.
  SharedLibrary(std::initializer_list<std::string> names);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why the last of the names did not load.
  const std::string& failure() const { return failure_; }

  /// Whether there is such a function.
  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
    return function != nullptr;
  }

 private:
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
  std::string failure_;
};

}  // namespace linden
