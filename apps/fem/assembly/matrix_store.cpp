#include "fem/assembly/matrix_store.hpp"

#include <algorithm>
#include <utility>

#include "fem/assembly/pattern.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden {
namespace {

void clear(const Executor& executor, double* values, Offset count) {
  constexpr Offset most = Offset{1} << 30;
  for (Offset done = 0; done < count; done += most)
    executor.map(static_cast<LocalIndex>(std::min(most, count - done)),
                 kernels::Fill<double>{0, values + done});
}

}  // namespace

MatrixStore::Block::Block(const Executor& executor, const std::shared_ptr<const Pattern>& pattern)
    : entries_(pattern, HostVector<double>(pattern->indices.size())),
      offsets_(share<Offset>(executor, pattern->offsets, pattern)) {
  if (executor.is_host()) clear(executor, host_values(), entries_.nonzeros());
}

double* MatrixStore::Block::begin(const Executor& executor) {
  const Offset count = entries_.nonzeros();
  const bool in_use = entries_.values_owner().use_count() > 2;  // Two are `entries_` and this temporary.
  if (in_use) entries_ = Csr<double>(entries_.pattern(), HostVector<double>(count));
  if (!executor.is_host()) device_values_ = Array<double>(executor, count);
  double* values = executor.is_host() ? host_values() : device_values_.data();
  if (!std::exchange(cleared_, false) || !executor.is_host()) clear(executor, values, count);
  return values;
}

double* MatrixStore::Block::finish(const Executor& executor) {
  executor.copy(host_values(), device_values_.data(), device_values_.bytes(), Direction::to_host);
  device_values_ = {};
  return host_values();
}

MatrixStore::MatrixStore(Executor executor, std::shared_ptr<const Halo> halo, std::span<ElementPacks> sets)
    : executor_(std::move(executor)), halo_(std::move(halo)) {
  MeshPattern pattern = find_pattern(sets, halo_->layout().owned(), halo_->extent());
  for (std::size_t set = 0; set < sets.size(); ++set) {
    sets[set].upload(executor_);
    MeshPattern::Places& found = pattern.places[set];
    places_.push_back({upload(executor_, std::move(found.bytes)), upload(executor_, std::move(found.wide))});
  }
  owned_.emplace(executor_, pattern.owned);
  ghost_.emplace(executor_, pattern.ghost);
}

DirichletRows MatrixStore::dirichlet_rows(std::vector<LocalIndex> nodes) const {
  return {halo_, *owned_->entries().pattern(), *ghost_->entries().pattern(), std::move(nodes)};
}

void MatrixStore::begin(kernels::ScatterTarget& target) {
  target.values = owned_->begin(executor_);
  target.ghost_values = ghost_->begin(executor_);
  target.offsets = owned_->offsets();
  target.ghost_offsets = ghost_->offsets();
}

void MatrixStore::select(std::size_t set, kernels::ScatterTarget& target) const {
  target.places = places_[set].bytes.data();
  target.wide_places = places_[set].wide.data();
}

Matrix<double> MatrixStore::finish(DirichletRows& fixed) {
  fixed.eliminate(owned_->finish(executor_), ghost_->finish(executor_));
  return make_matrix(halo_->layout(), owned_->entries(), ghost_->entries(), halo_);
}

}  // namespace linden
