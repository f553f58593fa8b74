#include "host/caller.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "host/transfer.hpp"
#include "sparse/capacity.hpp"
#include "sparse/vector_math.hpp"

namespace linden::host {

Layout checked_layout(const Context& context, std::int64_t rows) {
  const Communicator& comm = comm_of(context);
  comm.together([&] {
    constexpr LocalIndex most = std::numeric_limits<LocalIndex>::max() - 1;
    if (rows < 0 || rows > most) fail("rows must be from 0 to {} on each rank, not {}", most, rows);
  });
  const auto all = static_cast<double>(comm.sum(rows));
  if (all == 0) fail("the matrix has no rows");
  require_capacity(comm, "rows", all, 3 * sizeof(Offset) * all);
  return {context, static_cast<LocalIndex>(rows)};
}

template <class T>
Result solve_in_place(Solver<T>& solver, const Layout& layout, const CallerVectors<T>& vectors,
                      const Callback& callback) {
  const std::span<const T> b = vectors.b;
  const std::span<T> x = vectors.x;
  const int columns = vectors.columns;
  const bool on_device = vectors.on_device;
  const Executor& executor = executor_of(layout);
  const Offset rows = layout.owned();
  comm_of(layout).together([&] {
    if (columns < 1) fail("b needs at least one column, not {}", columns);
    for (const auto& [name, size] : {std::pair{"b", b.size()}, std::pair{"x", x.size()}}) {
      if (size != rows * columns) fail("{} has {} rows, but the matrix has {}", name, size / columns, rows);
    }
    const std::less<const T*> before;
    if (before(b.data(), x.data() + x.size()) && before(x.data(), b.data() + b.size()))
      fail("b and x overlap in memory");
  });
  if (columns == 1 && (on_device || executor.is_host())) {
    Vector<T> answer = view(layout, x.data());
    return solver.solve(view(layout, const_cast<T*>(b.data())), answer, callback);
  }
  Vector<T> own_b = Vector<T>::unset(layout, columns), own_x = Vector<T>::unset(layout, columns);
  const Direction in = on_device ? Direction::within : Direction::to_device;
  const Direction out = on_device ? Direction::within : Direction::to_host;
  for (int j = 0; j < columns; ++j) {
    executor.copy(own_b.column(j).data(), b.data() + j * rows, rows * sizeof(T), in);
    executor.copy(own_x.column(j).data(), x.data() + j * rows, rows * sizeof(T), in);
  }
  Result result = solver.solve(own_b, own_x, callback);
  for (int j = 0; j < columns; ++j)
    executor.copy(x.data() + j * rows, own_x.column(j).data(), rows * sizeof(T), out);
  executor.synchronize();
  return result;
}

std::shared_ptr<const Vector<double>> import_coordinates(const Layout& unknowns,
                                                         std::span<const double> points, int dimension) {
  comm_of(unknowns).together([&] {
    if (dimension < 1 || dimension > 3) fail("the coordinates need 1 to 3 dimensions, not {}", dimension);
  });
  const auto nodes = static_cast<LocalIndex>(points.size() / dimension);
  HostVector<double> by_axis(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) by_axis[k % dimension * nodes + k / dimension] = points[k];
  return std::make_shared<const Vector<double>>(layout_on(executor_of(unknowns), comm_of(unknowns), nodes),
                                                by_axis, dimension);
}

#define INSTANTIATE(T) \
  template Result solve_in_place(Solver<T>&, const Layout&, const CallerVectors<T>&, const Callback&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::host
