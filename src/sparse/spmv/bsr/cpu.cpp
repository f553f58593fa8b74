#include <fmt/core.h>

#include "sparse/blocks.hpp"
#include "sparse/properties.hpp"
#include "sparse/spmv/bsr/cpu_kernel.hpp"
#include "sparse/spmv/cpu/formats.hpp"

namespace linden::cpu {
namespace {

/// The kernel loads and stores whole registers, up to this many values past a block's end.
constexpr int overrun = 8;

struct BsrIndices {
  LocalIndex begin, end;
  HostVector<Offset> offsets;
  HostVector<LocalIndex> indices;
};

/// Calls `visit(row, from, to)` for the runs of entries that a part stores, in their order, where `row` is a
/// block's first; and `visit_end()` after a row's mirrored blocks, and after its others. A's blocks are full.
template <class T, class Visit, class VisitEnd>
void for_each_run(const Csr<T>& A, int height, bool symmetric, const BsrIndices& part, const Visit& visit,
                  const VisitEnd& visit_end) {
  for (LocalIndex row = part.begin * height; row < part.end * height; row += height) {
    if (symmetric) {
      const Offset mine = A.lower_bound(row, part.begin * height), diagonal = A.lower_bound(row, row);
      visit(row, mine, diagonal);
      visit_end();
      visit(row, A.begin(row), mine);
      visit(row, diagonal, A.lower_bound(row, row + height));
      visit(row, A.lower_bound(row, part.end * height), A.end(row));
    } else {
      visit_end();
      visit(row, A.begin(row), A.end(row));
    }
    visit_end();
  }
}

template <class T>
void index_part(const Csr<T>& A, BlockShape shape, bool symmetric, BsrIndices& part) {
  part.indices.resize((A.begin(part.end * shape.height) - A.begin(part.begin * shape.height)) /
                      (shape.height * shape.width));
  part.offsets.resize(2 * Offset{part.end - part.begin} + 1);
  Offset stored = 0, *offset = part.offsets.data();
  *offset++ = 0;
  const auto list = [&](LocalIndex /*row*/, Offset from, Offset to) {
    for (Offset k = from; k < to; k += shape.width) part.indices[stored++] = A.index(k);
  };
  for_each_run(A, shape.height, symmetric, part, list, [&] { *offset++ = stored; });
  part.indices.resize(stored);
}

template <class T>
void fill_part(const Csr<T>& A, BlockShape shape, bool symmetric, const BsrIndices& part, T* block) {
  const int height = shape.height, width = shape.width;
  const auto store = [&](LocalIndex row, Offset from, Offset to) {
    const Offset length = A.length(row);
    for (Offset k = from; k < to; k += width, block += height * width) {
      for (int i = 0; i < height; ++i) {
        for (int j = 0; j < width; ++j) block[j * height + i] = A.value(k + i * length + j);
      }
    }
  };
  for_each_run(A, height, symmetric, part, store, [] {});
  std::fill_n(block, overrun, T(0));
}

/// One index for each dense block. In symmetric storage, a block that couples two rows of one part is
/// stored once; one that couples two parts is stored by both, so threads never share a sum.
template <class T>
class BsrFormat final : public CpuFormat<T> {
 public:
  BsrFormat(const Executor& executor, BlockShape shape, bool symmetric,
            std::shared_ptr<const std::vector<BsrIndices>> indices, std::vector<HostVector<T>> values)
      : executor_(executor),
        shape_(shape),
        symmetric_(symmetric),
        indices_(std::move(indices)),
        values_(std::move(values)),
        sums_(values_.size()) {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const BsrIndices& part = (*indices_)[p];
      if (symmetric_) sums_[p].resize((part.end - part.begin) * shape_.height + overrun);
      parts_.push_back({part.begin, part.end, part.offsets.data(), part.indices.data(), values_[p].data(),
                        sums_[p].data()});
    }
  }

  std::unique_ptr<SpmvFormat<LowPrecision<T>>> in_low_precision() const override {
    std::vector<HostVector<LowPrecision<T>>> values(values_.size());
    for_each_part(std::ssize(values),
                  [&](int part) { values[part] = converted<LowPrecision<T>>(values_[part]); });
    return std::make_unique<BsrFormat<LowPrecision<T>>>(executor_, shape_, symmetric_, indices_,
                                                        std::move(values));
  }

  bool refresh(const Csr<T>& A) override {
    if (symmetric_ && !is_symmetric(A)) return false;
    const Csr<T> full = fill_blocks(A, shape_);
    for_each_part(std::ssize(values_), [&](int part) {
      fill_part(full, shape_, symmetric_, (*indices_)[part], values_[part].data());
    });
    return true;
  }

  std::string name() const override {
    return fmt::format("blocked ({}x{}{})", shape_.height, shape_.width, symmetric_ ? ", half" : "");
  }

  std::size_t bytes() const override {
    std::size_t total = 0;
    for (const BsrIndices& part : *indices_) {
      total += part.offsets.size() * sizeof(Offset) +
               part.indices.size() * (sizeof(LocalIndex) + shape_.height * shape_.width * sizeof(T));
    }
    return total;
  }

 private:
  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(std::ssize(parts_), kernels::BsrSpmv<T>{parts_.data(), shape_.height, shape_.width, v},
                     result, nullptr);
  }

  Executor executor_;
  BlockShape shape_;
  bool symmetric_;
  std::shared_ptr<const std::vector<BsrIndices>> indices_;
  std::vector<HostVector<T>> values_, sums_;
  std::vector<kernels::BsrPart<T>> parts_;
};

}  // namespace

template <class T>
FormatPointer<T> make_bsr(const Executor& executor, const Csr<T>& A, BlockShape shape, bool symmetric) {
  const Csr<T> full = fill_blocks(A, shape);
  const std::vector<LocalIndex> cuts = split_rows(full.offsets(), spmv_parts(full), shape.height);
  auto indices = std::make_shared<std::vector<BsrIndices>>(cuts.size() - 1);
  std::vector<HostVector<T>> values(indices->size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    (*indices)[part] = {begin / shape.height, end / shape.height};
    index_part(full, shape, symmetric, (*indices)[part]);
    values[part].resize((*indices)[part].indices.size() * shape.height * shape.width + overrun);
    fill_part(full, shape, symmetric, (*indices)[part], values[part].data());
  });
  return std::make_unique<BsrFormat<T>>(executor, shape, symmetric, std::move(indices), std::move(values));
}

template FormatPointer<double> make_bsr(const Executor&, const Csr<double>&, BlockShape, bool);
template FormatPointer<float> make_bsr(const Executor&, const Csr<float>&, BlockShape, bool);

}  // namespace linden::cpu
