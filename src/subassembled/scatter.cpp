#include "subassembled/scatter.hpp"

#include "comm/where.hpp"
#include "sparse/vector_kernels.hpp"
#include "sparse/vector_math.hpp"

namespace linden::subassembled {
namespace {

/// The halo whose ghosts are `copies`, which it sorts into the ghosts' order.
std::shared_ptr<const Halo> halo_of(const Layout& layout, std::vector<Copy>& copies) {
  std::sort(copies.begin(), copies.end(), [](const Copy& a, const Copy& b) { return a.index < b.index; });
  std::vector<GlobalIndex> indices(copies.size());
  std::transform(copies.begin(), copies.end(), indices.begin(), [](const Copy& copy) { return copy.index; });
  return std::make_shared<const Halo>(layout, std::move(indices));
}

}  // namespace

template <class T>
ReverseScatter<T>::ReverseScatter(const DecompositionData& decomposition, std::vector<Copy> copies)
    : executor_(executor_of(decomposition.layout())), exchange_(halo_of(decomposition.copies, copies)) {
  using Position = typename SparseRows<T>::Position;
  std::vector<LocalIndex> rows(copies.size());
  std::vector<Position> positions(copies.size());
  for (LocalIndex k = 0; k < std::ssize(copies); ++k) {
    rows[k] = copies[k].row;
    positions[k] = {copies[k].row, k};
  }
  std::stable_sort(positions.begin(), positions.end(), [](Position a, Position b) { return a.row < b.row; });
  rows_ = upload(executor_, std::move(rows));
  sums_ = SparseRows<T>(executor_, positions);
}

template <class T>
void ReverseScatter<T>::add(const T* local, T* owned) {
  exchange_.begin(local);
  sums_.add(executor_, exchange_.finish(), owned);
}

template <class T>
void ReverseScatter<T>::put(const T* local, T* owned) {
  exchange_.begin(local);
  executor_.map(static_cast<LocalIndex>(rows_.size()),
                kernels::Scatter<T>{.to = rows_.data(), .x = exchange_.finish(), .y = owned});
}

template <class T>
VectorScatter<T>::VectorScatter(const Decomposition& decomposition)
    : decomposition_(decomposition),
      ghosts_(data_of(decomposition).halo),
      parts_(data_of(decomposition), data_of(decomposition).remote_copies) {
  const Layout& layout = decomposition.layout();
  const HostVector<LocalIndex>& perm = data_of(decomposition).perm;
  const auto middle = perm.begin() + layout.owned();
  if (!in_place()) owned_at_ = upload(executor_of(layout), HostVector<LocalIndex>(perm.begin(), middle));
  ghosts_at_ = upload(executor_of(layout), HostVector<LocalIndex>(middle, perm.end()));
}

template <class T>
void VectorScatter<T>::gather_owned(const T* local, Vector<T>& owned) const {
  if (!in_place()) {
    map(owned.layout(), kernels::Gather<T>{.from = owned_at_.data(), .x = local, .y = owned.data()});
  } else if (local != owned.data()) {
    copy(Vector<T>::view(owned.layout(), const_cast<T*>(local)), owned);
  }
}

template <class T>
void VectorScatter<T>::assemble(const T* local, Assembly assembly, Vector<T>& owned) {
  gather_owned(local, owned);
  if (assembly == Assembly::partial) parts_.add(local, owned.data());
}

template <class T>
void VectorScatter<T>::scatter_forward(const Vector<T>& owned, T* local) {
  const Layout& layout = owned.layout();
  ghosts_.begin(owned.data());
  if (!in_place()) {
    map(layout, kernels::Scatter<T>{.to = owned_at_.data(), .x = owned.data(), .y = local});
  } else if (local != owned.data()) {
    Vector<T> front = Vector<T>::view(layout, local);
    copy(owned, front);
  }
  executor_of(layout).map(static_cast<LocalIndex>(ghosts_at_.size()),
                          kernels::Scatter<T>{.to = ghosts_at_.data(), .x = ghosts_.finish(), .y = local});
}

#define INSTANTIATE(T)              \
  template class ReverseScatter<T>; \
  template class VectorScatter<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::subassembled
