#include "solve/direct/structural_rank.hpp"

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "graph/matching.hpp"

namespace linden::direct {
namespace {

template <class W>
bool is_empty(const Csr<W>& A, LocalIndex row) {
  return std::ranges::all_of(A.values().subspan(A.begin(row), A.length(row)),
                             [](W value) { return value == W(0); });
}

}  // namespace

template <class W>
std::optional<LocalIndex> unmatched_row(const Csr<W>& A) {
  for (LocalIndex i = 0; i < A.rows(); ++i) {
    if (is_empty(A, i)) return i;
  }
  HostVector<double> present(A.nonzeros());
  parallel_for(A.nonzeros(), [&](Offset k) { present[k] = A.value(k) == W(0) ? 0 : 1; });
  const Matching matching = maximum_product_matching(*A.pattern(), present);
  for (LocalIndex i = 0; i < A.rows(); ++i) {
    if (A.at(i, matching.column_of[i]) == W(0)) return i;
  }
  return std::nullopt;
}

template <class W>
std::string describe_unmatched(const Csr<W>& A, LocalIndex row) {
  return fmt::format("the matrix is structurally singular: row {} {}", row + 1,
                     is_empty(A, row) ? "is empty" : "cannot be matched to a column of its own");
}

#define INSTANTIATE(W)                                             \
  template std::optional<LocalIndex> unmatched_row(const Csr<W>&); \
  template std::string describe_unmatched(const Csr<W>&, LocalIndex);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace linden::direct
