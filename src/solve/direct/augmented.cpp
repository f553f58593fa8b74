#include "solve/direct/augmented.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "solve/direct/factorization.hpp"
#include "solve/direct/residual.hpp"
#include "sparse/entrywise.hpp"

namespace linden::direct {
namespace {

/// The weights of one augmented system. It resolves singular values above √(αβ).
struct Attempt {
  double alpha, beta;
  bool shortest;  ///< It seeks the shortest x with no residual, so it may scale rows but not columns.
};

// A large weight keeps the pivots on the diagonal and the factors small, but squares the condition number.
constexpr double tiny = 1e-13;
constexpr Attempt attempts[] = {
    {tiny, 1, true}, {1, tiny, false}, {tiny, 1e-6, true}, {1e-6, tiny, false}, {tiny, tiny, false}};

template <class W>
Csr<W> scaled(const Csr<W>& A, const HostVector<double>& row_scale, const HostVector<double>& column_scale) {
  return map_entries(A, [&](LocalIndex i, LocalIndex j, W a) { return row_scale[i] * a * column_scale[j]; });
}

/// Powers of two that bring each row's norm near one.
template <class W>
HostVector<double> unit_row_scales(const Csr<W>& A) {
  HostVector<double> scales(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex i) {
    const double norm = two_norm(A.values().subspan(A.begin(i), A.length(i)));
    scales[i] = std::isnormal(norm) ? std::ldexp(1.0, -std::ilogb(norm)) : 1;
  });
  return scales;
}

/// Refinement on [I B; Bᴴ 0] (s, z) = (c, 0), where B, c and z are A, b and x scaled, and s is the residual.
template <class W>
class LeastSquares {
 public:
  LeastSquares(const Executor& executor, const Csr<W>& A, const Attempt& attempt, bool single)
      : A_(A),
        attempt_(attempt),
        single_(single),
        row_scale_(attempt.shortest ? unit_row_scales(A) : filled(A.rows(), 1.0)),
        column_scale_(attempt.shortest ? filled(A.columns(), 1.0) : unit_row_scales(transpose(A))),
        B_(scaled(A, row_scale_, column_scale_)),
        adjoint_(conjugate_transpose(B_)),
        factors_(executor) {
    factors_.factor(augmented(B_, attempt.alpha, attempt.beta));
  }

  /// x gets the iterate with the least backward error.
  Result solve(std::span<const W> b, std::span<W> x) const {
    constexpr int most_steps = 30;
    const LocalIndex m = B_.rows(), n = B_.columns();
    HostVector<W> c(m), s = filled(m, W(0)), z = filled(n, W(0)), step = filled(m + n, W(0));
    const std::span<W> f = std::span(step).first(m), g = std::span(step).last(n);
    for (LocalIndex i = 0; i < m; ++i) f[i] = c[i] = row_scale_[i] * b[i];
    const double rounding = single_ ? epsilon<float> : epsilon<double>;
    Result verdict{.backward_error = 1};
    std::ranges::fill(x, W(0));
    double before = std::numeric_limits<double>::infinity();
    for (int k = 1; k <= most_steps; ++k) {
      factors_.solve(step);
      for (LocalIndex i = 0; i < m && !attempt_.shortest; ++i) s[i] += attempt_.alpha * f[i];
      for (LocalIndex j = 0; j < n; ++j)
        z[j] = rounded((z[j] + g[j]) * column_scale_[j], single_) / column_scale_[j];

      // z is exact for a c changed by the whole residual; or by f, with B changed by ‖Bᴴ s‖ / ‖s‖.
      const ResidualNorms whole = residual<W>(B_, c, z, f);
      for (LocalIndex i = 0; i < m; ++i) f[i] -= s[i];
      const double slope = residual<W>(adjoint_, {}, s, g).norm;
      for (W& value : g) value /= attempt_.alpha;
      const double error = std::min(share(whole.norm, whole.size),
                                    std::max(share(two_norm(f), whole.size), share(slope, two_norm(s))));
      ++verdict.iterations;
      if (error < verdict.backward_error) {
        verdict.backward_error = error;
        for (LocalIndex j = 0; j < n; ++j) x[j] = z[j] * column_scale_[j];
      }
      if (error <= rounding || !(error < before / 2 || k == 2)) break;
      before = error;
    }
    verdict.residual = share(residual<W>(A_, b, x, f).norm, two_norm(b));
    return verdict;
  }

