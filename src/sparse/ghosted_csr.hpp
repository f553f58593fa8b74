#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// This rank's rows as one block, whose columns are the owned ones and then the ghosts (see
/// Halo::local). Set-up algorithms work on this form; on one rank, making it copies nothing.
/// Every function here is collective.
template <class T>
struct GhostedCsr {
  Layout layout;
  Csr<T> block;
  std::shared_ptr<const Halo> halo;
};

/// With a `block_size`, zeros are added until A is made of full blocks (see fill_blocks).
template <class T>
GhostedCsr<T> to_ghosted(const Matrix<T>& A, int block_size = 1);

/// Back to an owned and a ghost block, perhaps in another precision.
template <class To, class T>
Matrix<To> to_matrix(const GhostedCsr<T>& A);

/// B's rows, and after them its rows for each ghost of `wanted`.
template <class T>
GhostedCsr<T> with_ghost_rows(const GhostedCsr<T>& B, const Halo& wanted);

/// Only B's rows for the ghosts of `wanted`.
template <class T>
GhostedCsr<T> ghost_rows(const GhostedCsr<T>& B, const Halo& wanted);

/// `block` has a row for each of `rows.extent()`; those of the ghosts are added to their owners'.
template <class T>
GhostedCsr<T> sum_to_owners(const Csr<T>& block, const Halo& rows, std::shared_ptr<const Halo> columns);

/// The same for the sum of `block` and a much sparser `extra`, whose columns have another halo.
template <class T>
GhostedCsr<T> sum_to_owners(const Csr<T>& block, const Halo& rows, const Halo& columns, const Csr<T>& extra,
                            const Halo& extra_columns);

}  // namespace linden
