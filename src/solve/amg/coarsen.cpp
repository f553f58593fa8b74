#include "solve/amg/coarsen.hpp"

#include "comm/where.hpp"
#include "core/trace.hpp"
#include "solve/amg/coarsening/rules.hpp"

namespace linden {

template <class T>
GhostedCsr<T> coarsen(const Matrix<T>& finest, Coarsening<T>& coarsening, const MultigridOptions& options,
                      LevelBuilder<T>& builder) {
  GhostedCsr<T> A = to_ghosted(finest, coarsening.block_size());
  Offset finest_nonzeros = 0;
  for (int levels = 1;; ++levels) {
    const trace::Span span(trace::Kind::phase, "build a multigrid level", "rows", A.layout.global());
    const Offset nonzeros = comm_of(A.layout).sum(A.block.nonzeros());
    if (levels == 1) finest_nonzeros = nonzeros;
    if (builder.add_level(A, nonzeros)) return A;
    LevelScaling<T> scaling = builder.add_smoother(A);
    if (levels == options.max_levels || has_filled_in(nonzeros, finest_nonzeros)) return A;
    GhostedCsr<T> P = coarsening.prolongator(A, scaling);
    if (stalls(A.layout.global(), P.halo->layout().global(), options)) return A;
    A = builder.step_down(std::move(A), std::move(P), std::move(scaling.diagonal));
  }
}

#define INSTANTIATE(T) \
  template GhostedCsr<T> coarsen(const Matrix<T>&, Coarsening<T>&, const MultigridOptions&, LevelBuilder<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
