#pragma once

#include <fmt/core.h>

#include <utility>

#include "linden/error.hpp"

namespace linden {

template <class E = InputError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace linden
