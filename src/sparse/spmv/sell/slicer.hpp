#pragma once

#include <cstdint>

#include "sparse/csr.hpp"
#include "sparse/spmv/sell/cpu_kernel.hpp"

namespace linden::cpu {

/// All of one part of a sliced matrix but its values; see kernels::SellPart.
struct SellIndices {
  LocalIndex begin = 0, end = 0;
  HostVector<kernels::Slice> slices;
  HostVector<std::uint8_t> sorted, lanes;
  HostVector<std::uint16_t> narrow;
  HostVector<LocalIndex> wide, words;
  Offset steps = 0;  ///< Of all slices, shared or not.
};

/// The steps that rows [begin, end) need at most: those of slices in their given order.
Offset count_steps(const Pattern& A, LocalIndex begin, LocalIndex end);

/// Slices the rows that `part` names, and returns their values. With `compress`, slices that have
/// the same values share them.
template <class T>
HostVector<T> slice_part(const Csr<T>& A, bool compress, SellIndices& part);

/// Overwrites the `values` that `slice_part` gave, without `compress`, for the same pattern.
template <class T>
void refill_part(const Csr<T>& A, const SellIndices& part, T* values);

}  // namespace linden::cpu
