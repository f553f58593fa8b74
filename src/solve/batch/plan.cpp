#include "solve/batch/plan.hpp"

#include <cmath>
#include <limits>

#include "core/parallel.hpp"
#include "kernels/batch/algebra.hpp"
#include "solve/multigrid/coarsener.hpp"
#include "sparse/local_product.hpp"

namespace linden {
namespace {

// Costs are in multiplications on a group of lanes, and were fitted to timings of diffusion in 2-D and 3-D.
// Cycles on matrices of their own wait for memory, which factors do not.
constexpr double shared_solve_per_entry = 100, own_solve_per_entry = 400;
constexpr double cycles_per_solve = 12, ordering_per_row = 8000;
constexpr LocalIndex always_direct_rows = 100;
constexpr std::size_t most_levels = 25;

/// The most rows at one distance from a first one. It tells the size of a separator without finding one.
double widest_front(const Pattern& A) {
  std::vector<bool> seen(A.rows());
  std::vector<LocalIndex> front, next;
  std::size_t widest = 0;
  for (LocalIndex root = 0; root < A.rows(); ++root) {
    if (seen[root]) continue;
    seen[root] = true;
    for (front = {root}; !front.empty(); front.swap(next), next.clear()) {
      widest = std::max(widest, front.size());
      for (const LocalIndex row : front) {
        for (Offset k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
          if (!seen[A.indices[k]]) next.push_back(A.indices[k]);
          seen[A.indices[k]] = true;
        }
      }
    }
  }
  return static_cast<double>(widest);
}

/// Whether a direct solve of this level beats cycles on it. If so, `found` has its order.
bool factorizing_pays(const Pattern& A, const BatchShape& shape, bool finest, KnownOrder& found) {
  const double groups = std::max(1.0, shape.systems / batch_lanes),
               entries = static_cast<double>(A.offsets.back());
  const double factorizations = (shape.symmetric ? 1 : 2) / (shape.shared ? groups : 1);
  const double substitutions = finest ? 1 : cycles_per_solve;
  const double cycling = entries * (shape.shared ? shared_solve_per_entry : own_solve_per_entry);
  const bool tiny = A.rows() <= always_direct_rows;
  if (!found) {
    const double guess =
        ordering_per_row * A.rows() / groups + factorizations * 0.15 * std::pow(widest_front(A), 3);
    if (!tiny && guess > cycling) return false;
    found = dissect(A);
  }
  // The factors' memory is a limit too, however many solves there are.
  return tiny || (factorizations * found->flops / 4 + substitutions * 2 * found->entries <= cycling &&
                  found->entries <= std::min(20 * entries, 1e9));
}

/// A's pattern with ones, so that no entry of a product cancels.
Csr<double> ones_like(const Csr<double>& A) { return {A.pattern(), filled(A.nonzeros(), 1.0)}; }

/// The matrix that takes the entries of `from` to those of `to`. Entry (i, j) goes, with each weight in
/// row j of P, to that column of row i; or if `by_rows`, with each in row i, to that row of column j.
Csr<double> entry_map(const Csr<double>& from, const Csr<double>& P, const Csr<double>& to, bool by_rows) {
  Pattern targets{static_cast<LocalIndex>(to.nonzeros()), HostVector<Offset>(from.nonzeros() + 1), {}};
  const auto for_each_entry = [&](const auto& body) {
    for_each_row(from.offsets(), [&](LocalIndex i) {
      for (Offset k = from.begin(i); k < from.end(i); ++k) body(k, i, from.index(k));
    });
  };
  for_each_entry(
      [&](Offset k, LocalIndex i, LocalIndex j) { targets.offsets[k + 1] = P.length(by_rows ? i : j); });
  targets.indices.resize(accumulate_offsets(targets.offsets));
  HostVector<double> weights(targets.indices.size());
  for_each_entry([&](Offset k, LocalIndex i, LocalIndex j) {
    const LocalIndex row = by_rows ? i : j;
    for (Offset p = P.begin(row), at = targets.offsets[k]; p < P.end(row); ++p, ++at) {
      targets.indices[at] =
          static_cast<LocalIndex>(by_rows ? to.lower_bound(P.index(p), j) : to.lower_bound(i, P.index(p)));
      weights[at] = P.value(p);
    }
  });
  return transpose(Csr<double>(std::move(targets), std::move(weights)));
}

HostVector<double> times(const Csr<double>& A, std::span<const double> x) {
  HostVector<double> y(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    y[row] = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k) y[row] += A.value(k) * x[A.index(k)];
  });
  return y;
}

/// R A P, with every entry that any values on A's pattern could give.
Csr<double> plan_projection(BatchPlan::Level& level) {
  const Csr<double> product = multiply(ones_like(level.A), ones_like(level.P));
  const Csr<double> coarse = multiply(ones_like(level.R), product);
  level.to_product = entry_map(level.A, level.P, product, false);
  level.to_coarse = entry_map(product, level.P, coarse, true);
  return {coarse.pattern(), times(level.to_coarse, times(level.to_product, level.A.values()))};
}

HostVector<double> row_scales(const Csr<double>& A) {
  HostVector<double> scales(A.rows());
  const kernels::BatchRowScales<true> kernel{A.rows(),           A.offsets().data(),
                                             A.indices().data(), {const_cast<double*>(A.values().data())},
                                             {scales.data()},    {}};
  for_each_row(A.offsets(), [&](LocalIndex row) { kernel.run<kernels::OneLane>({0, row, 0}); });
  return scales;
}

}  // namespace

BatchPlan::BatchPlan(const Csr<double>& typical, const BatchShape& given, KnownOrder* known) : shape(given) {
  const Executor host = Executor::reference();
  const System<double> system(local_matrix(host, typical));
  std::optional<Coarsener<double>> coarsener;
  for (Csr<double> A = typical;;) {
    Level& level = levels.emplace_back(Level{.A = A});
    KnownOrder own;
    KnownOrder& order = known && levels.size() == 1 ? *known : own;
    if (factorizing_pays(*A.pattern(), shape, levels.size() == 1, order)) {
      const auto found = std::make_shared<Elimination>(*A.pattern(), order.value().order, shape.symmetric);
      if (shape.shared) found->factorize(A);
      elimination = found;
      return;
    }
    if (shape.shared) level.scales = row_scales(A);
    if (!coarsener) coarsener.emplace(system, MultigridOptions{.block_size = 1});
    constexpr double dominant_bound = 2;
    const Csr<double> P =
        coarsener->prolongation(join(local_matrix(host, A)), diagonal(A), dominant_bound).block;
    if (P.columns() == 0 || P.columns() > 0.9 * A.rows() || levels.size() == most_levels) return;
    level.P = P;
    level.R = transpose(P);
    A = shape.shared ? triple_product(level.R, A, P) : plan_projection(level);
  }
}

std::string BatchPlan::method() const {
  if (direct()) return shape.symmetric ? "ldl" : "lu";
  return shape.symmetric ? "cg + multigrid" : "bicgstab + multigrid";
}

double BatchPlan::bytes_per_system() const {
  Offset numbers = Offset{direct() ? 2 : 8} * levels[0].A.rows();
  for (const Level& level : levels)
    numbers += 4 * Offset{level.A.rows()} +
               (shape.shared ? 0 : level.A.nonzeros() * (direct() ? 2 : 3) / 2 + level.to_product.rows());
  if (elimination && !shape.shared) numbers += (shape.symmetric ? 1 : 2) * std::ssize(elimination->unknowns);
  return static_cast<double>(numbers * sizeof(double));
}

}  // namespace linden
