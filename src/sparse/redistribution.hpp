#pragma once

#include "core/parallel.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

/// Whether a submatrix keeps entries that are stored but zero. Keeping them keeps its pattern the same
/// when the values change.
enum class Zeros { keep, drop };

/// Takes rows from one layout to another on the same ranks: a restriction, a permutation or a move between
/// ranks. A rank knows only of the rows that it gives and gets. Every call but the accessors is collective.
class Redistribution {
 public:
  /// This rank's new row i is row `origins[i]` of `from`.
  Redistribution(const Layout& from, std::span<const GlobalIndex> origins);
  /// This rank's row `perm[i]` goes to rank `ranks[perm[i]]`; each rank keeps what it gets in that order.
  /// An empty `perm` is the identity.
  static Redistribution to_ranks(const Layout& from, std::span<const int> ranks,
                                 std::span<const LocalIndex> perm = {});

  const Layout& from() const { return halo_->layout(); }
  const Layout& to() const { return to_; }
  /// Each new row's number among the old owned rows and, after those, the ones that arrive.
  const HostVector<LocalIndex>& sources() const { return sources_; }

  /// The new rows' values, given the old rows', `width` to a row. On the host.
  template <class X>
  HostVector<X> gather(const X* old_rows, int width = 1) const {
    const HostVector<X> arrived = halo_->fetch(old_rows, width);
    HostVector<X> new_rows(Offset{to_.owned()} * width);
    parallel_for(to_.owned(), [&, kept = from().owned()](LocalIndex row) {
      const Offset source = sources_[row];
      const X* values = source < kept ? old_rows + source * width : arrived.data() + (source - kept) * width;
      std::copy_n(values, width, new_rows.data() + Offset{row} * width);
    });
    return new_rows;
  }

  /// The new rows of A, whose owned column j is renumbered to `columns[j]`, or dropped if that is negative.
  template <class T>
  GlobalRows<T> gather_rows(const Matrix<T>& A, std::span<const GlobalIndex> columns,
                            Zeros zeros = Zeros::keep) const;
  /// The matrix R that does the same to a vector: a row of the identity for each new row.
  template <class T>
  Matrix<T> as_matrix() const;

  // These two need each old row to be named at most once.

  /// Each old row's new number; -1 for one that is left out.
  HostVector<GlobalIndex> new_numbers() const;
  /// The reverse of `move`.
  template <class T>
  void move_back(const Vector<T>& moved, Vector<T>& x) const;
  /// `x` on a layout that has the same owned rows as `to()`.
  template <class T>
  Vector<T> move(const Vector<T>& x, const Layout& layout) const;

 private:
  template <class X>
  HostVector<X> scatter(const X* new_rows, X absent) const;

  std::shared_ptr<const Halo> halo_;  ///< Its ghosts are the rows that arrive.
  Layout to_;
  HostVector<LocalIndex> sources_;
};

/// The rows of A that one map picks and the columns that another does. Collective.
template <class T>
Matrix<T> submatrix(const Matrix<T>& A, const Redistribution& rows, const Redistribution& columns,
                    Zeros zeros = Zeros::keep) {
  return make_matrix(rows.to(), columns.to(), rows.gather_rows(A, columns.new_numbers(), zeros));
}

/// The global numbers of a layout's owned rows.
HostVector<GlobalIndex> owned_numbers(const Layout& layout);

/// A matrix that shares A's entries, on layouts that give this rank the same rows and columns.
/// Collective over their ranks, which may leave out empty ones.
template <class T>
Matrix<T> on_layouts(const Layout& rows, const Layout& columns, const Matrix<T>& A) {
  const std::span<const GlobalIndex> ghosts = data_of(A).halo->ghosts();
  return make_matrix(rows, data_of(A).owned, data_of(A).ghost,
                     std::make_shared<const Halo>(columns, std::vector(ghosts.begin(), ghosts.end())));
}

/// The same matrix, whose ranks now talk as `options` say. Collective.
template <class T>
Matrix<T> with_exchange(const Matrix<T>& A, const ExchangeOptions& options);

}  // namespace linden
