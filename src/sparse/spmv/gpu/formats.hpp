#pragma once

// The storage formats of GPUs. A format's `Shape` is all of it but the values, so that both precisions can
// share one. The shape makes the SpMV kernel, which is launched on `items`. If it has `lay_out`, that gives
// its values for a CSR matrix on the device, or nothing.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "sparse/device/csr.hpp"
#include "sparse/spmv/format.hpp"
#include "sparse/spmv/gpu/partials.hpp"
#include "sparse/spmv/gpu/row_lanes.hpp"
#include "sparse/spmv/gpu/row_sums.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden::gpu {

template <class T>
Array<const LowPrecision<T>> to_low_precision(const Executor& executor, const Array<const T>& values) {
  if constexpr (std::is_same_v<T, LowPrecision<T>>) {
    return values;
  } else {
    const auto to =
        std::static_pointer_cast<LowPrecision<T>>(executor.allocate(values.size() * sizeof(LowPrecision<T>)));
    constexpr std::size_t most = std::size_t{1} << 30;
    for (std::size_t first = 0; first < values.size(); first += most) {
      executor.map(
          static_cast<LocalIndex>(std::min(most, values.size() - first)),
          kernels::Scale<T, LowPrecision<T>>{.a = 1, .x = values.data() + first, .y = to.get() + first});
    }
    return {to, values.size()};
  }
}

template <class Shape, class T>
class GpuFormat final : public SpmvFormat<T> {
  static constexpr bool cuts_rows = requires(Shape shape) { shape.joins; };

 public:
  GpuFormat(const Executor& executor, std::string name, Shape shape, Array<const T> values)
      : executor_(executor), name_(std::move(name)), shape_(std::move(shape)), values_(std::move(values)) {
    if constexpr (cuts_rows) partials_ = Array<T>(executor, shape_.joins.partials);
  }

  void apply(const kernels::Operands<T>& v) const override {
    int j = 0;
    if constexpr (cuts_rows) {
      for (; j < v.columns; ++j) apply_in_pieces({.v = v.column(j), .partials = partials_.data()});
    } else {
      constexpr int several = kernels::FourColumns::columns;
      for (; j + several <= v.columns; j += several)
        executor_.map(shape_.items, kernel<kernels::FourColumns>(v.column(j)));
      for (; j < v.columns; ++j) executor_.map(shape_.items, kernel<kernels::OneColumn>(v.column(j)));
    }
  }

  bool apply_dot(const kernels::Operands<T>& v, void* result, void* mirror) const override {
    if constexpr (!cuts_rows)
      executor_.reduce(shape_.items, kernel<kernels::OneColumnAndDot>(v), result, mirror);
    return !cuts_rows;
  }

  std::unique_ptr<SpmvFormat<LowPrecision<T>>> in_low_precision() const override {
    return std::make_unique<GpuFormat<Shape, LowPrecision<T>>>(executor_, name_, shape_,
                                                               to_low_precision(executor_, values_));
  }

  bool refresh_on_device([[maybe_unused]] const CsrArrays<T>& A) override {
    if constexpr (requires { shape_.lay_out(executor_, A); }) {
      values_ = {};
      if (std::optional<Array<const T>> values = shape_.lay_out(executor_, A)) {
        values_ = std::move(*values);
        return true;
      }
    }
    return false;
  }

  std::string name() const override { return name_; }
  std::size_t bytes() const override { return shape_.bytes() + values_.bytes(); }

 private:
  template <class Form>
  auto kernel(const kernels::Operands<T>& v) const {
    return shape_.template kernel<Form>(values_.data(), v);
  }

  void apply_in_pieces(const kernels::PieceSink<T>& sink) const
    requires cuts_rows
  {
    executor_.map(shape_.items, shape_.kernel(values_.data(), sink));
    for (const Array<const kernels::Join>& round : shape_.joins.rounds)
      executor_.map(static_cast<LocalIndex>(round.size()), kernels::JoinPieces<T>{round.data(), sink});
  }

  Executor executor_;
  std::string name_;
  Shape shape_;
  Array<const T> values_;
  Array<T> partials_;
};

template <class Shape, class T>
FormatPointer<T> make_format(const Executor& executor, std::string name, Shape shape, Array<const T> values) {
  return std::make_unique<GpuFormat<Shape, T>>(executor, std::move(name), std::move(shape),
                                               std::move(values));
}

/// log₂ of the lanes for a row: enough that each has about one batch of loads in a row of the mean length.
inline int lane_shift(LocalIndex rows, Offset nonzeros) {
  return kernels::shift_for_mean_row(rows, nonzeros, kernels::batch_entries);
}

template <class T>
FormatPointer<T> make_csr_vector(const Executor& executor, const CsrArrays<T>& A);

/// `offsets` are the host's copy of A's.
template <class T>
FormatPointer<T> make_csr_stream(const Executor& executor, const CsrArrays<T>& A,
                                 std::span<const Offset> offsets);

template <class T>
FormatPointer<T> make_coo(const Executor& executor, const Csr<T>& A);

inline constexpr LocalIndex longest_sell_row = 1 << 15;

/// No row may be longer than `longest_sell_row`. With `compress`, slices with equal values share them.
template <class T>
FormatPointer<T> make_sell(const Executor& executor, const Csr<T>& A, bool compress);

/// The same, converted on the device.
template <class T>
FormatPointer<T> make_sell(const device::Csr<T>& A, bool compress);

/// Picks one of the above.
template <class T>
FormatPointer<T> choose_format(const Executor& executor, const Csr<T>& A, const StorageOptions& options);

/// The same for a matrix on the device. Its values visit the host only for COO.
template <class T>
FormatPointer<T> choose_format(const device::Csr<T>& A, const StorageOptions& options);

}  // namespace linden::gpu
