#include "bench/product_timing.hpp"

#include <optional>

#include "comm/where.hpp"
#include "sparse/fast_matrix.hpp"

namespace linden::bench {

template <class T>
ProductTiming time_product(const Matrix<T>& A, const StorageOptions& options, const Vector<T>& x,
                           Vector<T>& y) {
  const Layout& layout = A.layout();
  std::optional<FastMatrix<T>> fast;
  ProductTiming timing;
  timing.setup_seconds = best_time(layout, {1, 0}, [&] { fast.emplace(A, options); });
  const Effort effort = is_slow(executor_of(layout)) ? Effort{3, 0} : Effort{40, 0.2};
  timing.cost = cost_of(layout, effort, [&] { fast->apply(x, y); });
  timing.format = fast->owned().name();
  comm_of(layout).broadcast(timing.format, layout.owner(0));
  timing.flops = (is_complex<T> ? 8.0 : 2.0) * static_cast<double>(A.nonzeros()) * x.columns();
  timing.bytes =
      comm_of(layout).sum<std::int64_t>(fast->bytes()) + (A.rows() + A.columns()) * x.columns() * sizeof(T);
  return timing;
}

#define INSTANTIATE(T) \
  template ProductTiming time_product(const Matrix<T>&, const StorageOptions&, const Vector<T>&, Vector<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::bench
