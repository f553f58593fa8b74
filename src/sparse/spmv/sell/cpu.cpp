#include <numeric>

#include "sparse/spmv/cpu/formats.hpp"
#include "sparse/spmv/sell/slicer.hpp"

namespace linden::cpu {
namespace {

/// Slices of sixteen rows, each with the shortest column indices that it allows.
template <class T>
class SellFormat final : public CpuFormat<T> {
 public:
  SellFormat(const Executor& executor, std::shared_ptr<const std::vector<SellIndices>> indices,
             std::vector<HostVector<T>> values)
      : executor_(executor), indices_(std::move(indices)), values_(std::move(values)) {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const SellIndices& part = (*indices_)[p];
      parts_.push_back({part.begin, part.end, part.slices.data(), part.sorted.data(), part.lanes.data(),
                        part.narrow.data(), part.wide.data(), part.words.data(), values_[p].data()});
    }
  }

  std::unique_ptr<SpmvFormat<LowPrecision<T>>> in_low_precision() const override {
    std::vector<HostVector<LowPrecision<T>>> values(values_.size());
    for_each_part(std::ssize(values),
                  [&](int part) { values[part] = converted<LowPrecision<T>>(values_[part]); });
    return std::make_unique<SellFormat<LowPrecision<T>>>(executor_, indices_, std::move(values));
  }

  bool refresh(const Csr<T>& A) override {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const bool shares_values = std::ssize(values_[p]) != (*indices_)[p].steps * kernels::slice_rows;
      if (shares_values) return false;
    }
    for_each_part(std::ssize(values_),
                  [&](int part) { refill_part(A, (*indices_)[part], values_[part].data()); });
    return true;
  }

  std::string name() const override {
    Offset all = 0, stored = 0, narrow = 0, wide = 0;
    for (std::size_t p = 0; p < values_.size(); ++p) {
      all += (*indices_)[p].steps * kernels::slice_rows;
      narrow += std::ssize((*indices_)[p].narrow);
      wide += std::ssize((*indices_)[p].wide);
      stored += std::ssize(values_[p]);
    }
    const std::string columns = 2 * (narrow + wide) < all ? "implied" : narrow >= wide ? "16-bit" : "32-bit";
    return "sliced (" + columns + " columns" + (2 * stored < all ? ", compressed)" : ")");
  }

  std::size_t bytes() const override {
    const auto size = [](const auto& array) { return array.size() * sizeof array[0]; };
    std::size_t total = 0;
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const SellIndices& part = (*indices_)[p];
      total += size(part.slices) + size(part.narrow) + size(part.wide) + size(part.words) + size(values_[p]) +
               kernels::window_rows * std::count(part.sorted.begin(), part.sorted.end(), 1);
    }
    return total;
  }

 private:
  void launch(const kernels::Operands<T>& v, void* result) const override {
    executor_.reduce(std::ssize(parts_), kernels::SellSpmv<T>{parts_.data(), v}, result, nullptr);
  }

  Executor executor_;
  std::shared_ptr<const std::vector<SellIndices>> indices_;
  std::vector<HostVector<T>> values_;
  std::vector<kernels::SellPart<T>> parts_;
};

}  // namespace

template <class T>
FormatPointer<T> make_sell(const Executor& executor, const Csr<T>& A, bool compress, double most_padding) {
  const std::vector<LocalIndex> cuts = split_rows(A.offsets(), spmv_parts(A), kernels::slice_rows);
  std::vector<Offset> steps(cuts.size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    steps[part] = count_steps(*A.pattern(), begin, end);
  });
  const Offset places = std::accumulate(steps.begin(), steps.end(), Offset{0}) * kernels::slice_rows;
  const bool addressable = *std::max_element(steps.begin(), steps.end()) < (1 << 29);
  if (!addressable || places > (1 + most_padding) * A.nonzeros()) return nullptr;
  auto indices = std::make_shared<std::vector<SellIndices>>(cuts.size() - 1);
  std::vector<HostVector<T>> values(indices->size());
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    SellIndices mine{begin, end};  // Built apart, or threads would share its cache lines.
    values[part] = slice_part(A, compress, mine);
    (*indices)[part] = std::move(mine);
  });
  return std::make_unique<SellFormat<T>>(executor, std::move(indices), std::move(values));
}

template FormatPointer<double> make_sell(const Executor&, const Csr<double>&, bool, double);
template FormatPointer<float> make_sell(const Executor&, const Csr<float>&, bool, double);

}  // namespace linden::cpu
