#pragma once

#include <memory>

#include "sparse/csr.hpp"

namespace linden {

/// What factoring may take.
struct FactorSize {
  GlobalIndex rows;
  Offset nonzeros;
  double entries;  ///< Of L, if no pivot leaves the diagonal.
  std::size_t scalar_bytes;

  /// Whether SuperLU's 32-bit counts are enough.
  bool indexable() const;
  /// The factors and the work arrays.
  double bytes() const;
  /// Whether it is indexable and, with room for pivoting, within the free memory.
  bool fits() const;
};

/// SuperLU's factors of a block that is already scaled and ordered, in `double` or its complex type.
/// The library, and with it the BLAS, is loaded on first use: other runs need not pay for that.
template <class W>
class SuperLu {
 public:
  /// B's whole diagonal is stored, and is preferred for pivots. L is expected to have about `entries`.
  /// Throws ResourceError beforehand if they would not fit.
  SuperLu(const Csr<W>& B, double entries);
  SuperLu(const SuperLu&) = delete;
  ~SuperLu();

  /// The least size of a pivot, or NaN if one is not finite. If it is zero, do not solve.
  double smallest_pivot() const;
  /// Of L and U together.
  Offset entries() const;
  /// Overwrites b with B⁻¹ b.
  void solve(std::span<W> b) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace linden
