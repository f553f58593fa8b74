#pragma once

#include <string>

#include "dense/lu.hpp"
#include "linden/vector.hpp"

namespace linden::dense {

/// LU for callers whose rows and vectors are on a Layout. It picks the grid and the block size, and no
/// choice depends on a timing unless the layout has a device. Every call is collective.
template <class T>
class LayoutLu {
 public:
  /// Throws a ResourceError on all ranks if the factors would not fit.
  explicit LayoutLu(const Layout& layout);

  /// See DenseMatrix::assign_rows.
  void factor(const std::function<void(LocalIndex, T*)>& write_row);
  std::optional<GlobalIndex> zero_pivot() const { return lu_.zero_pivot(); }
  /// x = A⁻¹ x, for a whole vector.
  void solve(std::span<T> x) const { lu_.solve(x); }
  std::string summary() const;

 private:
  Layout layout_;
  Scheduler scheduler_;
  ProcessGrid grid_;
  DenseMatrix<T> matrix_;
  Lu<T> lu_;
};

/// One column of a vector, whole on every rank. Collective.
template <class T>
std::vector<Accumulator<T>> gather_whole(const Vector<T>& x, int column = 0);
/// The other way; it does not communicate.
template <class T>
void scatter_whole(std::span<const Accumulator<T>> whole, Vector<T>& x, int column = 0);

}  // namespace linden::dense
