#pragma once

#include <memory>
#include <optional>
#include <span>

#include "linden/solver.hpp"
#include "linden/vector.hpp"

namespace linden {

/// LU with partial pivoting of a dense square matrix, on all ranks and threads of a layout, and on its
/// device if it has one. It keeps the matrix beside the factors, to check each answer. Every call but
/// `zero_pivot` is collective.
template <class T>
class DenseLu {
 public:
  /// `rows` holds this rank's rows in host memory, one after another, each with `layout.global()` entries.
  DenseLu(const Layout& layout, std::span<const T> rows);
  DenseLu(DenseLu&&) noexcept;
  DenseLu& operator=(DenseLu&&) noexcept;
  ~DenseLu();

  /// The first column, from zero, that had no pivot. If there is one, solves take the slower way of
  /// `make_solver`, which finds a solution or proves that there is none.
  std::optional<GlobalIndex> zero_pivot() const;

  /// Solves for each column of b, and refines x until ‖b - A x‖ / ‖b‖ meets the tolerance or stops falling.
  Result solve(const Vector<T>& b, Vector<T>& x, double tolerance = sizeof(Real<T>) < 8 ? 1e-4 : 1e-8) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace linden
