#include <fmt/core.h>

#include "sparse/blocks.hpp"
#include "sparse/formats/cpu/formats.hpp"

namespace linden::cpu {
namespace {

/// The kernel loads and stores whole registers, up to this many values past a block's end.
constexpr int overrun = 8;

struct BlockIndices {
  LocalIndex begin, end;
  HostVector<Offset> offsets;
  HostVector<LocalIndex> indices;
};

/// One index for each dense block. In half storage, a block that couples two rows of one part is
/// stored once; one that couples two parts is stored by both, so threads never share a sum.
template <class T>
class Blocked final : public TunedProduct<T> {
 public:
  Blocked(const Executor& executor, BlockShape shape, bool half,
          std::shared_ptr<const std::vector<BlockIndices>> indices, std::vector<HostVector<T>> values)
      : executor_(executor),
        shape_(shape),
        half_(half),
        indices_(std::move(indices)),
        values_(std::move(values)),
        sums_(values_.size()) {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const BlockIndices& part = (*indices_)[p];
      if (half_) sums_[p].resize((part.end - part.begin) * shape_.height + overrun);
      parts_.push_back({part.begin, part.end, part.offsets.data(), part.indices.data(), values_[p].data(),
                        sums_[p].data()});
    }
  }

  std::unique_ptr<Product<Narrow<T>>> narrowed() const override {
    std::vector<HostVector<Narrow<T>>> values(values_.size());
    for_each_part(std::ssize(values), [&](int part) { values[part] = converted<Narrow<T>>(values_[part]); });
    return std::make_unique<Blocked<Narrow<T>>>(executor_, shape_, half_, indices_, std::move(values));
  }

  std::string name() const override {
    return fmt::format("blocked ({}x{}{})", shape_.height, shape_.width, half_ ? ", half" : "");
  }

  std::size_t bytes() const override {
    std::size_t total = 0;
    for (const BlockIndices& part : *indices_) {
      total += part.offsets.size() * sizeof(Offset) +
               part.indices.size() * (sizeof(LocalIndex) + shape_.height * shape_.width * sizeof(T));
    }
    return total;
  }

 private:
  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(std::ssize(parts_),
                     kernels::BlockedProduct<T>{parts_.data(), shape_.height, shape_.width, v}, result,
                     nullptr);
  }

  Executor executor_;
  BlockShape shape_;
  bool half_;
  std::shared_ptr<const std::vector<BlockIndices>> indices_;
  std::vector<HostVector<T>> values_, sums_;
  std::vector<kernels::BlockedPart<T>> parts_;
};

/// A's blocks are full.
template <class T>
HostVector<T> fill_part(const Csr<T>& A, BlockShape shape, bool half, BlockIndices& part) {
  const auto [height, width] = shape;
  const Offset most = (A.begin(part.end * height) - A.begin(part.begin * height)) / (height * width);
  HostVector<T> values(most * height * width + overrun);
  part.indices.resize(most);
  part.offsets.resize(2 * Offset{part.end - part.begin} + 1);
  Offset stored = 0, *offset = part.offsets.data();
  *offset++ = 0;
  for (LocalIndex row = part.begin * height; row < part.end * height; row += height) {
    const Offset length = A.length(row);
    const auto store = [&](Offset from, Offset to) {
      for (Offset k = from; k < to; k += width) {
        T* block = values.data() + stored * height * width;
        part.indices[stored++] = A.index(k);
        for (int i = 0; i < height; ++i) {
          for (int j = 0; j < width; ++j) block[j * height + i] = A.value(k + i * length + j);
        }
      }
    };
    if (half) {
      const Offset mine = A.lower_bound(row, part.begin * height), diagonal = A.lower_bound(row, row);
      store(mine, diagonal);
      *offset++ = stored;
      store(A.begin(row), mine);
      store(diagonal, A.lower_bound(row, row + height));
      store(A.lower_bound(row, part.end * height), A.end(row));
    } else {
      *offset++ = stored;
      store(A.begin(row), A.end(row));
    }
    *offset++ = stored;
  }
  part.indices.resize(stored);
  values.resize(stored * height * width);
  values.resize(values.size() + overrun, T(0));
  return values;
}

}  // namespace

template <class T>
ProductPointer<T> make_blocked(const Executor& executor, const Csr<T>& A, BlockShape shape, bool half) {
  const Csr<T> full = fill_blocks(A, shape);
  const std::vector<LocalIndex> cuts = split_rows(full.offsets(), product_parts(full), shape.height);
  auto indices = std::make_shared<std::vector<BlockIndices>>(cuts.size() - 1);
  std::vector<HostVector<T>> values(indices->size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    (*indices)[part] = {begin / shape.height, end / shape.height};
    values[part] = fill_part(full, shape, half, (*indices)[part]);
  });
  return std::make_unique<Blocked<T>>(executor, shape, half, std::move(indices), std::move(values));
}

template ProductPointer<double> make_blocked(const Executor&, const Csr<double>&, BlockShape, bool);
template ProductPointer<float> make_blocked(const Executor&, const Csr<float>&, BlockShape, bool);

}  // namespace linden::cpu
