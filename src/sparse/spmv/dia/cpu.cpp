#include <atomic>

#include "core/prefetch.hpp"
#include "sparse/spmv/cpu/formats.hpp"
#include "sparse/spmv/dia/cpu_kernel.hpp"

namespace linden::cpu {
namespace {

constexpr std::size_t most_diagonals = 128;

/// The offsets of the diagonals that hold entries, in order; empty if there are more than `most`.
template <class T>
std::vector<LocalIndex> find_diagonals(const Csr<T>& A, std::size_t most) {
  const auto note = [](std::vector<LocalIndex>& known, LocalIndex offset) {
    const auto place = std::lower_bound(known.begin(), known.end(), offset);
    if (place == known.end() || *place != offset) known.insert(place, offset);
  };
  const std::vector<LocalIndex> cuts = split_rows(A.offsets());
  std::vector<std::vector<LocalIndex>> found(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    std::vector<LocalIndex> known;
    for (LocalIndex row = begin; row < end && known.size() <= most; ++row) {
      const LocalIndex* columns = A.indices().data() + A.begin(row);
      const LocalIndex length = A.length(row);
      LocalIndex differences = length != std::ssize(known);
      for (LocalIndex k = 0, stop = differences ? 0 : length; k < stop; ++k)
        differences |= columns[k] - row - known[k];
      for (LocalIndex k = 0; differences && k < length && known.size() <= most; ++k)
        note(known, columns[k] - row);
    }
    found[part] = std::move(known);
  });
  std::vector<LocalIndex> all;
  for (const std::vector<LocalIndex>& known : found) {
    for (const LocalIndex offset : known) note(all, offset);
  }
  return all.size() <= most ? all : std::vector<LocalIndex>();
}

/// Whole diagonals, with no indices at all. With one triangle stored, the lower diagonals are
/// read from the upper ones, which the same thread has just brought into its cache.
template <class T>
class DiaFormat final : public CpuFormat<T> {
 public:
  struct Shape {
    LocalIndex rows, columns;
    int parts;
    std::vector<LocalIndex> offsets;
    int first_stored;  ///< The diagonals before this one are mirror images.
  };

  DiaFormat(const Executor& executor, Shape shape)
      : executor_(executor),
        shape_(std::move(shape)),
        values_(stride() * (std::ssize(shape_.offsets) - shape_.first_stored)) {
    const int count = static_cast<int>(shape_.offsets.size());
    for (int d = 0; d < count; ++d) {
      const LocalIndex offset = shape_.offsets[d];
      diagonals_.push_back({offset, d < shape_.first_stored ? stored(count - 1 - d) + offset : stored(d)});
    }
  }

  /// False if a mirrored entry differs from its transpose.
  bool refresh(const Csr<T>& A) override {
    std::atomic<bool> symmetric = true;
    for_each_range(
        split_rows(A.offsets(), shape_.parts), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
          const int count = static_cast<int>(diagonals_.size()), first_stored = shape_.first_stored;
          const kernels::Diagonal<T>* diagonals = diagonals_.data();
          for (LocalIndex row = begin; row < end; ++row) {
            Offset k = A.begin(row);
            const Offset stop = A.end(row);
            if (stop - k == count && row + diagonals[0].offset >= begin) {
              if (put_full_row(row, A.values().data() + k)) continue;
              symmetric = false;
              return;
            }
            for (int d = 0; d < count; ++d) {
              const Offset column = Offset{row} + diagonals[d].offset;
              const T value = k < stop && A.index(k) == column ? A.value(k++) : T(0);
              if (d >= first_stored) {
                const_cast<T*>(diagonals[d].values)[row] = value;
              } else if (column >= 0 &&
                         value != (column >= begin ? diagonals[d].values[row] : A.at(column, row))) {
                symmetric = false;
                return;
              }
            }
          }
        });
    return symmetric;
  }

