#include "solve/driver/verdict/singularity.hpp"

#include "comm/gather.hpp"
#include "linden/error.hpp"
#include "linden/factorization.hpp"
#include "solve/direct/augmented.hpp"
#include "solve/direct/first_rank.hpp"
#include "solve/direct/inconsistency.hpp"
#include "solve/direct/structural_rank.hpp"
#include "sparse/entrywise.hpp"

namespace linden {
namespace {

/// A system on the first rank, in double precision and perhaps scaled.
template <class T>
struct WholeSystem {
  WholeSystem(const Matrix<T>& matrix, const Vector<T>& rhs, const Scaling* scaling)
      : A(direct::gather_matrix(matrix)), b(direct::gather_right_hand_sides(rhs)) {
    if (!scaling) return;
    const HostVector<double> rows = gather_to_first(comm_of(matrix.layout()), scaling->rows);
    columns = gather_to_first(comm_of(matrix.layout()), scaling->columns);
    A = map_entries(
        A, [&](LocalIndex i, LocalIndex j, Accumulator<T> value) { return value * rows[i] * columns[j]; });
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= rows[i];
  }

  Csr<Accumulator<T>> A;
  HostVector<Accumulator<T>> b;
  HostVector<double> columns;  ///< Empty if it is not scaled.
};

}  // namespace

template <class T>
std::optional<Vector<T>> LeastSquaresFit<T>::fit(const Scaling* scaling) const {
  using W = Accumulator<T>;
  constexpr double tolerance = std::is_same_v<T, float> ? 1e-6 : 1e-12;
  const Layout& layout = A_.layout();
  try {
    const WholeSystem<T> whole(A_, b_, scaling);
    HostVector<W> x(whole.b.size());
    direct::on_first_rank(comm_of(layout), [&] {
      direct::solve_least_squares<W>(executor_of(layout), whole.A, whole.b, x, tolerance, /*single=*/false);
      for (std::size_t j = 0; j < whole.columns.size(); ++j) x[j] *= whole.columns[j];
    });
    Vector<T> found(layout);
    direct::scatter_columns<T>(x, found);
    return found;
  } catch (const ResourceError&) {
    comm_of(A_.layout()).rethrow_if_alone();
    return std::nullopt;
  }
}

template <class T>
std::optional<std::pair<Vector<T>, double>> LeastSquaresFit<T>::factored_as_given() const {
  try {
    Vector<T> x(A_.layout());
    const Result result = Factorization<T>(A_).solve(b_, x);
    if (!result.converged() || !result.warnings.empty()) return std::nullopt;
    return std::pair(std::move(x), result.error_estimate);
  } catch (const ResourceError&) {
    comm_of(A_.layout()).rethrow_if_alone();
    return std::nullopt;
  } catch (const Breakdown&) {
    return std::nullopt;
  }
}

template <class T>
bool LeastSquaresFit<T>::proves_inconsistency() const {
  const Layout& layout = A_.layout();
  try {
    const WholeSystem<T> whole(A_, b_, scaling_.get());
    return 0 != direct::from_first_rank(comm_of(layout), [&] {
             return int{direct::is_inconsistent<Accumulator<T>>(executor_of(layout), whole.A, whole.b)};
           });
  } catch (const ResourceError&) {
    comm_of(A_.layout()).rethrow_if_alone();
    return false;
  }
}

template <class T>
std::string LeastSquaresFit<T>::structural_cause() const {
  const Communicator& comm = comm_of(A_.layout());
  const Csr<Accumulator<T>> whole = direct::gather_matrix(A_);
  std::string cause;
  direct::on_first_rank(comm, [&] {
    if (const std::optional<LocalIndex> row = direct::unmatched_row(whole))
      cause = direct::describe_unmatched(whole, *row);
  });
  comm.broadcast(cause);
  return cause;
}

#define INSTANTIATE(T) template class LeastSquaresFit<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
