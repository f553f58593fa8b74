#include <numeric>

#include "core/prefetch.hpp"
#include "sparse/spmv/coo/cpu_kernel.hpp"
#include "sparse/spmv/cpu/formats.hpp"

namespace linden::cpu {
namespace {

using kernels::tile_height;
using kernels::tile_width;

LocalIndex tiles_in(LocalIndex count, LocalIndex side) { return count / side + (count % side > 0); }

/// For matrices with no locality: tiles keep the random reads within L2, and the
/// loop over a tile has no branch that depends on a row's length.
template <class T>
class CooFormat final : public CpuFormat<T> {
 public:
  CooFormat(const Executor& executor, const Csr<T>& A)
      : executor_(executor),
        columns_(A.columns()),
        tiles_across_(tiles_in(A.columns(), tile_width)),
        entries_(A.nonzeros()),
        values_(A.nonzeros()) {
    const std::vector<LocalIndex> cuts = split_rows(A.offsets(), spmv_parts(A), kernels::slice_rows);
    parts_.resize(cuts.size() - 1);
    offsets_.resize(parts_.size());
    sums_.resize(parts_.size());
    for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
      fill_part(A, part, begin, end);
      sums_[part].resize(std::min(end - begin, tile_height));
      parts_[part] = {begin, end, offsets_[part].data(), entries_.data(), values_.data(), sums_[part].data()};
    });
  }

  bool refresh(const Csr<T>& A) override {
    for_each_part(std::ssize(parts_), [&](int part) {
      fill_part(A, part, parts_[part].begin, parts_[part].end);
      parts_[part].offsets = offsets_[part].data();
    });
    return true;
  }

  std::string name() const override { return "coo"; }
  std::size_t bytes() const override { return values_.size() * (sizeof(T) + sizeof(kernels::TileEntry)); }

 private:
  void fill_part(const Csr<T>& A, int part, LocalIndex begin, LocalIndex end) {
    offsets_[part].assign(1, A.begin(begin));
    for (Offset row = begin; row < end; row += tile_height)
      fill_band(A, row, std::min<Offset>(row + tile_height, end), offsets_[part]);
  }

  void fill_band(const Csr<T>& A, LocalIndex begin, LocalIndex end, std::vector<Offset>& offsets) {
    const auto tile_of = [&](Offset k) { return static_cast<std::uint32_t>(A.index(k)) / tile_width; };
    std::vector<Offset> next(tiles_across_ + 1);
    next[0] = A.begin(begin);
    for (Offset k = A.begin(begin), stop = A.begin(end); k < stop; ++k) ++next[tile_of(k) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    offsets.insert(offsets.end(), next.begin() + 1, next.end());
    for (LocalIndex row = begin; row < end; ++row) {
      for (Offset k = A.begin(row), stop = A.end(row); k < stop; ++k) {
        const Offset to = next[tile_of(k)]++;
        // Each tile is a write stream, and there are more than the hardware prefetcher follows.
        prefetch(entries_.data(), to + 32);
        prefetch(values_.data(), to + 16);
        entries_[to] = {static_cast<std::uint16_t>(row - begin),
                        static_cast<std::uint16_t>(A.index(k) & (tile_width - 1))};
        values_[to] = A.value(k);
      }
    }
  }

  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(std::ssize(parts_), kernels::CooSpmv<T>{parts_.data(), tiles_across_, columns_, v},
                     result, nullptr);
  }

  Executor executor_;
  LocalIndex columns_, tiles_across_;
  HostVector<kernels::TileEntry> entries_;
  HostVector<T> values_;
  std::vector<std::vector<Offset>> offsets_;
  std::vector<HostVector<T>> sums_;
  std::vector<kernels::CooPart<T>> parts_;
};

}  // namespace

template <class T>
FormatPointer<T> make_coo(const Executor& executor, const Csr<T>& A) {
  // Tiles that are nearly all empty would cost more than the entries.
  if (Offset{tiles_in(A.rows(), tile_height)} * tiles_in(A.columns(), tile_width) > A.nonzeros() / 64 + 64)
    return nullptr;
  return std::make_unique<CooFormat<T>>(executor, A);
}

#define INSTANTIATE(T) template FormatPointer<T> make_coo(const Executor&, const Csr<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::cpu
