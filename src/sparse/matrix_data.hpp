#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "comm/halo.hpp"
#include "comm/where.hpp"
#include "core/internals.hpp"
#include "linden/matrix.hpp"
#include "sparse/csr.hpp"

namespace linden {

template <class T>
class MatrixOperator;

/// This rank's rows of a matrix: a block of the columns that it owns, numbered from its first, and
/// a block of all others, numbered as the halo's ghosts. On one rank the second has no entries.
template <class T>
class MatrixData {
 public:
  /// Collective.
  MatrixData(Layout row_layout, Csr<T> owned_block, Csr<T> ghost_block,
             std::shared_ptr<const Halo> column_halo);

  const Layout layout;
  const Csr<T> owned, ghost;
  const std::shared_ptr<const Halo> halo;
  const Offset nonzeros;  ///< Over all ranks.

 private:
  friend class Matrix<T>;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const MatrixOperator<T>> fast_;
  mutable std::optional<Matrix<T>> transposed_;
};

template <class T>
const MatrixData<T>& data_of(const Matrix<T>& A) {
  return Internals::state_of(A);
}

/// Compressed rows with global columns, which increase within a row.
template <class T>
struct GlobalRows {
  HostVector<Offset> offsets = HostVector<Offset>(1, 0);
  HostVector<GlobalIndex> columns;
  HostVector<T> values;
};

/// Splits this rank's rows into the two blocks and finds the halo. Collective.
template <class T>
Matrix<T> make_matrix(const Layout& rows, const Layout& columns, GlobalRows<T> entries);

/// Collective.
template <class T>
Matrix<T> make_matrix(const Layout& rows, Csr<T> owned, Csr<T> ghost, std::shared_ptr<const Halo> halo) {
  return Internals::make<Matrix<T>>(
      std::make_shared<const MatrixData<T>>(rows, std::move(owned), std::move(ghost), std::move(halo)));
}

/// A matrix that only this rank sees.
template <class T>
Matrix<T> local_matrix(const Executor& executor, Csr<T> block);

/// This rank's rows, with both blocks joined again.
template <class T>
GlobalRows<T> global_rows(const Matrix<T>& A);

/// Collective.
template <class T>
bool same_pattern(const Matrix<T>& A, const Matrix<T>& B);

}  // namespace linden
