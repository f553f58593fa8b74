#include "dense/small.hpp"
#include "solve/amg/coarsening/prolongators.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "sparse/block_row_sum.hpp"

namespace linden {
namespace {

/// Turns `modes`, given for rows and ghosts, into Q, where modes = Q R on each aggregate, and
/// returns the factors R. Cholesky QR, unlike Householder's, lets an aggregate span ranks.
template <class T>
HostVector<Accumulator<T>> orthonormalize(HostVector<T>& modes, int size, int count, LocalIndex rows,
                                          const CoarseNodes& aggregates) {
  using V = Accumulator<T>;
  const Halo& halo = *aggregates.halo;
  const Offset square = count * count;
  HostVector<V> factors = filled(halo.extent() * square, V(0));
  // Nodes with no aggregate form a last group, which is left out.
  HostVector<LocalIndex> group(rows / size);
  parallel_for(rows / size, [&](LocalIndex node) {
    group[node] = aggregates.of[node] == CoarseNodes::none ? halo.extent() : aggregates.of[node];
  });
  const Pattern members = group_by_key(group);
  for_each_row(members.offsets, [&](LocalIndex aggregate) {
    if (aggregate == halo.extent()) return;
    V* G = factors.data() + aggregate * square;
    for (const LocalIndex node : members.row(aggregate)) {
      const T* row = modes.data() + Offset{node} * size * count;
      for (const T* end = row + size * count; row < end; row += count) {
        for (int i = 0; i < count; ++i) {
          for (int j = 0; j < count; ++j) G[i * count + j] += conjugate(V(row[i])) * V(row[j]);
        }
      }
    }
  });
  halo.scatter_reverse(factors, [](V& mine, V theirs) { mine += theirs; }, square);
  const auto factor_of = [&](LocalIndex aggregate) {
    return [R = factors.data() + aggregate * square, count](int i, int j) -> V& { return R[i * count + j]; };
  };
  // A mode that depends on those before it, as rotations do on an aggregate of one node, is dropped.
  const auto drop_dependent = [](double pivot, double diagonal) {
    return pivot > dependent_mode_share<T> * diagonal ? pivot : 0;
  };
  parallel_for(halo.layout().owned(),
               [&](LocalIndex aggregate) { cholesky(count, factor_of(aggregate), drop_dependent); });
  halo.scatter_forward(factors, square);
  parallel_for(std::ssize(modes) / count, [&](Offset row) {
    const LocalIndex aggregate = aggregates.of[row / size];
    if (aggregate != CoarseNodes::none)
      forward_substitute(count, factor_of(aggregate), modes.data() + row * count);
  });
  factors.resize(halo.layout().owned() * square);
  return factors;
}

/// Rows of (I - omega D⁻¹ A) Q. No coupling is dropped, since that would spoil the modes.
template <class T, class Size, class Count>
void write_rows(const Csr<T>& A, std::span<const T> diagonal, const CoarseNodes& aggregates,
                const HostVector<T>& Q, double omega, Size size, Count count, LocalIndex begin,
                LocalIndex end, RowWriter<T>& writer) {
  BlockRowSum<T, Size, Count> sum(aggregates.halo->extent(), size, count);
  std::vector<T> step(size), smoother(size * size);
  for (LocalIndex row = begin; row < end; row += size) {
    for (int i = 0; i < size; ++i)
      step[i] = diagonal[row + i] == T(0) ? T(0) : static_cast<Real<T>>(-omega) / diagonal[row + i];
    const Offset length = A.length(row);
    for (Offset k = A.begin(row); k < A.end(row) && aggregates.of[row / size] != CoarseNodes::none;
         k += size) {
      const LocalIndex column = A.index(k), aggregate = aggregates.of[column / size];
      if (aggregate == CoarseNodes::none) continue;
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j)
          smoother[i * size + j] = step[i] * A.value(k + i * length + j) + T(column + j == row + i);
      }
      add_product<T>(sum.at(aggregate), Strided<T>{smoother.data(), size},
                     {Q.data() + Offset{column} * count, count}, size, size, count);
    }
    sum.flush(writer);
  }
}

}  // namespace

template <class T>
GhostedCsr<T> smoothed_block_prolongator(const GhostedCsr<T>& A, std::span<const T> diagonal,
                                         const CoarseNodes& aggregates, double omega,
                                         NearNullSpace<T>& modes) {
  const int size = modes.block_size, count = modes.count;
  HostVector<T> Q = std::move(modes.values);
  Q.resize(Offset{A.halo->extent()} * count);
  A.halo->scatter_forward(Q, count);
  const HostVector<Accumulator<T>> factors = orthonormalize(Q, size, count, A.block.rows(), aggregates);
  modes = {count, count, HostVector<T>(factors.begin(), factors.end())};
  const auto halo = unknowns_of(aggregates.halo, count);
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    with_block_sizes<T>(size, count, [&](auto s, auto c) {
      write_rows(A.block, diagonal, aggregates, Q, omega, s, c, begin, end, writer);
    });
  };
  return {A.layout,
          build_rows<T>(split_rows(A.block.offsets(), fine_parts_for(A.block.nonzeros()), size),
                        halo->extent(), write),
          halo};
}

#define INSTANTIATE(T)                                                                        \
  template GhostedCsr<T> smoothed_block_prolongator(const GhostedCsr<T>&, std::span<const T>, \
                                                    const CoarseNodes&, double, NearNullSpace<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
