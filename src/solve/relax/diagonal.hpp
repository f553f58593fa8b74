#pragma once

#include <string_view>

#include "sparse/matrix_data.hpp"

namespace linden {

/// The inverse of each owned diagonal entry, or of its `absolute` value. A row that has none takes
/// its largest entry instead, or one.
template <class T>
HostVector<T> inverse_diagonal(const Matrix<T>& A, bool absolute = false);

/// Throws Breakdown, naming `user` and the first row whose diagonal cannot be divided by. Collective.
template <class T>
void require_diagonal(const Matrix<T>& A, std::string_view user);

/// The same for a diagonal that is not all positive or all negative. Returns its sign.
template <class T>
int require_definite_diagonal(const Matrix<T>& A, std::string_view user);

}  // namespace linden
