#pragma once

// The one routine that restricts, permutes or moves a system with all that is attached to it.

#include <functional>

#include "solve/interface/system_data.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

template <class T>
struct SystemMap {
  const Redistribution& rows;
  /// Has the owned rows of `rows.to()`. It may be on fewer ranks, unless the system is matrix-free.
  Layout to;
  /// Maps the rows and the columns of a square matrix. If empty, `rows` does, which must name no row twice.
  std::function<Matrix<T>(const Matrix<T>&)> square;
  Zeros zeros = Zeros::keep;
};

/// Collective over the ranks of `system`.
template <class T>
LinearSystem<T> mapped(const LinearSystem<T>& system, const SystemMap<T>& map);

}  // namespace linden
