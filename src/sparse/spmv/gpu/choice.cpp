// Picks a GPU's format from the rows' lengths.

#include <algorithm>

#include "core/parallel.hpp"
#include "exec/gpu/device_backend.hpp"
#include "sparse/spmv/gpu/formats.hpp"
#include "sparse/spmv/sell/conversion_kernels.hpp"

namespace linden::gpu {
namespace {

struct RowLengths {
  LocalIndex rows = 0;
  Offset longest = 0;
  double mean = 0;
  double padded_mean = 0;  ///< With each row as long as the longest of its slice.
};

RowLengths row_lengths(std::span<const Offset> offsets) {
  RowLengths lengths{.rows = static_cast<LocalIndex>(offsets.size() - 1)};
  if (lengths.rows == 0) return lengths;
  HostVector<Offset> widths((lengths.rows + kernels::gpu_slice_rows - 1) / kernels::gpu_slice_rows, 0);
  const auto height = [&](LocalIndex s) {
    return std::min(kernels::gpu_slice_rows, lengths.rows - s * kernels::gpu_slice_rows);
  };
  parallel_for(static_cast<LocalIndex>(widths.size()), [&](LocalIndex s) {
    const Offset* first = &offsets[s * kernels::gpu_slice_rows];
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

template <class T>
RowLengths row_lengths(const device::Csr<T>& A) {
  if (A.rows() == 0) return {};
  const kernels::SlicedPattern pattern{A.offsets.data(), A.indices.data(), A.rows()};
  const auto slices = static_cast<LocalIndex>(ceil_div(A.rows(), kernels::gpu_slice_rows));
  return {.rows = A.rows(),
          .longest = device::longest_row(A),
          .mean = static_cast<double>(A.nonzeros()) / A.rows(),
          .padded_mean =
              device::reduce(A.executor, slices, kernels::PaddedEntries{pattern}).values[0] / A.rows()};
}

// The limits below follow from counting bytes and threads; no GPU has tuned them.

bool sell_fits(const RowLengths& lengths) {
  return lengths.longest <= longest_sell_row && lengths.padded_mean <= 4 * lengths.mean + 4;
}

/// SELL's short indices pay for some padding. It has one thread for a row, so long rows must be many to fill
/// the device.
bool sell_wins(const RowLengths& lengths, const DeviceInfo& device) {
  const bool busy = lengths.rows >= device.resident_threads / 4 || lengths.longest <= 16;
  return busy && lengths.longest <= 256 && lengths.padded_mean <= 1.3 * lengths.mean + 0.5;
}

/// Whether the lanes of the longest row would still be at work long after the others.
bool skewed(const RowLengths& lengths) {
  return static_cast<double>(lengths.longest) > std::min(8 * lengths.mean + 32, 2048.0);
}

bool takes_sell(const RowLengths& lengths, const Executor& executor, const StorageOptions& options) {
  return options.format == Format::automatic ? sell_wins(lengths, driver_of(executor.backend()).info())
                                             : options.format == Format::sell && sell_fits(lengths);
}

}  // namespace

template <class T>
FormatPointer<T> choose_format(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  if (options.format == Format::coo) return make_coo(executor, A);
  const RowLengths lengths = row_lengths(A.offsets());
  if (takes_sell(lengths, executor, options)) return make_sell(executor, A, options.compress);
  const CsrArrays<T> arrays(executor, A);
  return skewed(lengths) ? make_csr_stream(executor, arrays, A.offsets()) : make_csr_vector(executor, arrays);
}

template <class T>
FormatPointer<T> choose_format(const device::Csr<T>& A, const StorageOptions& options) {
  if (options.format == Format::coo) return make_coo(A.executor, to_host(A));
  const RowLengths lengths = row_lengths(A);
  if (takes_sell(lengths, A.executor, options)) return make_sell(A, options.compress);
  if (!skewed(lengths)) return make_csr_vector<T>(A.executor, A);
  return make_csr_stream<T>(A.executor, A, download(A.executor, A.offsets.data(), A.offsets.size()));
}

#define INSTANTIATE(T)                                                                            \
  template FormatPointer<T> choose_format(const Executor&, const Csr<T>&, const StorageOptions&); \
  template FormatPointer<T> choose_format(const device::Csr<T>&, const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::gpu
