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
  // Even a rank with no rows allocates a cache line for each column, so all ranks answer alike.
  const auto before = [](const Vector<T>& a, const Vector<T>& b) {
    return std::less_equal<const T*>()(a.data() + a.columns() * a.stride(), b.data());
  };
  if (!before(first, second) && !before(second, first))
    fail("{} and {} must not share memory", first_name, second_name);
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
  template Vector<T> noise_vector<T>(const Layout&, std::uint64_t);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
