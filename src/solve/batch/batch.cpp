#include "solve/batch/batch.hpp"

#include <limits>

#include "core/fail.hpp"
#include "solve/batch/kernels/algebra.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden {

BatchMatrix::BatchMatrix(const Executor& executor, const Csr<double>& for_all)
    : BatchMatrix(executor, for_all.pattern(), {}) {
  shared_values = share<double>(executor, for_all.values(), for_all.values_owner());
}

BatchMatrix::BatchMatrix(const Executor& executor, const std::shared_ptr<const Pattern>& pattern, Batch own)
    : offsets(share<Offset>(executor, pattern->offsets, pattern)),
      columns(share<LocalIndex>(executor, pattern->indices, pattern)),
      own_values(std::move(own)) {}

kernels::BatchView BatchMatrix::values() const {
  return shared() ? shared_view(shared_values) : kernels::BatchView(own_values);
}

BatchMath::BatchMath(Executor executor, int most_groups)
    : executor_(std::move(executor)), most_groups_(most_groups), groups_(most_groups), factors_(make(2)) {}

Batch BatchMath::make(Offset rows) const {
  return {Array<double>(executor_, rows * most_groups_ * batch_lanes), rows};
}

LocalIndex BatchMath::launch_size(LocalIndex items) const {
  const Offset size = Offset{items} * systems();
  if (size > std::numeric_limits<LocalIndex>::max())
    fail<ResourceError>("a batch of {} systems with {} rows is too large to index", systems(), items);
  return static_cast<LocalIndex>(size);
}

HostVector<double> BatchMath::to_host(const Batch& x) const {
  return download(executor_, x.storage.data(), x.rows * systems());
}

void BatchMath::from_host(std::span<const double> values, const Batch& x) const {
  executor_.copy(x.storage.data(), values.data(), bytes(x), Direction::to_device);
}

void BatchMath::from_columns(std::span<const double* const> columns, const Batch& x) const {
  HostVector<double> staged(executor_.is_host() ? 0 : x.rows * systems());
  double* next = executor_.is_host() ? x.storage.data() : staged.data();
  for (int first = 0; first < systems(); first += batch_lanes) {
    for (Offset row = 0; row < x.rows; ++row) {
      for (int lane = 0; lane < batch_lanes; ++lane) *next++ = columns[first + lane][row];
    }
  }
  if (!executor_.is_host()) from_host(staged, x);
}

void BatchMath::fill(double value, const Batch& x) const {
  executor_.map(launch_size(static_cast<LocalIndex>(x.rows)), kernels::Fill<double>{value, x.storage.data()});
}

void BatchMath::copy(const Batch& from, const Batch& to) const {
  executor_.copy(to.storage.data(), from.storage.data(), bytes(from), Direction::within);
}

void BatchMath::multiply(const BatchMatrix& A, kernels::BatchView x, const Batch& y,
                         const Fused& fused) const {
  const auto run = [&]<kernels::BatchValues Storage>() {
    launch(kernels::BatchProduct<Storage>{A.rows(), A.offsets.data(), A.columns.data(), A.values(),
                                          fused.scales, x, fused.b, fused.base, y, fused.weight});
  };
  using enum kernels::BatchValues;
  if (A.shared()) return run.operator()<shared>();
  if (A.narrow) return run.operator()<narrow>();
  run.operator()<own>();
}

void BatchMath::axpby(const PerSystem& a, const Batch& x, const PerSystem& b, const Batch& y) const {
  std::vector<double> factors(2 * systems());
  for (int s = 0; s < systems(); ++s) {
    factors[batch_index(2, s, 0)] = a[s];
    factors[batch_index(2, s, 1)] = b[s];
  }
  from_host(factors, factors_);
  launch(kernels::BatchAxpby{static_cast<LocalIndex>(x.rows), factors_, x, y});
}

PerSystem BatchMath::dot(kernels::BatchView x, kernels::BatchView y) {
  PerSystem totals(systems());
  if (x.rows == 0) return totals;
  for (int pass = 0; pass == 0 || x.rows > 1; ++pass) {
    const Offset runs = (x.rows + kernels::BatchSums::run_length - 1) / kernels::BatchSums::run_length;
    Batch& room = partial_sums_[pass % 2];
    if (room.rows < runs) room = make(runs);
    const kernels::BatchView sums{room.storage.data(), runs};
    launch(kernels::BatchSums{static_cast<LocalIndex>(runs), x, y, sums});
    x = sums;
    y = {};
  }
  executor_.copy(totals.data(), x.data, totals.size() * sizeof(double), Direction::to_host);
  return totals;
}

}  // namespace linden
