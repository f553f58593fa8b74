#pragma once

#include "solve/amg/coarsening/coarsening.hpp"

namespace linden {

/// A coarsening that remembers another's prolongators, and after `rewind` gives them again. A set-up for new
/// values then redoes only the Galerkin products and the smoothers.
template <class T>
class KeptProlongators final : public Coarsening<T> {
 public:
  explicit KeptProlongators(std::unique_ptr<Coarsening<T>> first);

  /// Not if a coarse matrix was approximated: that takes the values from the prolongator. Collective.
  bool can_rewind(const Communicator& comm) const { return !comm.any(approximated_); }
  /// The next matrix must have the pattern of the first.
  void rewind();

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override;
  std::optional<GalerkinProduct<T>> approximate_product(const GhostedCsr<T>& P,
                                                        std::span<const T> diagonal) override;
  std::string summary() const override { return first_ ? first_->summary() : summary_; }
  bool needs_k_cycle() const override { return first_ ? first_->needs_k_cycle() : needs_k_cycle_; }
  const NearNullSpace<T>& near_null_space() const override;

 private:
  std::unique_ptr<Coarsening<T>> first_;  ///< Null after `rewind`.
  std::vector<GhostedCsr<T>> prolongators_;
  std::vector<NearNullSpace<T>> modes_;  ///< Of each level; the finest one's only has its block size.
  std::size_t level_ = 0;
  std::string summary_;
  bool needs_k_cycle_ = false, approximated_ = false;
};

}  // namespace linden
