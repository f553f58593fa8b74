#pragma once

#include "comm/exchange.hpp"
#include "solve/system.hpp"

namespace linden {

/// Norms of a residual and of what it is compared with, all times the same `unit`. In the weighted
/// ones, rows that dwarf the rest (penalty conditions) count only as much as a typical row.
struct Measurement {
  struct Norms {
    double residual = 0, rhs = 0;
    double bound = 0;  ///< ‖|A| |x| + |b|‖
    double backward_error() const { return residual > 0 ? residual / bound : 0; }
  };
  Norms plain, weighted;
  double stored = 0;  ///< The norm of the vector that was written.
  double unit = 1;
};

/// Computes true residuals from the caller's matrix as it was given, with none of the formats,
/// orderings or precisions that the iteration uses. Every call is collective.
template <class T>
class Judge {
 public:
  Judge(const Matrix<T>& A, const Profile& profile);
  /// For a caller's own product. Its entries are unknown, so |A x| stands for |A| |x|.
  Judge(const Layout& layout, std::shared_ptr<const Operator<T>> A);

  /// |re| + |im| of the largest entry; not finite if some entry is not.
  double largest_entry(const Vector<T>& x);
  /// Sets r = unit (b - A x); a null x is zero.
  Measurement measure(const Vector<T>& b, const Vector<T>* x, double unit, Vector<T>& r);

  bool has_heavy_rows() const { return heavy_; }

 private:
  Layout layout_;
  CsrArrays<T> owned_, ghost_;
  Exchange<T> exchange_;
  bool heavy_;
  Array<const double> weights_;
  Totals<double> sums_;
  Array<double> largest_;
  std::shared_ptr<const Operator<T>> product_;  ///< If set, the entries above are the identity's,
  std::optional<Vector<T>> image_;              ///< and this is A x.
};

}  // namespace linden
