#include "linden/factorization.hpp"

#include <optional>

#include "c/arrays.hpp"

using namespace linden;

struct linden_factorization : c::Handle {
  c::AnyScalar<Factorization> any;
};

namespace {

/// Calls `body` on the handle's Factorization.
template <class Owner, class Body>
linden_status with_factors(Owner* handle, const Body& body) {
  return c::with("factorization", handle, [&] { return std::visit(body, handle->any); });
}

/// A caller may pass NULL for a figure that they do not want.
template <class Place, class Value>
void put(Place* place, Value value) {
  if (place) *place = value;
}

linden_status create(const linden_matrix* matrix, bool factor, linden_factorization** made) {
  const auto typed = [&]<class T>(const Matrix<T>& A) {
    return linden_factorization{{A.layout(), matrix->threads},
                                factor ? Factorization<T>(A) : Factorization<T>::analyse(A)};
  };
  return c::create("matrix", matrix, "factorization", made, [&] { return std::visit(typed, matrix->any); });
}

std::optional<double> unless_zero(double tolerance) {
  return tolerance == 0 ? std::nullopt : std::optional(tolerance);
}

}  // namespace

linden_status linden_factorization_create(const linden_matrix* matrix, linden_factorization** factorization) {
  return create(matrix, /*factor=*/true, factorization);
}

linden_status linden_factorization_analyse(const linden_matrix* matrix,
                                           linden_factorization** factorization) {
  return create(matrix, /*factor=*/false, factorization);
}

linden_status linden_factorization_cost(const linden_factorization* factorization, double* entries,
                                        double* flops, double* bytes) {
  return with_factors(factorization, [&](const auto& one) {
    const FactorizationCost cost = one.cost();
    put(entries, cost.entries);
    put(flops, cost.flops);
    put(bytes, cost.bytes);
  });
}

linden_status linden_factorization_factor(linden_factorization* factorization) {
  return with_factors(factorization, [](auto& one) { one.factor(); });
}

linden_status linden_factorization_refactor(linden_factorization* factorization,
                                            const linden_matrix* matrix) {
  return with_factors(factorization, [&]<class T>(Factorization<T>& one) {
    one.refactor(c::object_of<Matrix, T>(one.layout(), "matrix", matrix));
  });
}

linden_status linden_factorization_solve(linden_factorization* factorization, const linden_vectors* b,
                                         const linden_vectors* x, int transpose, double tolerance,
                                         linden_result* result) {
  if (result) *result = {};
  return with_factors(factorization, [&]<class T>(const Factorization<T>& one) {
    one.layout().together([&] {
      if (transpose < LINDEN_NO_TRANSPOSE || transpose > LINDEN_ADJOINT)
        c::refuse("transpose is {}, which is no linden_transpose", transpose);
    });
    Result outcome;
    c::with_operands<T>({"b", one.layout(), b}, {"x", one.layout(), x}, bindings::Entries::unset,
                        [&](const Vector<T>& in, Vector<T>& out) {
                          outcome =
                              one.solve(in, out, static_cast<Transpose>(transpose), unless_zero(tolerance));
                        });
    return c::report(outcome, result);
  });
}

linden_status linden_factorization_inertia(linden_factorization* factorization, int64_t* positive,
                                           int64_t* negative, int64_t* zero, int* certain) {
  return with_factors(factorization, [&](const auto& one) {
    const Inertia inertia = one.inertia();
    put(positive, inertia.positive);
    put(negative, inertia.negative);
    put(zero, inertia.zero);
    put(certain, inertia.certain ? 1 : 0);
  });
}

linden_status linden_factorization_log_determinant(linden_factorization* factorization, double* log_modulus,
                                                   double* phase_real, double* phase_imaginary) {
  return with_factors(factorization, [&](const auto& one) {
    const LogDeterminant determinant = one.log_determinant();
    put(log_modulus, determinant.log_modulus);
    put(phase_real, determinant.phase.real());
    put(phase_imaginary, determinant.phase.imag());
  });
}

linden_status linden_factorization_condition_estimate(linden_factorization* factorization, double* estimate) {
  return with_factors(factorization, [&](const auto& one) { put(estimate, one.condition_estimate()); });
}

linden_status linden_factorization_rank(linden_factorization* factorization, int64_t* rank) {
  return with_factors(factorization, [&](const auto& one) { put(rank, one.rank()); });
}

linden_status linden_factorization_null_space(linden_factorization* factorization,
                                              const linden_vectors* vectors) {
  return with_factors(factorization, [&]<class T>(const Factorization<T>& one) {
    const bindings::CallerArray<T> array = c::checked_vectors<T>(one.layout(), "vectors", vectors);
    const std::optional<Vector<T>> basis = one.null_space();
    const int nullity = basis ? basis->columns() : 0;
    one.layout().together([&] {
      if (array.columns != nullity)
        c::refuse("vectors has {} columns, but the null space has {}", array.columns, nullity);
    });
    bindings::CallerVector<T> output(one.layout(), array, bindings::Entries::unset);
    output.vector().copy_from(basis.value());
    output.write_back();
  });
}

linden_status linden_factorization_unmatched_row(linden_factorization* factorization, int64_t* row) {
  return with_factors(factorization, [&](const auto& one) { put(row, one.unmatched_row().value_or(-1)); });
}

void linden_factorization_destroy(linden_factorization* factorization) { delete factorization; }

linden_status linden_least_squares(const linden_matrix* matrix, const linden_vectors* b,
                                   const linden_vectors* x, double tolerance, linden_result* result) {
  if (result) *result = {};
  const auto typed = [&]<class T>(const Matrix<T>& A) {
    Result outcome;
    c::with_operands<T>({"b", A.layout(), b}, {"x", A.column_layout(), x}, bindings::Entries::unset,
                        [&](const Vector<T>& in, Vector<T>& out) {
                          outcome = least_squares(A, in, out, unless_zero(tolerance));
                        });
    return c::report(outcome, result);
  };
  return c::with("matrix", matrix, [&] { return std::visit(typed, matrix->any); });
}
