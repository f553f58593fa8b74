#include "sparse/vector_math.hpp"

#include <functional>

#include "comm/communicator.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"

namespace linden {

void require_layout(std::string_view what, const Layout& given, const Layout& wanted) {
  if (given == wanted) return;
  if (given.global() != wanted.global()) {
    fail("{} has {} rows, but the matrix needs {}", what, given.global(), wanted.global());
  }
  fail(
      "{} is spread over other ranks, or held by another executor, than the matrix; make it from the "
      "matrix's layout",
      what);
}

template <class T>
void require_distinct(std::string_view first_name, const Vector<T>& first, std::string_view second_name,
                      const Vector<T>& second) {
  // A rank with no rows allocates a cache line for each column too, so it answers as the others do.
  const Offset first_rows = std::min<Offset>(first.stride(), std::max(first.layout().owned(), 1));
  const Offset second_rows = std::min<Offset>(second.stride(), std::max(second.layout().owned(), 1));
  const std::less<const T*> before;
  const auto ends_before = [&](const Vector<T>& a, Offset rows, const Vector<T>& b) {
    return !before(b.data(), column_data(a, a.columns() - 1) + rows);
  };
  if (ends_before(first, first_rows, second) || ends_before(second, second_rows, first)) return;
  // Views may interleave without overlapping.
  for (int i = 0; i < first.columns(); ++i) {
    for (int j = 0; j < second.columns(); ++j) {
      const T *a = column_data(first, i), *b = column_data(second, j);
      if (before(a, b + second_rows) && before(b, a + first_rows))
        fail("{} and {} must not share memory", first_name, second_name);
    }
  }
}

template <class T>
void require_operands(const Vector<T>& x, const Layout& domain, const Vector<T>& y, const Layout& range) {
  require_layout("x", x.layout(), domain);
  require_layout("y", y.layout(), range);
  if (x.columns() != y.columns()) fail("x has {} columns, y has {}", x.columns(), y.columns());
  require_distinct("x", x, "y", y);
}

template <class T>
double largest_owned_entry(const Vector<T>& x) {
  const Executor& executor = executor_of(x.layout());
  const Array<double> result(executor, 1);
  executor.reduce(x.layout().owned(), kernels::LargestEntry<T>{x.data()}, result.data(), nullptr);
  const double largest = download(executor, result.data(), 1)[0];
  return std::isnan(largest) ? std::numeric_limits<double>::infinity() : largest;
}

template <class T>
double largest_entry(const Vector<T>& x) {
  return comm_of(x.layout()).max(largest_owned_entry(x));
}

template <class T>
Vector<T> noise_vector(const Layout& layout, std::uint64_t seed) {
  HostVector<T> values(layout.owned());
  parallel_for(layout.owned(), [&, first = mix(seed) + layout.first()](LocalIndex i) {
    values[i] = static_cast<Real<T>>(2 * noise(first + i) - 1);
  });
  return Vector<T>(layout, values);
}

#define INSTANTIATE(T)                                                                                    \
  template void require_distinct(std::string_view, const Vector<T>&, std::string_view, const Vector<T>&); \
  template void require_operands(const Vector<T>&, const Layout&, const Vector<T>&, const Layout&);       \
  template double largest_owned_entry(const Vector<T>&);                                                  \
  template double largest_entry(const Vector<T>&);                                                        \
  template Vector<T> noise_vector<T>(const Layout&, std::uint64_t);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
