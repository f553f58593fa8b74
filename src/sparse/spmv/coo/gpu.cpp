#include <algorithm>

#include "sparse/spmv/coo/gpu_kernels.hpp"
#include "sparse/spmv/gpu/formats.hpp"

namespace linden::gpu {
namespace {

struct CooShape {
  LocalIndex items;
  Array<const LocalIndex> targets, indices;
  Joins joins;

  template <class T>
  kernels::CooSegmentedSpmv<T> kernel(const T* values, const kernels::PieceSink<T>& sink) const {
    return {targets.data(), indices.data(), values, sink};
  }
  std::size_t bytes() const { return targets.bytes() + indices.bytes(); }
};

}  // namespace

template <class T>
FormatPointer<T> make_coo(const Executor& executor, const Csr<T>& A) {
  constexpr Offset tile = kernels::coo_tile;
  const HostVector<Offset> offsets =
      offsets_of(A.rows(), [&](LocalIndex row) { return std::max(A.length(row), 1); });
  const Partials partials(
      A.rows(), [&](LocalIndex row) { return ceil_div(offsets[row + 1], tile) - offsets[row] / tile; });
  const Offset tiles = ceil_div(offsets.back(), tile);
  // The padding after the last row is a piece that never closes.
  HostVector<LocalIndex> targets = filled(tiles * tile + 1, A.rows());
  HostVector<LocalIndex> indices = filled(tiles * tile, kernels::no_column);
  HostVector<T> values = filled(tiles * tile, T(0));
  for_each_row(offsets, [&](LocalIndex row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k)
      targets[k] = partials.target(row, k / tile - offsets[row] / tile);
    std::copy_n(A.indices().data() + A.begin(row), A.length(row), indices.data() + offsets[row]);
    std::copy_n(A.values().data() + A.begin(row), A.length(row), values.data() + offsets[row]);
  });
  CooShape shape{.items = static_cast<LocalIndex>(tiles),
                 .targets = upload(executor, std::move(targets)),
                 .indices = upload(executor, std::move(indices)),
                 .joins = partials.joins(executor)};
  return make_format(executor, "coo", std::move(shape), upload(executor, std::move(values)));
}

#define INSTANTIATE(T) template FormatPointer<T> make_coo(const Executor&, const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::gpu
