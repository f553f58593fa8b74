#include "sparse/local_spgemm.hpp"

#include "sparse/block_row_sum.hpp"
#include "sparse/blocks.hpp"
#include "sparse/row_sum.hpp"

namespace linden {
namespace {

/// A product costs many operations for each entry of its first factor.
template <class T>
std::vector<LocalIndex> product_cuts(const Csr<T>& first, int block_height) {
  return split_rows(first.offsets(), fine_parts_for(8 * first.nonzeros()), block_height);
}

template <class T>
void add_row_times(const Csr<T>& A, LocalIndex row, const Csr<T>& B, RowSum<T>& sum) {
  sum.add_rows(A.indices().data() + A.begin(row), A.values().data() + A.begin(row), A.length(row), B);
}

/// `RA` is empty, before and after.
template <class T>
void write_triple_rows(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, RowSum<T>& RA, LocalIndex begin,
                       LocalIndex end, RowWriter<T>& writer) {
  RowSum<T> RAP(P.columns());
  for (LocalIndex row = begin; row < end; ++row) {
    add_row_times(R, row, A, RA);
    RA.combine();
    RAP.add_rows(RA.columns(), RA.values(), RA.size(), P);
    RA.clear();
    RAP.combine();
    RAP.flush(writer);
  }
}

template <class T, class Fine, class Coarse>
void write_triple_rows(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, Fine fine, Coarse coarse,
                       LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
  // R A is kept transposed, so that both products run along the longer side of their blocks.
  BlockRowSum<T, Fine, Coarse> RA(A.columns() / fine, fine, coarse);
  BlockRowSum<T, Coarse, Coarse> RAP(P.columns() / coarse, coarse, coarse);
  std::vector<T> transposed(fine * coarse);
  for (LocalIndex row = begin; row < end; row += coarse) {
    for (Offset k = R.begin(row); k < R.end(row); k += fine) {
      if (k + 2 * fine < R.end(row)) prefetch_block_row(A, R.index(k + 2 * fine), fine);
      const Strided<T> block{R.values().data() + k, R.length(row)};
      for (int i = 0; i < fine; ++i) {
        for (int j = 0; j < coarse; ++j) transposed[i * coarse + j] = block(j, i);
      }
      RA.add_transposed_row({transposed.data(), coarse}, A, R.index(k));
    }
    for (LocalIndex k = 0; k < RA.size(); ++k) {
      if (k + 4 < RA.size()) prefetch_block_row(P, RA.column(k + 4) * fine, fine);
      RAP.add_row(Transposed<T>{RA.block(k)}, P, RA.column(k) * fine, fine);
    }
    RA.clear();
    RAP.flush(writer);
  }
}

}  // namespace

template <class T>
Csr<T> spgemm(const Csr<T>& A, const Csr<T>& B) {
  return build_rows<T>(product_cuts(A, 1), B.columns(),
                       [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
                         RowSum<T> sum(B.columns());
                         for (LocalIndex row = begin; row < end; ++row) {
                           add_row_times(A, row, B, sum);
                           sum.combine();
                           sum.flush(writer);
                         }
                       });
}

template <class T>
Csr<T> triple_product(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, int fine, int coarse) {
  Spares<RowSum<T>> spares;  // Each has a table as long as A is wide.
  const auto write = [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
    if (fine > 1 || coarse > 1) {
      return with_block_sizes<T>(
          fine, coarse, [&](auto f, auto c) { write_triple_rows(R, A, P, f, c, begin, end, writer); });
    }
    std::shared_ptr<RowSum<T>> RA = spares.take();
    if (!RA) RA = std::make_shared<RowSum<T>>(A.columns());
    with_wide_simd([&] { write_triple_rows(R, A, P, *RA, begin, end, writer); });
    spares.put(std::move(RA));
  };
  return build_rows<T>(product_cuts(R, coarse), P.columns(), write);
}

#define INSTANTIATE(T)                                  \
  template Csr<T> spgemm(const Csr<T>&, const Csr<T>&); \
  template Csr<T> triple_product(const Csr<T>&, const Csr<T>&, const Csr<T>&, int, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
