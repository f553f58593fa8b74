#include "wafer/solve/krylov.hpp"

#include <cmath>

namespace linden::wafer {
namespace {

using Vector = Field<float>;

/// Every PE has its own copy of these. The first two are what an all-reduce sums.
enum Scalar { first_sum, second_sum, rho, alpha, omega, scalar_count };

/// Gives 1 where the diagonal is zero.
std::vector<double> inverse_diagonal(const Csr<double>& A) {
  std::vector<double> inverse(A.rows());
  std::ranges::transform(diagonal(A), inverse.begin(),
                         [](double pivot) { return pivot == 0 ? 1 : 1 / pivot; });
  return inverse;
}

// What one PE can do with its shares. Each is one instruction, of a multiply-add an element.

float dot(Pe& pe, const Vector& a, const Vector& b) {
  const std::span<const float> u = pe[a], v = pe[b];
  float sum = 0;
  for (std::size_t i = 0; i < u.size(); ++i) sum += u[i] * v[i];
  pe.count_elements(u.size());
  return sum;
}

/// out = a + factor b.
void combine(Pe& pe, Vector& out, const Vector& a, float factor, const Vector& b) {
  std::ranges::transform(pe[a], pe[b], pe[out].begin(), [&](float u, float v) { return u + factor * v; });
  pe.count_elements(pe[out].size());
}

void times(Pe& pe, Vector& out, const Vector& a, const Vector& b) {
  std::ranges::transform(pe[a], pe[b], pe[out].begin(), std::multiplies());
  pe.count_elements(pe[out].size());
}

void copy(Pe& pe, Vector& out, const Vector& a) {
  std::ranges::copy(pe[a], pe[out].begin());
  pe.count_elements(pe[out].size());
}

void clear(Pe& pe, Vector& out) {
  std::ranges::fill(pe[out], 0.0F);
  pe.count_elements(pe[out].size());
}

/// What both methods have: A, the inverse diagonal d, the iterate x and its residual r.
class JacobiKrylov : public Krylov {
 public:
  JacobiKrylov(Wafer& wafer, Mode mode, const Csr<double>& matrix, const Placement& placement)
      : wafer_(wafer), shares_(placement.x().shares), A(wafer, mode, matrix, placement) {
    A.send(inverse_diagonal(matrix), d);
  }

  Run solve(std::span<const double> b, float reduction, int most, std::vector<double>& solution) final {
    A.send(b, r);
    run_ = {};
    begin();
    // After `begin` and each step, the second sum is r'r.
    const float initial = agreed(second_sum);
    while (run_.iterations < most && !run_.breakdown &&
           agreed(second_sum) > reduction * reduction * initial) {
      step();
      ++run_.iterations;
      run_.diverged = !run_.breakdown && !(agreed(second_sum) < most_growth * initial);
      if (run_.diverged) break;
    }
    solution = A.collect(x);
    return run_;
  }

 protected:
  virtual void begin() = 0;
  virtual void step() = 0;

  Vector vector() { return wafer_.allocate("the solver's vectors", shares_); }
  float agreed(Scalar scalar) const { return wafer_.agreed(scalars_, scalar); }

  /// Runs `program(pe, its scalars)` on every PE, and then sums the first `sums` scalars over all.
  template <class Program>
  void everywhere(int sums, const Program& program) {
    wafer_.compute([&](Pe& pe) { program(pe, pe[scalars_]); });
    if (sums > 0) A.all_reduce(scalars_, sums);
  }
  void multiply(Vector& in, Vector& out) {
    A.multiply(in, out);
    ++run_.products;
  }
  /// Returns whether the method can go on.
  bool require(bool condition, const char* otherwise) {
    if (!condition) run_.breakdown = otherwise;
    return condition;
  }

 private:
  static constexpr float most_growth = 1e16F;

  Wafer& wafer_;
  Shares shares_;
  FabricPipeline A;
  Field<float> scalars_ =
      wafer_.allocate("the solver's scalars", Shares::equal(wafer_.grid().pes(), scalar_count));
  Run run_;

 protected:
  Vector d = vector(), x = vector(), r = vector();
};

/// Hestenes and Stiefel 1952. A must be symmetric and definite, of either sign.
class Cg final : public JacobiKrylov {
 public:
  using JacobiKrylov::JacobiKrylov;

