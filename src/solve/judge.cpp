#include "solve/judge.hpp"

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "kernels/verdict.hpp"
#include "solve/matrix_free.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

/// A row this many times the typical one could hide the error in all the others.
constexpr double heavy_ratio = 1e5;

template <class T>
HostVector<double> row_weights(const MatrixData<T>& A, double typical) {
  HostVector<double> weights(A.owned.rows());
  for_each_row(A.owned.offsets(), [&](LocalIndex row) {
    double size = 0;
    for (const Csr<T>* block : {&A.owned, &A.ghost}) {
      for (Offset k = block->begin(row); k < block->end(row); ++k) size += std::abs(block->value(k));
    }
    weights[row] = size > heavy_ratio * typical ? typical / size : 1;
  });
  return weights;
}

}  // namespace

template <class T>
Judge<T>::Judge(const Matrix<T>& A, const Profile& profile)
    : layout_(A.layout()),
      owned_(executor_of(layout_), data_of(A).owned),
      exchange_(data_of(A).halo),
      heavy_(profile.largest_row > heavy_ratio * profile.typical_row),
      sums_(layout_, kernels::TrueResidual<T>::sums),
      largest_(executor_of(layout_), 1) {
  if (data_of(A).ghost.nonzeros() > 0) ghost_ = CsrArrays<T>(executor_of(layout_), data_of(A).ghost);
  if (heavy_) weights_ = upload(executor_of(layout_), row_weights(data_of(A), profile.typical_row));
}

template <class T>
Judge<T>::Judge(const Layout& layout, std::shared_ptr<const Operator<T>> A)
    : Judge(identity_matrix<T>(layout), Profile{}) {
  product_ = std::move(A);
  image_.emplace(layout);
}

template <class T>
double Judge<T>::largest_entry(const Vector<T>& x) {
  executor_of(layout_).reduce(layout_.owned(), kernels::LargestEntry<T>{x.data()}, largest_.data(), nullptr);
  const double mine = download(executor_of(layout_), largest_.data(), 1)[0];
  return comm_of(layout_).max(std::isnan(mine) ? std::numeric_limits<double>::infinity() : mine);
}

template <class T>
Measurement Judge<T>::measure(const Vector<T>& b, const Vector<T>* x, double unit, Vector<T>& r) {
  using Kernel = kernels::TrueResidual<T>;
  if (x && product_) {
    product_->apply(*x, *image_);
    x = &*image_;
  }
  if (x) exchange_.begin(x->data());
  Kernel kernel{.owned = owned_.view(),
                .ghost = ghost_.view(),
                .x = x ? x->data() : nullptr,
                .ghosts = x ? exchange_.finish() : nullptr,
                .b = b.data(),
                .weights = weights_.data(),
                .unit = unit,
                .rounding = 4 * epsilon<T>,
                .compensated = false,
                .r = r.data()};
  const auto run = [&]() -> Measurement {
    sums_.compute(kernel);
    const auto norm = [&](int sum) { return std::sqrt(sums_[sum]); };
    return {.plain = {norm(Kernel::residual), norm(Kernel::rhs), norm(Kernel::bound)},
            .weighted = {norm(Kernel::weighted_residual), norm(Kernel::weighted_rhs),
                         norm(Kernel::weighted_bound)},
            .stored = norm(Kernel::stored),
            .unit = unit};
  };
  const Measurement rounded = run();
  if (!(std::min(rounded.plain.backward_error(), rounded.weighted.backward_error()) < 4 * epsilon<double>))
    return rounded;
  // The sums' own rounding may be all that was measured: a huge x can absorb b and leave zero. The
  // larger answer counts, so that a caller's own check in double precision agrees too.
  kernel.compensated = true;
  Measurement exact = run();
  exact.plain.residual = std::max(exact.plain.residual, rounded.plain.residual);
  return exact;
}

#define INSTANTIATE(T) template class Judge<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
