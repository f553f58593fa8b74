#pragma once

#include <array>
#include <string_view>

namespace linden::bench {

/// What a scaling study times: one SpMV; one iteration of CG or GMRES with Jacobi's preconditioner, or of CG
/// with multigrid; or one assembly of linear elements on a stencil's grid.
enum class Operation { spmv, cg, gmres, multigrid, assembly };

inline constexpr std::array<std::string_view, 5> operation_names{"spmv", "cg", "gmres", "multigrid",
                                                                 "assembly"};

inline bool needs_a_grid(Operation operation) {
  return operation == Operation::multigrid || operation == Operation::assembly;
}

/// A time is the mean of so many SpMVs or iterations in a row. It is also GMRES's restart.
inline constexpr int steps_in_a_run = 30;
/// With multigrid they are fewer, since it would converge.
inline constexpr int multigrid_steps_in_a_run = 6;

}  // namespace linden::bench