 private:
  Csr<W> A_;
  Attempt attempt_;
  bool single_;
  HostVector<double> row_scale_, column_scale_;
  Csr<W> B_, adjoint_;
  Factorization<W> factors_;
};

/// Makes column j a unit vector orthogonal to those before it, or zero if they span it. Gram-Schmidt is
/// repeated until it no longer cancels (Daniel, Gragg, Kaufman and Stewart 1976).
template <class W>
void orthonormalise(HostVector<W>& basis, LocalIndex n, Offset j) {
  constexpr int most_passes = 8;
  const std::span<W> v = column_of(basis, n, j);
  for (int pass = 0; pass < most_passes; ++pass) {
    const double before = two_norm(v);
    for (Offset k = 0; k < j; ++k) {
      const std::span<const W> q = column_of(basis, n, k);
      W overlap = 0;
      for (LocalIndex i = 0; i < n; ++i) overlap += conjugate(q[i]) * v[i];
      for (LocalIndex i = 0; i < n; ++i) v[i] -= overlap * q[i];
    }
    const double after = two_norm(v);
    if (!std::isnormal(after)) break;
    for (W& value : v) value /= after;
    if (after > before / 2) return;
  }
  std::ranges::fill(v, W(0));
}

/// Turns a scaled matrix's null vectors into orthonormal ones of the matrix itself.
template <class W>
void unscale(HostVector<W>& basis, const HostVector<double>& column_scale) {
  const LocalIndex n = std::ssize(column_scale);
  for (Offset j = 0; j < std::ssize(basis) / n; ++j) {
    for (LocalIndex i = 0; i < n; ++i) basis[j * n + i] *= column_scale[i];
    orthonormalise(basis, n, j);
  }
}

template <class W>
HostVector<double> magnitudes_of(const Csr<W>& A) {
  HostVector<double> magnitudes(A.nonzeros());
  parallel_for(A.nonzeros(), [&](Offset k) { magnitudes[k] = std::abs(A.value(k)); });
  return magnitudes;
}

/// Powers of two that bring the geometric mean of each row and column near one (Curtis and Reid 1972).
template <class W>
std::pair<HostVector<double>, HostVector<double>> geometric_scales(const Csr<W>& A) {
  constexpr int sweeps = 50;
  const auto centre = [](const Csr<W>& M, const HostVector<double>& across, HostVector<double>& exponents) {
    for_each_row(M.offsets(), [&](LocalIndex i) {
      double sum = 0, count = 0;
      for (Offset k = M.begin(i); k < M.end(i); ++k) {
        if (M.value(k) == W(0)) continue;
        sum += std::logb(std::abs(M.value(k))) + across[M.index(k)];
        ++count;
      }
      exponents[i] = -sum / std::max(count, 1.0);
    });
  };
  const Csr<W> columns = transpose(A);
  HostVector<double> of_rows = filled(A.rows(), 0.0), of_columns = of_rows;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    centre(A, of_columns, of_rows);
    centre(columns, of_rows, of_columns);
  }
  for (HostVector<double>* scales : {&of_rows, &of_columns}) {
    for (double& scale : *scales) scale = std::exp2(std::clamp(std::round(scale), -1000.0, 1000.0));
  }
  return {std::move(of_rows), std::move(of_columns)};
}

// Threshold pivoting does not reveal the rank, so this is inverse iteration with BᴴB + δ²I. The augmented
// system applies its inverse without squaring the condition number.
template <class W>
HostVector<W> inverse_iteration(const Executor& executor, const Csr<W>& A, double threshold,
                                LocalIndex most) {
  constexpr int iterations = 3;
  constexpr Offset widest = 8;
  const LocalIndex n = A.rows();
  const Matching scales = equilibration(*A.pattern(), magnitudes_of(A), /*from_diagonal=*/false);
  const Csr<W> B = scaled(A, scales.row_scale, scales.column_scale);
  Factorization<W> factors(executor);
  factors.factor(augmented(B, threshold / 4, threshold / 4));

  HostVector<W> basis, work, image(n);
  const auto is_null = [&](std::span<const W> v) {
    return two_norm(v) > 0 && residual<W>(B, {}, v, image).norm <= threshold;
  };
  Offset found = 0;
  for (Offset end = 0; found == end && end < most;) {
    const Offset begin = end;
    end = std::min<Offset>(begin + widest, most);
    require_room(static_cast<double>(end) * n * sizeof(W), "the null vectors");
    basis.resize(end * n);
    for (Offset k = begin * n; k < end * n; ++k) basis[k] = noise(k) - 0.5;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      work.assign(2 * (end - begin) * n, W(0));
      const auto second_half = [&](Offset j) { return column_of(work, n, 2 * (j - begin) + 1); };
      for (Offset j = begin; j < end; ++j) std::ranges::copy(column_of(basis, n, j), second_half(j).begin());
      factors.solve(work);
      for (Offset j = begin; j < end; ++j) {
        std::ranges::copy(second_half(j), column_of(basis, n, j).begin());
        orthonormalise(basis, n, j);
      }
    }
    while (found < end && is_null(column_of(basis, n, found))) ++found;
  }
  basis.resize(found * n);
  unscale(basis, scales.column_scale);
  return basis;
}

}  // namespace

