#include "sparse/matrix_operator.hpp"

#include "comm/where.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

using kernels::Update;

template <class T>
MatrixOperator<T>::MatrixOperator(const Matrix<T>& A, const StorageOptions& options)
    : MatrixOperator(make_spmv_format(executor_of(A.layout()), data_of(A).owned, options), data_of(A).ghost,
                     data_of(A).halo) {
  range_ = A.layout();
}

template <class T>
MatrixOperator<T>::MatrixOperator(std::unique_ptr<SpmvFormat<T>> owned, const Csr<T>& ghost,
                                  std::shared_ptr<const Halo> halo)
    : domain_(halo->layout()),
      range_(domain_),
      executor_(executor_of(halo->layout())),
      owned_(std::move(owned)),
      exchange_(std::move(halo)) {
  if (ghost.nonzeros() == 0) return;
  std::vector<LocalIndex> rows;
  for (LocalIndex row = 0; row < ghost.rows(); ++row) {
    if (ghost.length(row) > 0) rows.push_back(row);
  }
  ghost_ = CsrArrays<T>(executor_, permute(ghost, rows, {}));
  ghost_rows_ = upload(executor_, std::move(rows));
  owned_dot_ = Array<Accumulator<T>>(executor_, 1);
}

template <class T>
MatrixOperator<T>::MatrixOperator(std::unique_ptr<SpmvFormat<T>> owned, Layout range, const Layout& domain)
    : MatrixOperator(std::move(owned), Csr<T>(), empty_halo(domain)) {
  range_ = std::move(range);
}

template <class T>
bool MatrixOperator<T>::refresh(const Matrix<T>& A) {
  const Csr<T>& ghost = data_of(A).ghost;
  // Leaving out the empty rows moved no value.
  if (ghost.nonzeros() > 0) ghost_.values = share(executor_, ghost.values(), ghost.values_owner());
  return owned_->refresh(data_of(A).owned);
}

template <class T>
void MatrixOperator<T>::add_ghosts(const kernels::Operands<T>& v) const {
  executor_.map(static_cast<LocalIndex>(ghost_rows_.size()),
                kernels::GhostSpmv<T>{
                    .A = ghost_.view(), .rows = ghost_rows_.data(), .ghosts = exchange_.finish(), .v = v});
}

template <class T>
void MatrixOperator<T>::apply(const kernels::Operands<T>& v) const {
  exchange_.begin(v.x);
  owned_->apply(v);
  add_ghosts(v);
  for (int j = 1; j < v.columns; ++j) {
    exchange_.begin(v.column(j).x);
    add_ghosts(v.column(j));
  }
}

template <class T>
void MatrixOperator<T>::apply(const Vector<T>& x, Vector<T>& y) const {
  apply(
      {.x = x.data(), .y = y.data(), .columns = x.columns(), .x_stride = x.stride(), .y_stride = y.stride()});
}

template <class T>
void MatrixOperator<T>::apply_dot(const Vector<T>& x, Vector<T>& y, Reduction<T>& xy) const {
  const kernels::Operands<T> v{.x = x.data(), .y = y.data()};
  const bool has_ghosts = !ghost_rows_.empty();
  exchange_.begin(v.x);
  if (!owned_->apply_dot(v, has_ghosts ? owned_dot_.data() : xy.slot(0),
                         has_ghosts ? nullptr : xy.mirror_slot(0))) {
    owned_->apply(v);
    add_ghosts(v);
    return dot(x, y, xy);
  }
  const T* ghosts = exchange_.finish();
  if (has_ghosts) {
    executor_.reduce(
        static_cast<LocalIndex>(ghost_rows_.size()),
        kernels::GhostSpmvDot<T>{ghost_.view(), ghost_rows_.data(), ghosts, v.x, v.y, owned_dot_.data()},
        xy.slot(0), xy.mirror_slot(0));
  }
  xy.finish(1);
}

template <class T>
void MatrixOperator<T>::residual(const Vector<T>& b, const Vector<T>& x, Vector<T>& r) const {
  apply({.x = x.data(),
         .y = r.data(),
         .update = Update::residual,
         .b = b.data(),
         .columns = x.columns(),
         .x_stride = x.stride(),
         .y_stride = r.stride(),
         .b_stride = b.stride()});
}

template <class T>
void MatrixOperator<T>::apply_add(const Vector<T>& x, Vector<T>& y) const {
  apply({.x = x.data(),
         .y = y.data(),
         .update = Update::add,
         .columns = x.columns(),
         .x_stride = x.stride(),
         .y_stride = y.stride()});
}

#define INSTANTIATE(T) template class MatrixOperator<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
