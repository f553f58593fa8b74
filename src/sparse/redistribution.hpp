#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

/// Takes rows from one layout to another on the same ranks, where they have new numbers. A rank
/// knows only of the rows that it gives and gets. Every call but the accessors is collective.
class Redistribution {
 public:
  /// This rank's new row i is row `origins[i]` of `from`; some rank names each row, once.
  Redistribution(const Layout& from, const Executor& executor, std::span<const GlobalIndex> origins);
  /// This rank's row i goes to `ranks[i]`, and each rank keeps what it gets in the old order.
  static Redistribution to_ranks(const Layout& from, const Executor& executor, std::span<const int> ranks);

  const Layout& from() const { return halo_->layout(); }
  const Layout& to() const { return to_; }
  GlobalIndex origin(LocalIndex row) const { return halo_->global(sources_[row]); }

  /// A square matrix; its columns get the new numbers too.
  template <class T>
  Matrix<T> move(const Matrix<T>& A) const;
  /// This rank's new rows, column after column.
  template <class T>
  HostVector<T> move(const Vector<T>& x) const;
  /// `moved` is laid out as the result of `move`.
  template <class T>
  void move_back(std::span<const T> moved, Vector<T>& x) const;

 private:
  template <class T>
  void take(const T* old_rows, T* new_rows) const;
  template <class T>
  HostVector<T> give_back(const T* new_rows) const;

  std::shared_ptr<const Halo> halo_;  ///< Its ghosts are the rows that arrive.
  Layout to_;
  HostVector<LocalIndex> sources_;  ///< Each new row's number in the halo.
};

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
