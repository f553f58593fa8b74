#pragma once

#include "solve/config/registry.hpp"
#include "sparse/spgemm.hpp"

namespace linden {

/// Rᵀ M R, where R picks, moves or renumbers a system's rows, and M is a preconditioner for R A Rᵀ.
template <class T>
class SubspaceCorrection {
 public:
  explicit SubspaceCorrection(const Json& preconditioner) : M_(make_component<T>(preconditioner)) {}

  /// `part` is on the rows of R. With `Reuse::pattern`, R is the same as before. Collective.
  void setup(const Matrix<T>& R, const LinearSystem<T>& part, Reuse reuse) {
    M_->setup(part, reuse);
    if (reuse == Reuse::pattern) return;
    restriction_.emplace(R, storage_of(part));
    prolongation_.emplace(transpose(R), storage_of(part));
  }

  const Preconditioner<T>& preconditioner() const { return *M_; }
  /// The preconditioner's, as they bear on the whole system, in whose numbering R is found.
  Traits traits() const {
    Traits traits = M_->traits();
    traits.exact = false;
    traits.depends_on_numbering = true;
    traits.block_size = 0;
    return traits;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const { prolongation_->apply(solve(r), z); }
  void apply_add(const Vector<T>& r, Vector<T>& z) const { prolongation_->apply_add(solve(r), z); }

 private:
  /// M R r, in a work vector.
  const Vector<T>& solve(const Vector<T>& r) const {
    Vector<T>& r_part = r_.shaped(M_->domain(), r.columns());
    Vector<T>& z_part = z_.like(r_part);
    restriction_->apply(r, r_part);
    M_->apply(r_part, z_part);
    return z_part;
  }

  std::unique_ptr<Preconditioner<T>> M_;
  std::optional<MatrixOperator<T>> restriction_, prolongation_;
  Workspace<T> r_, z_;
};

}  // namespace linden