 private:
  void begin() override {
    everywhere(2, [&](Pe& pe, std::span<float> s) {
      clear(pe, x);
      clear(pe, p);
      s[rho] = 1;
      precondition(pe, s);
    });
  }

  void step() override {
    everywhere(0, [&](Pe& pe, std::span<float> s) {
      combine(pe, p, q, pe.divide(s[first_sum], s[rho]), p);
      s[rho] = s[first_sum];
    });
    multiply(p, q);
    everywhere(1, [&](Pe& pe, std::span<float> s) { s[first_sum] = dot(pe, p, q); });
    const float length = agreed(rho) / agreed(first_sum);
    if (!require(length > 0 && std::isfinite(length),
                 "CG needs a definite matrix, and in single precision this is not one"))
      return;
    everywhere(2, [&](Pe& pe, std::span<float> s) {
      s[alpha] = pe.divide(s[rho], s[first_sum]);
      combine(pe, x, x, s[alpha], p);
      combine(pe, r, r, -s[alpha], q);
      precondition(pe, s);
    });
  }

  /// q is free between products, so it holds the preconditioned residual.
  void precondition(Pe& pe, std::span<float> s) {
    times(pe, q, d, r);
    s[first_sum] = dot(pe, r, q);
    s[second_sum] = dot(pe, r, r);
  }

  Vector p = vector(), q = vector();
};

/// Van der Vorst 1992, preconditioned from the right.
class Bicgstab final : public JacobiKrylov {
 public:
  using JacobiKrylov::JacobiKrylov;

 private:
  void begin() override {
    everywhere(2, [&](Pe& pe, std::span<float> s) {
      for (Vector* zero : {&x, &p, &v}) clear(pe, *zero);
      copy(pe, shadow, r);
      s[rho] = s[alpha] = s[omega] = 1;
      s[first_sum] = s[second_sum] = dot(pe, r, r);
    });
  }

  void step() override {
    if (!require(agreed(first_sum) != 0 && agreed(omega) != 0, "BiCGStab's recurrence met a zero")) return;
    everywhere(0, [&](Pe& pe, std::span<float> s) {
      const float beta = pe.divide(s[first_sum], s[rho]) * pe.divide(s[alpha], s[omega]);
      s[rho] = s[first_sum];
      combine(pe, p, p, -s[omega], v);
      combine(pe, p, r, beta, p);
      times(pe, z, d, p);
    });
    multiply(z, v);
    everywhere(1, [&](Pe& pe, std::span<float> s) { s[first_sum] = dot(pe, shadow, v); });
    if (!require(std::isfinite(agreed(rho) / agreed(first_sum)), "BiCGStab's recurrence met a zero")) return;
    everywhere(0, [&](Pe& pe, std::span<float> s) {
      s[alpha] = pe.divide(s[rho], s[first_sum]);
      combine(pe, x, x, s[alpha], z);
      combine(pe, r, r, -s[alpha], v);
      times(pe, z, d, r);
    });
    multiply(z, t);
    everywhere(2, [&](Pe& pe, std::span<float> s) {
      s[first_sum] = dot(pe, t, r);
      s[second_sum] = dot(pe, t, t);
    });
    everywhere(2, [&](Pe& pe, std::span<float> s) {
      s[omega] = s[second_sum] > 0 ? pe.divide(s[first_sum], s[second_sum]) : 0;
      combine(pe, x, x, s[omega], z);
      combine(pe, r, r, -s[omega], t);
      s[first_sum] = dot(pe, shadow, r);
      s[second_sum] = dot(pe, r, r);
    });
  }

  Vector shadow = vector(), p = vector(), v = vector(), z = vector(), t = vector();
};

}  // namespace

Workload workload_of(Method method) {
  return {
      .vectors = method == Method::cg ? 3 : 6, .scalars = scalar_count, .vector_passes = 7, .all_reduces = 2};
}

std::unique_ptr<Krylov> make_krylov(Method method, Wafer& wafer, Mode mode, const Csr<double>& A,
                                    const Placement& placement) {
  if (method == Method::cg) return std::make_unique<Cg>(wafer, mode, A, placement);
  return std::make_unique<Bicgstab>(wafer, mode, A, placement);
}

}  // namespace linden::wafer
