#pragma once

#include "solve/config.hpp"
#include "solve/judge.hpp"
#include "solve/matrix_free.hpp"

namespace linden {

/// The caller's matrix as the solver holds it: as given, for the verdict, and in a numbering with
/// locality, for the iteration. Every call but the accessors is collective.
template <class T>
class Problem {
 public:
  /// `earlier` is a problem with the same pattern, whose numbering and storage are taken over; or null.
  Problem(const Matrix<T>& A, const SolverHints<T>& hints, const SolverOptions& options,
          const Problem* earlier);

  const Matrix<T>& given() const { return given_; }
  const Layout& layout() const { return given_.layout(); }
  const Profile& profile() const { return profile_; }
  Judge<T>& judge() { return judge_; }
  const System<T>& system() const { return *system_; }
  /// What the method multiplies by.
  const Operator<T>& product() const {
    if (free_) return *free_;
    return *system_->fast();
  }
  /// The caller multiplies, and the matrix is only an approximation.
  bool matrix_free() const { return free_ != nullptr; }
  const System<T>& to_precondition() const { return other_ ? *other_ : *system_; }
  /// Whether several unknowns share each node.
  bool in_blocks() const { return in_blocks_; }

  /// Puts r into the solver's numbering, perhaps by way of `spare`.
  void renumber(Vector<T>& r, Vector<T>& spare) const;
  /// y = x + a e, where only e is in the solver's numbering. A null x is zero.
  void correct(const Vector<T>* x, double a, const Vector<T>& e, Vector<T>& y) const;

 private:
  struct Numbering {
    HostVector<LocalIndex> order, place;
    int block_size;
  };

  System<T> renumbered(const Matrix<T>& A, const StorageOptions& storage, std::optional<Profile> profile,
                       NearNullSpace<T> modes) const;

  Matrix<T> given_;
  std::shared_ptr<const MatrixFree<T>> free_;
  Profile profile_;
  Judge<T> judge_;
  bool in_blocks_;
  std::shared_ptr<const Numbering> numbering_;  ///< Null if the caller's is kept.
  Array<const LocalIndex> order_, place_;
  std::optional<System<T>> system_, other_;
};

}  // namespace linden
