#include "sparse/ordering.hpp"

#include "comm/where.hpp"
#include "sparse/blocks.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

bool needs_locality_order(const Pattern& A, std::size_t scalar_bytes) {
  // A graph with hubs has no numbering with locality.
  return A.rows() == A.columns && is_scattered(A, scalar_bytes) &&
         longest_row(A) <= 30 * (A.offsets.back() / A.rows() + 1);
}

template <class T>
Matrix<T> reorder(const Matrix<T>& A, std::span<const LocalIndex> perm, std::span<const LocalIndex> iperm,
                  int size) {
  const MatrixData<T>& data = data_of(A);
  const Layout& layout = A.layout();
  Csr<T> owned = permute_blocks(data.owned, perm, iperm, size);
  if (comm_of(layout).size() == 1) return make_matrix(layout, std::move(owned), data.ghost, data.halo);
  // The ghosts have new numbers too, and must be kept in order.
  const HostVector<LocalIndex> moved = data.halo->fetch(iperm.data());
  std::vector<GlobalIndex> ghosts(moved.size());
  for (const auto& [rank, begin, end] : data.halo->owners()) {
    for (LocalIndex g = begin; g < end; ++g) ghosts[g] = layout.starts()[rank] + moved[g];
  }
  HostVector<LocalIndex> by_number = identity_permutation(data.halo->size());
  std::ranges::sort(by_number, {}, [&](LocalIndex g) { return ghosts[g]; });
  std::sort(ghosts.begin(), ghosts.end());
  return make_matrix(layout, std::move(owned), permute(data.ghost, perm, invert(by_number)),
                     std::make_shared<const Halo>(layout, std::move(ghosts)));
}

#define INSTANTIATE(T) \
  template Matrix<T> reorder(const Matrix<T>&, std::span<const LocalIndex>, std::span<const LocalIndex>, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
