#pragma once

#include <array>
#include <string_view>

namespace linden::bench {

/// What a scaling study times: one product, or one iteration with Jacobi's preconditioner.
enum class Operation { spmv, cg, gmres };

inline constexpr std::array<std::string_view, 3> operation_names{"spmv", "cg", "gmres"};

/// A time is the mean of so many products or iterations in a row. It is also GMRES's restart.
inline constexpr int steps_in_a_run = 30;

}  // namespace linden::bench
