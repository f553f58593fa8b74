#pragma once

#include "exec/launching.hpp"

namespace linden::reference {

template <class Kernel>
void run_in_order(const void* bytes, const Launch& launch) {
  const Kernel kernel = prepared(unpack<Kernel>(bytes));
  if constexpr (std::is_void_v<ResultOf<Kernel>>) {
    for (LocalIndex i = 0; i < launch.size; ++i) kernel(i);
  } else {
    ResultOf<Kernel> total{};
    for (LocalIndex i = 0; i < launch.size; ++i) combine_into(total, kernel(i));
    deliver(total, launch);
  }
}

template <class Kernel>
inline constexpr Launcher launcher_of = run_in_order<Kernel>;

}  // namespace linden::reference
