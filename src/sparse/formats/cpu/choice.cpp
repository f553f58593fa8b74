// Which format a processor multiplies a matrix in. A product is bound by memory traffic, so each
// choice is the one that moves the fewest bytes.

#include "exec/array.hpp"
#include "kernels/vector.hpp"
#include "sparse/blocks.hpp"
#include "sparse/formats/cpu/formats.hpp"
#include "sparse/ordering.hpp"
#include "sparse/profile.hpp"

namespace linden::cpu {
namespace {

/// A product in a numbering with locality, between two gathers that hide it from the caller.
template <class T>
class Renumbered final : public Product<T> {
 public:
  Renumbered(const Executor& executor, const Csr<T>& A, StorageOptions options, int block_size)
      : executor_(executor),
        order_(locality_order(*A.pattern(), block_size)),
        place_(invert(order_)),
        x_(executor, order_.size()),
        y_(executor, order_.size()) {
    options.reorder = false;
    inner_ = choose_product(executor, permute_blocks(A, order_, place_, block_size), options);
  }

  void apply(const kernels::Operands<T>& v) const override {
    const auto rows = static_cast<LocalIndex>(order_.size());
    for (int j = 0; j < v.columns; ++j) {
      const kernels::Operands<T> one = v.column(j);
      executor_.map(rows, kernels::Gather<T>{.from = order_.data(), .x = one.x, .y = x_.data()});
      inner_->apply({.x = x_.data(), .y = y_.data()});
      executor_.map(rows, kernels::StoreGathered<T>{.from = place_.data(), .sums = y_.data(), .v = one});
    }
  }

  std::string name() const override { return inner_->name() + ", renumbered"; }
  std::size_t bytes() const override {
    return inner_->bytes() + 2 * order_.size() * (sizeof(LocalIndex) + sizeof(T));
  }

 private:
  Executor executor_;
  HostVector<LocalIndex> order_, place_;
  Array<T> x_, y_;
  ProductPointer<T> inner_;
};

template <class T>
ProductPointer<T> try_blocked(const Executor& executor, const Csr<T>& A, bool half) {
  const Pattern& pattern = *A.pattern();
  const int size = find_block_size(pattern);
  BlockShape shape{size, size};
  for (const auto& [height, width] : kernels::block_shapes) {
    const bool larger = height != width && height * width > shape.height * shape.width;
    if (larger && A.rows() != A.columns() && block_fill(pattern, {height, width}) > 0.95)
      shape = {height, width};
  }
  if (shape == BlockShape{}) return nullptr;
  return make_blocked(executor, A, shape, half && shape.height == shape.width && is_symmetric(A));
}

template <class T>
ProductPointer<T> try_named(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  if (options.format == Format::coo) return make_coo(executor, A);
  if constexpr (!is_complex<T>) {
    if (options.format == Format::sliced)
      return make_sliced(executor, A, options.compress, kernels::slice_rows);
    if (options.format == Format::blocked) return try_blocked(executor, A, options.half);
    if (options.format == Format::diagonal) {
      return make_diagonal(executor, A, options.half ? Triangles::one_if_symmetric : Triangles::both);
    }
  }
  return nullptr;
}

template <class T>
ProductPointer<T> try_best(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  const Pattern& pattern = *A.pattern();
  // Only compressed rows can split a row that is too much for one thread.
  const bool huge_row = longest_row(pattern) > A.nonzeros() / (8 * product_parts(A));
  if (huge_row || A.rows() < 2 * kernels::slice_rows) return nullptr;
  if (options.reorder && needs_locality_order(pattern, sizeof(T)))
    return std::make_unique<Renumbered<T>>(executor, A, options, find_block_size(pattern));
  const bool scattered = is_scattered(pattern, sizeof(T));
  if constexpr (!is_complex<T>) {
    constexpr double most_padding = 2;  // Before sorting, which removes most of it.
    ProductPointer<T> product;
    const bool repeats = options.compress && values_repeat(A);
    if (!repeats) product = try_blocked(executor, A, options.half && !scattered);
    if (!product && !repeats && options.half) product = make_diagonal(executor, A, Triangles::one);
    if (!product && !scattered) product = make_sliced(executor, A, repeats, most_padding);
    if (product) return product;
  }
  return scattered ? make_coo(executor, A) : nullptr;
}

}  // namespace

template <class T>
ProductPointer<T> choose_product(const Executor& executor, const Csr<T>& A, const StorageOptions& options) {
  ProductPointer<T> product =
      options.format == Format::automatic ? try_best(executor, A, options) : try_named(executor, A, options);
  return product ? std::move(product) : make_csr(executor, A);
}

#define INSTANTIATE(T) \
  template ProductPointer<T> choose_product(const Executor&, const Csr<T>&, const StorageOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::cpu
