#include "solve/amg/coarsen.hpp"

#include "comm/where.hpp"
#include "core/trace.hpp"

namespace linden {
namespace {

/// A level with this many times the finest one's entries is the last.
constexpr Offset most_growth = 3;

/// Whether coarsening keeps nearly all rows, or none.
bool stalls(const Layout& fine, const Layout& coarse, const MultigridOptions& options) {
  constexpr double most_share = 0.9;
  const GlobalIndex rows = coarse.global();
  return rows == 0 || (rows > options.coarse_rows && rows > most_share * static_cast<double>(fine.global()));
}

}  // namespace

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
    if (levels == options.max_levels || nonzeros > most_growth * finest_nonzeros) return A;
    GhostedCsr<T> P = coarsening.prolongator(A, scaling);
    if (stalls(A.layout, P.halo->layout(), options)) return A;
    A = builder.step_down(std::move(A), std::move(P), std::move(scaling.diagonal));
  }
}

#define INSTANTIATE(T) \
  template GhostedCsr<T> coarsen(const Matrix<T>&, Coarsening<T>&, const MultigridOptions&, LevelBuilder<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
