#include "sparse/local_product.hpp"

#include "sparse/block_row_sum.hpp"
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

template <class T>
void write_triple_rows(const Csr<T>& R, const Csr<T>& A, const Csr<T>& P, LocalIndex begin, LocalIndex end,
                       RowWriter<T>& writer) {
  RowSum<T> RA(A.columns()), RAP(P.columns());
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
  BlockRowSum<T, Coarse, Fine> RA(A.columns() / fine, coarse, fine);
  BlockRowSum<T, Coarse, Coarse> RAP(P.columns() / coarse, coarse, coarse);
  for (LocalIndex row = begin; row < end; row += coarse) {
    for (Offset k = R.begin(row); k < R.end(row); k += fine)
      RA.add_row({R.values().data() + k, R.length(row)}, A, R.index(k), fine);
    for (LocalIndex k = 0; k < RA.size(); ++k) RAP.add_row(RA.block(k), P, RA.column(k) * fine, fine);
    RA.clear();
    RAP.flush(writer);
  }
}

}  // namespace

template <class T>
Csr<T> multiply(const Csr<T>& A, const Csr<T>& B) {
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
  return build_rows<T>(
      product_cuts(R, coarse), P.columns(), [&](LocalIndex begin, LocalIndex end, RowWriter<T>& writer) {
        if (fine == 1 && coarse == 1) return write_triple_rows(R, A, P, begin, end, writer);
        with_block_sizes<T>(fine, coarse,
                            [&](auto f, auto c) { write_triple_rows(R, A, P, f, c, begin, end, writer); });
      });
}

#define INSTANTIATE(T)                                    \
  template Csr<T> multiply(const Csr<T>&, const Csr<T>&); \
  template Csr<T> triple_product(const Csr<T>&, const Csr<T>&, const Csr<T>&, int, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
