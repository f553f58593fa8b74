#include "solve/batch/plan.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "graph/ordering.hpp"
#include "solve/amg/coarsen.hpp"
#include "solve/amg/registry.hpp"
#include "solve/batch/kernels/algebra.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/local_spgemm.hpp"

namespace linden {
namespace {

// Costs are in multiplications on a group of lanes, and were fitted to timings of diffusion in 2-D and 3-D.
// Cycles on matrices of their own wait for memory, which factors do not.
constexpr double shared_solve_per_entry = 100, own_solve_per_entry = 400;
constexpr double cycles_per_solve = 12, ordering_per_row = 8000;
constexpr LocalIndex always_direct_rows = 100;

/// Whether a direct solve of this level beats cycles on it. If so, `found` has its symbolic analysis.
bool factorizing_pays(const Pattern& A, const BatchShape& shape, bool finest, KnownOrder& found) {
  const double groups = std::max(1.0, shape.systems / batch_lanes);
  const auto entries = static_cast<double>(A.offsets.back());
  const double factorizations = (shape.symmetric ? 1 : 2) / (shape.shared ? groups : 1);
  const double substitutions = finest ? 1 : cycles_per_solve;
  const double cycling = entries * (shape.shared ? shared_solve_per_entry : own_solve_per_entry);
  const bool tiny = A.rows() <= always_direct_rows;
  if (!found) {
    const double guess =
        ordering_per_row * A.rows() / groups + factorizations * 0.15 * std::pow(widest_level_set(A), 3);
    if (!tiny && guess > cycling) return false;
    found = symbolic_analysis(A);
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
Csr<double> plan_galerkin_product(BatchPlan::Level& level) {
  const Csr<double> product = spgemm(ones_like(level.A), ones_like(level.P));
  const Csr<double> coarse = spgemm(ones_like(level.R), product);
  level.to_AP = entry_map(level.A, level.P, product, false);
  level.to_RAP = entry_map(product, level.P, coarse, true);
  return {coarse.pattern(), times(level.to_RAP, times(level.to_AP, level.A.values()))};
}

HostVector<double> row_scales(const Csr<double>& A) {
  HostVector<double> scales(A.rows());
  const kernels::BatchRowScales<true> kernel{A.rows(),           A.offsets().data(),
                                             A.indices().data(), {const_cast<double*>(A.values().data())},
                                             {scales.data()},    {}};
  for_each_row(A.offsets(), [&](LocalIndex row) { kernel.run<kernels::OneLane>({0, row, 0}); });
  return scales;
}

Matrix<double> on_this_rank(const Csr<double>& A) { return local_matrix(Executor::reference(), A); }

class BatchLevels final : public LevelBuilder<double> {
 public:
  BatchLevels(BatchPlan& plan, KnownOrder* finest_order) : plan_(plan), finest_order_(finest_order) {}

  bool add_level(const GhostedCsr<double>& A, Offset /*nonzeros*/) override {
    plan_.levels.push_back({.A = A.block});
    const bool finest = plan_.levels.size() == 1;
    KnownOrder own;
    KnownOrder& order = finest && finest_order_ ? *finest_order_ : own;
    if (!factorizing_pays(*A.block.pattern(), plan_.shape, finest, order)) return false;
    const auto factorization =
        std::make_shared<LduPlan>(*A.block.pattern(), order.value(), plan_.shape.symmetric);
    if (plan_.shape.shared) factorization->factorize(A.block);
    plan_.factorization = factorization;
    return true;
  }

  LevelScaling<double> add_smoother(const GhostedCsr<double>& A) override {
    if (plan_.shape.shared) plan_.levels.back().scales = row_scales(A.block);
    return {.diagonal = diagonal(A.block), .spectral_bound = 2};  // As if A were diagonally dominant.
  }

  GhostedCsr<double> step_down(GhostedCsr<double> A, GhostedCsr<double> P,
                               HostVector<double> /*diagonal*/) override {
    BatchPlan::Level& level = plan_.levels.back();
    level.P = P.block;
    level.R = transpose(P.block);
    return to_ghosted(on_this_rank(plan_.shape.shared ? triple_product(level.R, A.block, level.P)
                                                      : plan_galerkin_product(level)));
  }

 private:
  BatchPlan& plan_;
  KnownOrder* finest_order_;
};

/// Weights that scale the rows that dwarf the rest, as penalties do, to the typical size; none if there are
/// none.
std::optional<Csr<double>> heavy_row_weights(const Csr<double>& A, const MatrixProperties& properties) {
  const double heavy = 1e5 * properties.typical_row;
  if (properties.largest_row <= heavy) return std::nullopt;
  HostVector<double> weights(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex row) {
    double size = 0;
    for (Offset k = A.begin(row); k < A.end(row); ++k) size += std::abs(A.value(k));
    weights[row] = size > heavy ? properties.typical_row / size : 1;
  });
  return diagonal_csr(std::move(weights));
}

}  // namespace

BatchPlan::BatchPlan(const Csr<double>& typical, const BatchShape& given, KnownOrder* known) : shape(given) {
  const LinearSystem<double> system(on_this_rank(typical));
  const MultigridOptions options{.block_size = 1, .coarse_rows = always_direct_rows};
  BatchLevels builder(*this, known);
  coarsen(system.matrix(), *make_coarsening(system, options), options, builder);
  row_weights = heavy_row_weights(typical, properties_of(system));
}

std::string BatchPlan::method() const {
  if (direct()) return shape.symmetric ? "ldl" : "lu";
  return shape.symmetric ? "cg + multigrid" : "bicgstab + multigrid";
}

double BatchPlan::bytes_per_system() const {
  Offset numbers = Offset{direct() ? 2 : 8} * levels[0].A.rows();
  for (const Level& level : levels)
    numbers += 4 * Offset{level.A.rows()} +
               (shape.shared ? 0 : level.A.nonzeros() * (direct() ? 2 : 3) / 2 + level.to_AP.rows());
  if (factorization && !shape.shared)
    numbers += (shape.symmetric ? 1 : 2) * std::ssize(factorization->unknowns);
  return static_cast<double>(numbers * sizeof(double));
}

}  // namespace linden
