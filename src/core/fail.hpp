#pragma once

#include <fmt/core.h>

#include <utility>

#include "linden/error.hpp"

namespace linden {

/// A set-up step met a matrix that it cannot handle, such as one with a zero pivot. The solver
/// turns this into a `Result`; it never reaches the caller.
class Breakdown : public Error {
 public:
  using Error::Error;
};

template <class E = InputError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace linden
