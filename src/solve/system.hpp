#pragma once

#include <memory>
#include <optional>

#include "sparse/fast_matrix.hpp"
#include "sparse/profile.hpp"

namespace linden {

/// Vectors that a matrix nearly annihilates, on this rank's rows.
template <class T>
struct NearNullSpace {
  int block_size = 0;    ///< Consecutive unknowns that share a node; 0 if not known.
  int count = 0;         ///< 0 if not known.
  HostVector<T> values;  ///< `count` for each row, row after row.
};

/// A matrix and what is known or derived from it, shared by a method and its preconditioner so
/// that nothing is derived twice.
template <class T>
class System {
 public:
  explicit System(Matrix<T> A, StorageOptions storage = {}, std::optional<Profile> known = {},
                  NearNullSpace<T> modes = {})
      : matrix_(std::move(A)), storage_(storage), modes_(std::move(modes)), profile_(known) {}

  const Matrix<T>& matrix() const { return matrix_; }
  const Layout& layout() const { return matrix_.layout(); }
  const StorageOptions& storage() const { return storage_; }
  const NearNullSpace<T>& near_null_space() const { return modes_; }

  /// Collective, the first time.
  const Profile& profile() const {
    if (!profile_) profile_ = linden::profile(matrix_);
    return *profile_;
  }

  std::shared_ptr<const FastMatrix<T>> fast() const {
    if (!fast_) fast_ = std::make_shared<FastMatrix<T>>(matrix_, storage_);
    return fast_;
  }

  /// Overwrites the fast storage of a system with the same pattern, where that beats building it.
  /// Whoever still holds that storage must ask for `fast()` again.
  void take_storage_of(const System& earlier) {
    fast_ = std::move(earlier.fast_);
    if (fast_ && !fast_->refresh(matrix_)) fast_.reset();
  }

 private:
  Matrix<T> matrix_;
  StorageOptions storage_;
  NearNullSpace<T> modes_;
  mutable std::optional<Profile> profile_;
  mutable std::shared_ptr<FastMatrix<T>> fast_;
};

}  // namespace linden