template <class W>
Csr<W> augmented(const Csr<W>& B, double alpha, double beta) {
  const LocalIndex m = B.rows(), n = B.columns();
  const Csr<W> adjoint = conjugate_transpose(B);
  Pattern pattern{.columns = m + n};
  HostVector<W> values;
  const auto put = [&](LocalIndex column, W value) {
    pattern.indices.push_back(column);
    values.push_back(value);
  };
  for (LocalIndex i = 0; i < m; ++i) {
    put(i, alpha);
    for (Offset k = B.begin(i); k < B.end(i); ++k) put(m + B.index(k), B.value(k));
    pattern.offsets.push_back(std::ssize(values));
  }
  for (LocalIndex j = 0; j < n; ++j) {
    for (Offset k = adjoint.begin(j); k < adjoint.end(j); ++k) put(adjoint.index(k), adjoint.value(k));
    put(m + j, -beta);
    pattern.offsets.push_back(std::ssize(values));
  }
  return {std::move(pattern), std::move(values)};
}

template <class W>
std::vector<Result> solve_least_squares(const Executor& executor, const Csr<W>& A, std::span<const W> b,
                                        std::span<W> x, double tolerance, bool single) {
  const LocalIndex m = A.rows(), n = A.columns();
  std::ranges::fill(x, W(0));
  std::vector<Result> verdicts(b.size() / m, Result{.residual = 1, .backward_error = 1});
  std::vector<bool> settled(verdicts.size());
  HostVector<W> trial(n);
  for (const Attempt& attempt : attempts) {
    if (attempt.shortest && m >= n) continue;
    std::optional<LeastSquares<W>> system;
    for (Offset j = 0; j < std::ssize(verdicts); ++j) {
      Result& best = verdicts[j];
      // A solution with next to no residual may not be the shortest yet.
      const bool may_shorten = attempt.shortest && !settled[j] && best.residual < std::sqrt(tolerance);
      if (best.backward_error <= tolerance && !may_shorten) continue;
      if (!system) system.emplace(executor, A, attempt, single);
      const Result found = system->solve(column_of(b, m, j), trial);
      best.iterations += found.iterations;
      settled[j] = attempt.shortest && found.backward_error <= tolerance;
      if (!settled[j] && found.backward_error >= best.backward_error) continue;
      std::ranges::copy(trial, column_of(x, n, j).begin());
      best.residual = found.residual;
      best.backward_error = found.backward_error;
    }
  }
  for (Result& verdict : verdicts) {
    if (verdict.backward_error <= tolerance) continue;
    verdict.status = Status::stagnated;
    verdict.message = fmt::format("the backward error stopped falling at {:.1e}", verdict.backward_error);
  }
  return verdicts;
}

// Equilibration is not unique, and where units differ widely it may leave a regular matrix looking singular.
// A second scaling, which does not depend on the units, then gets its say.
template <class W>
HostVector<W> null_vectors(const Executor& executor, const Csr<W>& A, double threshold, LocalIndex most) {
  HostVector<W> basis = inverse_iteration(executor, A, threshold, most);
  if (basis.empty()) return basis;
  const auto [row_scale, column_scale] = geometric_scales(A);
  const auto spread = [](const auto& scales) { return std::ranges::max(scales) / std::ranges::min(scales); };
  if (spread(row_scale) * spread(column_scale) * threshold < 1) return basis;
  const Csr<W> B = scaled(A, row_scale, column_scale);
  if (!std::ranges::all_of(B.values(), is_finite<W>)) return basis;
  HostVector<W> second = inverse_iteration(executor, B, threshold, std::ssize(basis) / A.rows());
  if (second.size() == basis.size()) return basis;
  unscale(second, column_scale);
  return second;
}

#define INSTANTIATE(W)                                                                                 \
  template Csr<W> augmented(const Csr<W>&, double, double);                                            \
  template std::vector<Result> solve_least_squares(const Executor&, const Csr<W>&, std::span<const W>, \
                                                   std::span<W>, double, bool);                        \
  template HostVector<W> null_vectors(const Executor&, const Csr<W>&, double, LocalIndex);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace linden::direct
