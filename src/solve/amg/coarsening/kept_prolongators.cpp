#include "solve/amg/coarsening/kept_prolongators.hpp"

#include "core/fail.hpp"

namespace linden {

template <class T>
KeptProlongators<T>::KeptProlongators(std::unique_ptr<Coarsening<T>> first)
    : first_(std::move(first)), modes_{{.block_size = first_->block_size()}} {}

template <class T>
void KeptProlongators<T>::rewind() {
  summary_ = summary();
  needs_k_cycle_ = needs_k_cycle();
  first_.reset();
  level_ = 0;
}

template <class T>
GhostedCsr<T> KeptProlongators<T>::prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) {
  if (first_) {
    GhostedCsr<T> P = first_->prolongator(A, scaling);
    if (approximated_) return P;
    prolongators_.push_back(P);
    modes_.push_back(first_->near_null_space());
    return P;
  }
  if (level_ == prolongators_.size()) fail<Breakdown>("the new values need more multigrid levels");
  const GhostedCsr<T>& P = prolongators_[level_++];
  const Communicator& comm = comm_of(A.layout);
  if (comm == comm_of(P.layout)) return {A.layout, P.block, P.halo};
  // Each set-up makes its own communicators for the coarse levels.
  const std::span<const GlobalIndex> starts = P.halo->layout().starts(), ghosts = P.halo->ghosts();
  const Layout coarse = layout_from_starts(executor_of(A.layout), comm, {starts.begin(), starts.end()});
  return {A.layout, P.block, std::make_shared<const Halo>(coarse, std::vector(ghosts.begin(), ghosts.end()))};
}

template <class T>
std::optional<GalerkinProduct<T>> KeptProlongators<T>::approximate_product(const GhostedCsr<T>& P,
                                                                           std::span<const T> diagonal) {
  std::optional<GalerkinProduct<T>> product =
      first_ ? first_->approximate_product(P, diagonal) : std::nullopt;
  if (product) {
    approximated_ = true;
    prolongators_.clear();
  }
  return product;
}

template <class T>
const NearNullSpace<T>& KeptProlongators<T>::near_null_space() const {
  return first_ ? first_->near_null_space() : modes_[level_];
}

#define INSTANTIATE(T) template class KeptProlongators<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
