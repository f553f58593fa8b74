#pragma once

// What the launchers of all back ends share.

#include <type_traits>
#include <utility>

#include "exec/arithmetic.hpp"
#include "exec/backend.hpp"

namespace linden {

/// `void`, or the `Reduced` that the kernel returns.
template <class Kernel>
using ResultOf = decltype(std::declval<const Kernel&>()(LocalIndex{}));

/// The kernel that a launcher is given. It is copied as bytes, since the caller's may hold std::complex.
template <class Kernel>
LINDEN_HOST_INLINE Kernel unpack(const void* bytes) {
  Kernel kernel;
  __builtin_memcpy(static_cast<void*>(&kernel), bytes, sizeof kernel);
  return kernel;
}

template <class Kernel>
LINDEN_HOST_DEVICE Kernel prepared(Kernel kernel) {
  if constexpr (requires { kernel.prepare(); }) kernel.prepare();
  return kernel;
}

template <class Result>
LINDEN_HOST_DEVICE void combine_into(Result& total, const Result& more) {
  for (int n = 0; n < Result::count; ++n)
    total.values[n] = Result::Operation::combine(total.values[n], more.values[n]);
}

/// Ends a reduction on the host.
template <class Result>
LINDEN_HOST_INLINE void deliver(const Result& total, const Launch& launch) {
  __builtin_memcpy(launch.result, &total, sizeof total);
  if (launch.mirror) __builtin_memcpy(launch.mirror, &total, sizeof total);
}

}  // namespace linden