  std::unique_ptr<SpmvFormat<LowPrecision<T>>> in_low_precision() const override {
    using Other = DiaFormat<LowPrecision<T>>;
    auto result =
        std::make_unique<Other>(executor_, typename Other::Shape{shape_.rows, shape_.columns, shape_.parts,
                                                                 shape_.offsets, shape_.first_stored});
    for (int d = shape_.first_stored; d < std::ssize(diagonals_); ++d) {
      parallel_for(shape_.rows, [from = diagonals_[d].values, to = result->stored(d)](LocalIndex row) {
        to[row] = static_cast<LowPrecision<T>>(from[row]);
      });
    }
    return result;
  }

  std::string name() const override { return shape_.first_stored > 0 ? "diagonal (half)" : "diagonal"; }
  std::size_t bytes() const override { return values_.size() * sizeof(T); }
  T* stored(int diagonal) { return values_.data() + (diagonal - shape_.first_stored) * stride(); }

 private:
  /// A row with an entry on every diagonal needs no look at its columns. Its transposed entries are already
  /// stored.
  bool put_full_row(LocalIndex row, const T* values) {
    const int count = static_cast<int>(diagonals_.size()), first_stored = shape_.first_stored;
    const kernels::Diagonal<T>* diagonals = diagonals_.data();
    prefetch_ahead(values, count);
    // The diagonals outnumber the hardware prefetcher's streams, so each row prefetches a few.
    constexpr int line = 64 / sizeof(T);
    for (int d = row % line; d < count; d += line)
      __builtin_prefetch(diagonals[d].values + std::min(row + 4 * line, shape_.rows));
    bool differs = false;
    for (int d = 0; d < first_stored; ++d) differs |= std::islessgreater(values[d], diagonals[d].values[row]);
    for (int d = first_stored; d < count; ++d) const_cast<T*>(diagonals[d].values)[row] = values[d];
    return !differs;
  }

  /// An odd number of cache lines, so that the diagonals fall in different cache sets.
  Offset stride() const { return ((Offset{shape_.rows} * sizeof(T) / 64 + 1) | 1) * 64 / sizeof(T); }

  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(shape_.parts,
                     kernels::DiaSpmv<T>{diagonals_.data(), static_cast<int>(diagonals_.size()), shape_.rows,
                                         shape_.columns, v},
                     result, nullptr);
  }

  Executor executor_;
  Shape shape_;
  HostVector<T> values_;
  std::vector<kernels::Diagonal<T>> diagonals_;
};

}  // namespace

template <class T>
FormatPointer<T> make_dia(const Executor& executor, const Csr<T>& A, SymmetricStorage storage) {
  if (A.nonzeros() == 0) return nullptr;
  const std::vector<LocalIndex> offsets =
      find_diagonals(A, std::min<std::size_t>(most_diagonals, 3 * A.nonzeros() / (2 * Offset{A.rows()}) + 1));
  if (offsets.empty()) return nullptr;
  const auto build = [&](int first_stored) -> FormatPointer<T> {
    auto format = std::make_unique<DiaFormat<T>>(
        executor, typename DiaFormat<T>::Shape{A.rows(), A.columns(), spmv_parts(A), offsets, first_stored});
    return format->refresh(A) ? std::move(format) : nullptr;
  };
  const bool paired = std::equal(offsets.begin(), offsets.end(), offsets.rbegin(),
                                 [](LocalIndex a, LocalIndex b) { return a == -b; });
  if (storage != SymmetricStorage::never && paired && A.rows() == A.columns()) {
    if (FormatPointer<T> symmetric = build(static_cast<int>(offsets.size() / 2))) return symmetric;
  }
  return storage == SymmetricStorage::required ? nullptr : build(0);
}

template FormatPointer<double> make_dia(const Executor&, const Csr<double>&, SymmetricStorage);
template FormatPointer<float> make_dia(const Executor&, const Csr<float>&, SymmetricStorage);

}  // namespace linden::cpu
