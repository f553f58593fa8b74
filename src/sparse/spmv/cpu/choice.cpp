// Which format the CPU multiplies a matrix in. An SpMV is bound by memory traffic, so each
// choice is the one that moves the fewest bytes.

#include "exec/array.hpp"
#include "sparse/blocks.hpp"
#include "sparse/ordering.hpp"
#include "sparse/properties.hpp"
#include "sparse/spmv/bsr/cpu_kernel.hpp"
#include "sparse/spmv/cpu/formats.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden::cpu {
namespace {

/// An SpMV in a numbering with locality, between two gathers that hide it from the caller.
template <class T>
class PermutedFormat final : public SpmvFormat<T> {
 public:
  PermutedFormat(const Executor& executor, const Csr<T>& A, StorageOptions options, int block_size)
      : executor_(executor),
        perm_(cuthill_mckee(*A.pattern(), block_size)),
        iperm_(invert(perm_)),
        block_size_(block_size),
        x_(executor, perm_.size()),
        y_(executor, perm_.size()) {
    options.reorder = false;
    inner_ = choose_format(executor, permute_blocks(A, perm_, iperm_, block_size), options);
  }

  void apply(const kernels::Operands<T>& v) const override {
    const auto rows = static_cast<LocalIndex>(perm_.size());
    for (int j = 0; j < v.columns; ++j) {
      const kernels::Operands<T> one = v.column(j);
      executor_.map(rows, kernels::Gather<T>{.from = perm_.data(), .x = one.x, .y = x_.data()});
      inner_->apply({.x = x_.data(), .y = y_.data()});
      executor_.map(rows, kernels::StoreGathered<T>{.from = iperm_.data(), .sums = y_.data(), .v = one});
    }
  }

  bool refresh(const Csr<T>& A) override {
    return inner_->refresh(permute_blocks(A, perm_, iperm_, block_size_));
  }

  std::string name() const override { return inner_->name() + ", renumbered"; }
  std::size_t bytes() const override {
    return inner_->bytes() + 2 * perm_.size() * (sizeof(LocalIndex) + sizeof(T));
  }

 private:
  Executor executor_;
  HostVector<LocalIndex> perm_, iperm_;
  int block_size_;
  Array<T> x_, y_;
  FormatPointer<T> inner_;
};

template <class T>
FormatPointer<T> try_bsr(const Executor& executor, const Csr<T>& A, bool symmetric) {
  const Pattern& pattern = *A.pattern();
  const int size = find_block_size(pattern);
  BlockShape shape{size, size};
  for (const auto& [height, width] : kernels::block_shapes) {
    const bool larger = height != width && height * width > shape.height * shape.width;
    if (larger && A.rows() != A.columns() && block_fill(pattern, {height, width}) > 0.95)
      shape = {height, width};
  }
  if (shape == BlockShape{}) return nullptr;
  return make_bsr(executor, A, shape, symmetric && shape.height == shape.width && is_symmetric(A));
}

template <class T>
FormatPointer<T> try_named(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  if (options.format == Format::coo) return make_coo(executor, A);
  if constexpr (!is_complex<T>) {
    if (options.format == Format::sell) return make_sell(executor, A, options.compress, kernels::slice_rows);
    if (options.format == Format::bsr) return try_bsr(executor, A, options.half);
    if (options.format == Format::dia) {
      return make_dia(executor, A, options.half ? SymmetricStorage::if_symmetric : SymmetricStorage::never);
    }
  }
  return nullptr;
}

template <class T>
FormatPointer<T> try_best(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  const Pattern& pattern = *A.pattern();
  // Only CSR can split a row that is too much for one thread.
  const bool huge_row = longest_row(pattern) > A.nonzeros() / (8 * spmv_parts(A));
  if (huge_row || A.rows() < 2 * kernels::slice_rows) return nullptr;
  if (options.reorder && needs_locality_order(pattern, sizeof(T)))
    return std::make_unique<PermutedFormat<T>>(executor, A, options, find_block_size(pattern));
  const bool scattered = is_scattered(pattern, sizeof(T));
  if constexpr (!is_complex<T>) {
    constexpr double most_padding = 2;  // Before sorting, which removes most of it.
    FormatPointer<T> format;
    const bool repeats = options.compress && values_repeat(A);
    if (!repeats) format = try_bsr(executor, A, options.half && !scattered);
    if (!format && !repeats && options.half) format = make_dia(executor, A, SymmetricStorage::required);
    if (!format && !scattered) format = make_sell(executor, A, repeats, most_padding);
    if (format) return format;
  }
  return scattered ? make_coo(executor, A) : nullptr;
}

}  // namespace

template <class T>
FormatPointer<T> choose_format(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  FormatPointer<T> format =
      options.format == Format::automatic ? try_best(executor, A, options) : try_named(executor, A, options);
  return format ? std::move(format) : make_csr(executor, A);
}

#define INSTANTIATE(T) \
  template FormatPointer<T> choose_format(const Executor&, const Csr<T>&, const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::cpu
