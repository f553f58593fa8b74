#pragma once

#include <memory>
#include <utility>

#include "linden/preconditioner.hpp"

namespace linden::bindings {

/// One of Linden's preconditioners with its system, so that an update needs only a matrix. Every call is
/// collective.
template <class T>
class PreconditionerTree {
 public:
  PreconditionerTree(LinearSystem<T> system, const Json& config) : system_(std::move(system)) {
    system_.layout().together([&] { root_ = make_preconditioner<T>(config); });
    root_->setup(system_);
  }

  const Operator<T>& root() const { return *root_; }

  void update(const Matrix<T>& A) {
    LinearSystem<T> next = system_;
    next.set_preconditioning_matrix(A);
    if (!next.matrix_free()) next.set_operator(A);
    const bool same_pattern = system_.has_matrix() && A.has_pattern_of(system_.matrix());
    root_->setup(next, same_pattern ? Reuse::pattern : Reuse::nothing);
    system_ = std::move(next);
  }

 private:
  LinearSystem<T> system_;
  std::unique_ptr<Preconditioner<T>> root_;
};

}  // namespace linden::bindings
