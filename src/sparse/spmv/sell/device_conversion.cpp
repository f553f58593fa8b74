// Converts CSR to SELL on the device.

#include "sparse/spmv/sell/gpu_shape.hpp"

namespace linden::gpu {
namespace {

using kernels::gpu_slice_rows;
using kernels::GpuSlice;
using kernels::SliceDiagonal;

/// Null unless sharing saves half of the values, since new values then cost a new conversion.
template <class T>
FormatPointer<T> with_shared_values(const Executor& executor, SellShape shape, const Array<const T>& values) {
  const auto count = static_cast<LocalIndex>(shape.slices.size());
  if (values.empty()) return nullptr;
  const LocalIndex buckets = 4 * count;
  const Array<LocalIndex> keys(executor, count), leaders(executor, count);
  executor.map(count, kernels::HashSlices<T>{{}, shape.slices.data(), values.data(), buckets, keys.data()});
  const device::Groups groups = device::group_by_key(executor, keys, buckets);
  const Array<Offset> columns(executor, count + std::size_t{1});
  executor.map(count, kernels::MatchSlices<T>{{},
                                              shape.slices.data(),
                                              values.data(),
                                              keys.data(),
                                              groups.members.data(),
                                              groups.offsets.data(),
                                              leaders.data(),
                                              columns.data()});
  const Offset distinct = device::accumulate_offsets(executor, columns) * gpu_slice_rows;
  if (2 * distinct > values.size()) return nullptr;
  const Array<GpuSlice> slices(executor, count);
  const Array<T> packed(executor, distinct);
  executor.map(count * gpu_slice_rows,
               kernels::PackSlices<T>{shape.slices.data(), values.data(), leaders.data(), columns.data(),
                                      slices.data(), packed.data()});
  shape.slices = slices;
  shape.values.reset();
  return make_format(executor, "sliced (compressed)", std::move(shape), Array<const T>(packed));
}

}  // namespace

template <class T>
FormatPointer<T> make_sell(const device::Csr<T>& A, bool compress) {
  const Executor& executor = A.executor;
  const kernels::SlicedPattern pattern{A.offsets.data(), A.indices.data(), A.rows()};
  const auto count = static_cast<LocalIndex>(ceil_div(A.rows(), gpu_slice_rows));
  const auto per_slice = [&] { return Array<Offset>(executor, count + std::size_t{1}); };
  const Array<Offset> of_values = per_slice(), of_implied = per_slice(), of_narrow = per_slice(),
                      of_wide = per_slice();
  const kernels::SliceColumns columns{of_values.data(), of_implied.data(), of_narrow.data(), of_wide.data()};
  const Array<GpuSlice> slices(executor, count);
  executor.map(count, kernels::PlanSlices{{}, pattern, sizeof(T), slices.data(), columns});

  const auto total = [&](const Array<Offset>& widths) {
    return device::accumulate_offsets(executor, widths);
  };
  const Array<T> values(executor, total(of_values) * gpu_slice_rows);
  const Array<SliceDiagonal> diagonals(executor, total(of_implied));
  const Array<std::uint16_t> narrow(executor, total(of_narrow) * gpu_slice_rows);
  const Array<LocalIndex> wide(executor, total(of_wide) * gpu_slice_rows);
  executor.map(count, kernels::PlaceSlices{{}, pattern, columns, slices.data(), diagonals.data()});
  executor.map(count * gpu_slice_rows,
               kernels::FillSlices<T>{A.view(), A.rows(), slices.data(), diagonals.data(), narrow.data(),
                                      wide.data(), values.data()});
  SellShape shape{A.rows(), slices, diagonals, narrow, wide, values.size()};
  if (FormatPointer<T> shared = compress ? with_shared_values<T>(executor, shape, values) : nullptr)
    return shared;
  return make_format(executor, "sliced", std::move(shape), Array<const T>(values));
}

#define INSTANTIATE(T) template FormatPointer<T> make_sell(const device::Csr<T>&, bool);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::gpu
