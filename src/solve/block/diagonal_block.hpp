#pragma once

#include "solve/config/registry.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

/// Some rows of a system, in their order and on their ranks, with the preconditioner of their diagonal block.
template <class T>
class DiagonalBlock {
 public:
  /// `name` is for messages, as in "the first block".
  DiagonalBlock(const Json& preconditioner, std::string name)
      : M_(make_component<T>(preconditioner)), name_(std::move(name)) {}

  /// Takes `rows`, which are some of this rank's, and returns their part of the system, without its stored
  /// zeros. Collective.
  LinearSystem<T> restrict_to(const LinearSystem<T>& whole, const IndexSet& rows);
  /// Sets the preconditioner up for a system on those rows. Collective.
  void setup(const LinearSystem<T>& part, Reuse reuse);

  const Redistribution& rows() const { return *rows_; }
  const Layout& layout() const { return rows_->to(); }
  const Preconditioner<T>& preconditioner() const { return *M_; }
  /// The preconditioner's, as they bear on the whole system.
  Traits traits() const;

  /// The block's rows of r. The result is the block's own work vector, as that of `solve` is another.
  Vector<T>& gather(const Vector<T>& r) const;
  Vector<T>& solve(const Vector<T>& r_part) const;
  void scatter(const Vector<T>& z_part, Vector<T>& z) const;

 private:
  std::unique_ptr<Preconditioner<T>> M_;
  std::string name_;
  std::optional<Redistribution> rows_;
  Array<const LocalIndex> local_rows_;
  std::optional<Matrix<T>> matrix_;  ///< Of the last set-up, whose pattern the next is compared with.
  Workspace<T> r_, z_;
};

}  // namespace linden
