#include "solve/multigrid/prolongation.hpp"
#include "sparse/block_row_sum.hpp"

namespace linden {
namespace {

/// Replaces a Gram matrix with its upper Cholesky factor. A mode that depends on those before it,
/// as rotations do on an aggregate of one node, gets a row of zeros.
template <class V>
void factor_gram(V* G, int count, double tolerance) {
  for (int i = 0; i < count; ++i) {
    const double whole = std::real(G[i * count + i]);
    for (int j = 0; j < count; ++j) {
      for (int k = 0; k < i; ++k) G[i * count + j] -= conjugate(G[k * count + i]) * G[k * count + j];
    }
    const double left = std::real(G[i * count + i]),
                 scale = left > tolerance * whole ? 1 / std::sqrt(left) : 0;
    for (int j = 0; j < count; ++j) G[i * count + j] *= j < i ? 0 : scale;
  }
}

/// Turns `modes`, given for rows and ghosts, into Q, where modes = Q R on each aggregate, and
/// returns the factors R. Going by Gram matrices lets an aggregate span ranks.
template <class T>
HostVector<Wide<T>> orthonormalize(HostVector<T>& modes, int size, int count, LocalIndex rows,
                                   const CoarseNodes& aggregates) {
  using V = Wide<T>;
  const Halo& halo = *aggregates.halo;
  const Offset square = count * count;
  HostVector<V> factors = filled(halo.extent() * square, V(0));
  const int parts = parts_for(rows);
  for_each_part(parts, [&](int part) {
    const Offset first = Offset{halo.extent()} * part / parts,
                 last = Offset{halo.extent()} * (part + 1) / parts;
    for (LocalIndex node = 0; node < rows / size; ++node) {
      if (aggregates.of[node] < first || aggregates.of[node] >= last) continue;
      V* G = factors.data() + aggregates.of[node] * square;
      for (const T *row = modes.data() + Offset{node} * size * count, *end = row + size * count; row < end;
           row += count) {
        for (int i = 0; i < count; ++i) {
          for (int j = 0; j < count; ++j) G[i * count + j] += conjugate(V(row[i])) * V(row[j]);
        }
      }
    }
  });
  halo.collect(factors, [](V& mine, V theirs) { mine += theirs; }, square);
  const double tolerance = std::max(1e-12, 1e3 * epsilon<T> * epsilon<T>);
  parallel_for(halo.layout().owned(),
               [&](LocalIndex node) { factor_gram(factors.data() + node * square, count, tolerance); });
  halo.spread(factors, square);
  parallel_for(std::ssize(modes) / count, [&](Offset row) {
    const LocalIndex aggregate = aggregates.of[row / size];
    if (aggregate == CoarseNodes::none) return;
    const V* R = factors.data() + aggregate * square;
    T* q = modes.data() + row * count;
    for (int j = 0; j < count; ++j) {
      V left = q[j];
      for (int k = 0; k < j; ++k) left -= V(q[k]) * R[k * count + j];
      q[j] = R[j * count + j] == 0.0 ? T(0) : T(left / std::real(R[j * count + j]));
    }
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
      add_product<T>(sum.at(aggregate), {smoother.data(), size}, {Q.data() + Offset{column} * count, count},
                     size, size, count);
    }
    sum.flush(writer);
  }
}

}  // namespace

template <class T>
Joined<T> smoothed_modes(const Joined<T>& A, std::span<const T> diagonal, const CoarseNodes& aggregates,
                         double omega, NearNullSpace<T>& modes) {
  const int size = modes.block_size, count = modes.count;
  HostVector<T> Q = std::move(modes.values);
  Q.resize(Offset{A.halo->extent()} * count);
  A.halo->spread(Q, count);
  const HostVector<Wide<T>> factors = orthonormalize(Q, size, count, A.block.rows(), aggregates);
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

#define INSTANTIATE(T)                                                                                \
  template Joined<T> smoothed_modes(const Joined<T>&, std::span<const T>, const CoarseNodes&, double, \
                                    NearNullSpace<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
