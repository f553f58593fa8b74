// Picks a device's format from the rows' lengths.

#include "sparse/formats/gpu/product.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "exec/gpu/device_backend.hpp"
#include "kernels/vector.hpp"
#include "sparse/formats/gpu/shapes.hpp"

namespace linden {
namespace gpu {
namespace {

template <class T>
Array<const Narrow<T>> narrow_values(const Executor& executor, const Array<const T>& values) {
  if constexpr (std::is_same_v<T, Narrow<T>>) {
    return values;
  } else {
    const auto to = std::static_pointer_cast<Narrow<T>>(executor.allocate(values.size() * sizeof(Narrow<T>)));
    constexpr std::size_t most = std::size_t{1} << 30;
    for (std::size_t first = 0; first < values.size(); first += most) {
      executor.map(static_cast<LocalIndex>(std::min(most, values.size() - first)),
                   kernels::Scale<T, Narrow<T>>{.a = 1, .x = values.data() + first, .y = to.get() + first});
    }
    return {to, values.size()};
  }
}

template <class Shape, class T>
class DeviceProduct final : public Product<T> {
  static constexpr bool cuts_rows = requires(Shape shape) { shape.joins; };

 public:
  DeviceProduct(const Executor& executor, std::string name, Stored<Shape, T> stored)
      : executor_(executor),
        name_(std::move(name)),
        shape_(std::move(stored.shape)),
        values_(std::move(stored.values)) {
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

  std::unique_ptr<Product<Narrow<T>>> narrowed() const override {
    return std::make_unique<DeviceProduct<Shape, Narrow<T>>>(
        executor_, name_, Stored<Shape, Narrow<T>>{shape_, narrow_values(executor_, values_)});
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
std::unique_ptr<Product<T>> product_of(const Executor& executor, const std::string& name,
                                       Stored<Shape, T> stored) {
  return std::make_unique<DeviceProduct<Shape, T>>(executor, name, std::move(stored));
}

struct RowLengths {
  LocalIndex rows = 0;
  Offset longest = 0;
  double mean = 0;
  double padded_mean = 0;  ///< With each row as long as the longest of its slice.
};

RowLengths row_lengths(std::span<const Offset> offsets) {
  RowLengths lengths{.rows = static_cast<LocalIndex>(offsets.size() - 1)};
  if (lengths.rows == 0) return lengths;
  HostVector<Offset> widths((lengths.rows + kernels::slice_rows - 1) / kernels::slice_rows, 0);
  const auto height = [&](LocalIndex s) {
    return std::min(kernels::slice_rows, lengths.rows - s * kernels::slice_rows);
  };
  parallel_for(static_cast<LocalIndex>(widths.size()), [&](LocalIndex s) {
    const Offset* first = &offsets[s * kernels::slice_rows];
    for (int k = 0; k < height(s); ++k) widths[s] = std::max(widths[s], first[k + 1] - first[k]);
  });
  Offset padded = 0;
  for (LocalIndex s = 0; s < std::ssize(widths); ++s) {
    lengths.longest = std::max(lengths.longest, widths[s]);
    padded += widths[s] * height(s);
  }
  lengths.mean = static_cast<double>(offsets.back()) / lengths.rows;
  lengths.padded_mean = static_cast<double>(padded) / lengths.rows;
  return lengths;
}

// The limits below follow from counting bytes and threads; no GPU has tuned them.

bool slices_fit(const RowLengths& lengths) {
  return lengths.longest <= longest_sliced_row && lengths.padded_mean <= 4 * lengths.mean + 4;
}

/// Short indices pay for some padding. With a thread for each row, long rows must be many.
bool slices_win(const RowLengths& lengths, const DeviceInfo& device) {
  const bool busy = lengths.rows >= device.resident_threads / 4 || lengths.longest <= 16;
  return busy && lengths.longest <= 256 && lengths.padded_mean <= 1.3 * lengths.mean + 0.5;
}

/// Whether the lanes of the longest row would still be at work long after the others.
bool skewed(const RowLengths& lengths) {
  return static_cast<double>(lengths.longest) > std::min(8 * lengths.mean + 32, 2048.0);
}

/// So many lanes that each has about one batch of loads in a typical row.
int lane_shift(const RowLengths& lengths) {
  int shift = 0;
  while ((1 << shift) < kernels::smallest_group && (4 << shift) < lengths.mean) ++shift;
  return shift;
}

template <class T>
std::unique_ptr<Product<T>> make(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  if (options.format == Format::coo) return product_of(executor, "coo", store_coo(executor, A));
  const RowLengths lengths = row_lengths(A.offsets());
  if (options.format == Format::automatic ? slices_win(lengths, driver_of(executor.backend()).info())
                                          : options.format == Format::sliced && slices_fit(lengths)) {
    const Stored<SlicedShape, T> stored = store_sliced(executor, A, options.compress);
    return product_of(executor, stored.shape.values_shared ? "sliced (compressed)" : "sliced", stored);
  }
  if (skewed(lengths)) return product_of(executor, "csr (balanced)", store_balanced(executor, A));
  const GroupedShape shape{.items = A.rows(),
                           .shift = lane_shift(lengths),
                           .offsets = share(executor, A.offsets(), A.pattern()),
                           .indices = share(executor, A.indices(), A.pattern())};
  return product_of(executor, "csr",
                    Stored<GroupedShape, T>{shape, share(executor, A.values(), A.values_owner())});
}

}  // namespace
}  // namespace gpu

template <class T>
std::unique_ptr<Product<T>> make_gpu_product(const Executor& executor, const Csr<T>& A,
                                             const StorageOptions& options) {
  return gpu::make(executor, A, options);
}

#define INSTANTIATE(T)                                                                  \
  template std::unique_ptr<Product<T>> make_gpu_product(const Executor&, const Csr<T>&, \
                                                        const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
