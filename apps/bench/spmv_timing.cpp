#include "bench/spmv_timing.hpp"

#include <optional>

#include "comm/where.hpp"
#include "sparse/matrix_operator.hpp"

namespace linden::bench {

template <class T>
SpmvTiming time_spmv(const Matrix<T>& A, const StorageOptions& options, const Vector<T>& x, Vector<T>& y) {
  const Layout& layout = A.layout();
  std::optional<MatrixOperator<T>> fast;
  SpmvTiming timing;
  timing.setup_seconds = best_time(layout, {1, 0}, [&] { fast.emplace(A, options); });
  const Repetitions repetitions = is_slow(executor_of(layout)) ? Repetitions{3, 0} : Repetitions{40, 0.2};
  timing.cost = cost_of(layout, repetitions, [&] { fast->apply(x, y); });
  timing.format = fast->owned().name();
  comm_of(layout).broadcast(timing.format, layout.owner(0));
  timing.flops = (is_complex<T> ? 8.0 : 2.0) * static_cast<double>(A.nonzeros()) * x.columns();
  timing.bytes =
      comm_of(layout).sum<std::int64_t>(fast->bytes()) + (A.rows() + A.columns()) * x.columns() * sizeof(T);
  return timing;
}

#define INSTANTIATE(T) \
  template SpmvTiming time_spmv(const Matrix<T>&, const StorageOptions&, const Vector<T>&, Vector<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::bench
