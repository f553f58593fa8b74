#pragma once

#include "sparse/connected_parts.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

/// A number for each owned row and for each owned column: base-2 logarithms, mostly of their scales.
struct Exponents {
  HostVector<double> rows, columns;
};

/// The base-2 logarithms of a square matrix's entries, in which scalings are worked out with no risk of
/// overflow. Every call but the accessors is collective.
class Magnitudes {
 public:
  template <class T>
  explicit Magnitudes(const Matrix<T>& matrix);

  const Communicator& comm() const { return comm_of(halo_->layout()); }
  LocalIndex rows() const { return halo_->layout().owned(); }
  bool has_diagonal(LocalIndex row) const { return std::isfinite(diagonal_[row]); }
  double diagonal(LocalIndex row) const { return diagonal_[row]; }
  /// The row has an entry off the diagonal.
  bool couples(LocalIndex row) const { return couples_[row] != 0; }

  /// The largest entry off the diagonal, in each row and each column of the scaled matrix; minus infinity
  /// where there is none. Rows and columns with an exponent of minus infinity are thus left out.
  Exponents largest_couplings(const Exponents& scales) const;
  /// The same for the geometric mean of all entries, or zero.
  Exponents means(const Exponents& scales) const;
  /// Of the rows that have a diagonal entry.
  ConnectedParts parts() const;
  /// Changes `columns` so that the entries off the diagonal add up to the same share of it in neighbouring
  /// rows, as they do for diffusion in its own units.
  void level(HostVector<double>& columns) const;

  /// A thread's rows [begin, end), and the columns [first, last) that they touch.
  struct Window {
    LocalIndex begin, end, first, last;
  };

 private:
  /// With the ghosts' values.
  HostVector<double> extended(HostVector<double> owned) const;

  std::shared_ptr<const Pattern> pattern_;
  std::shared_ptr<const Halo> halo_;
  HostVector<float> entries_;    ///< Minus infinity for zeros, and on the diagonal.
  HostVector<double> diagonal_;  ///< In full precision, and with the ghosts'.
  HostVector<char> couples_;
  std::vector<Window> windows_;
};

}  // namespace linden
