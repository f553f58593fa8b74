#include "wafer/product/product.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "wafer/product/fabric_pipeline.hpp"
#include "wafer/product/host_pipeline.hpp"
#include "wafer/product/scaling.hpp"

namespace linden::wafer {

SpmvResult run_product(const Csr<double>& A, std::span<const double> x, const Machine& machine,
                       const Plan& plan, Mode mode) {
  Wafer wafer(machine, plan.grid);
  SpmvResult result;
  result.first = session_cost(machine, csr_bytes(*A.pattern()) + 8 * std::ssize(x), Offset{8} * A.rows());
  if (plan.placement) {
    FabricPipeline pipeline(wafer, mode, A, *plan.placement);
    Field<float> in = wafer.allocate("its share of x", plan.placement->x().shares);
    Field<float> out = wafer.allocate("its share of y", plan.placement->y().shares);
    result.first.add(wafer.take_cost());
    pipeline.send(x, in);
    pipeline.multiply(in, out);
    result.y = pipeline.collect(out);
    result.repeat = wafer.take_cost();
    result.first.add(result.repeat);
  } else {
    HostPipeline pipeline(wafer, A, plan.buckets);
    result.y = pipeline.multiply(x);
    result.first.add(wafer.take_cost());
    pipeline.multiply(x);
    result.repeat = wafer.take_cost();
  }
  result.peak_pe_bytes = wafer.peak_bytes();
  return result;
}

SpmvResult multiply(const Csr<double>& A, std::span<const double> x, const Machine& machine, const Plan& plan,
                    Mode mode) {
  if (std::ssize(x) != A.columns())
    fail("x has {} rows, but the matrix has {} columns", x.size(), A.columns());
  const Scaled scaled = scale_for_product(A, x);
  SpmvResult result = run_product(scaled.matrix, scale(x, scaled.columns, -1), machine, plan, mode);
  result.y = scale(result.y, scaled.rows, -1);
  result.scaled = scaled.changed();
  const auto infinite = std::ranges::find_if(result.y, [](double value) { return !std::isfinite(value); });
  if (infinite != result.y.end())
    fail("row {} of A x overflows even double precision", infinite - result.y.begin() + 1);
  return result;
}

ReferenceSpmv::ReferenceSpmv(const Csr<double>& A, std::span<const double> x)
    : y_(A.rows()), size_(A.rows()) {
  for_each_row(A.offsets(), [&](LocalIndex row) {
    double sum = 0, size = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k) {
      sum += A.value(k) * x[A.index(k)];
      size += std::abs(A.value(k) * x[A.index(k)]);
    }
    y_[row] = sum;
    size_[row] = size;
  });
}

double ReferenceSpmv::error(std::span<const double> y) const {
  double largest = 0;
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (size_[row] > 0) largest = std::max(largest, std::abs(y[row] - y_[row]) / size_[row]);
  }
  return largest;
}

}  // namespace linden::wafer
