#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// Sorts each row and sums its repeated entries, in the order given.
template <class T>
void sort_and_merge(GlobalRows<T>& rows);

}  // namespace linden
