#include "solve/multigrid/setup.hpp"

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "core/trace.hpp"
#include "solve/multigrid/dense_inverse.hpp"
#include "solve/precond/spectrum.hpp"
#include "sparse/algebra.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

using SmootherKind = MultigridOptions::Smoother;

template <class T>
struct RowSizes {
  HostVector<T> diagonal;
  HostVector<Real<T>> sums;  ///< Of the entries' absolute values.
  double gershgorin;         ///< The bound that they give on the spectral radius of D⁻¹A.
};

template <class T>
RowSizes<T> measure_rows(const Joined<T>& joined) {
  const Csr<T>& A = joined.block;
  RowSizes<T> sizes{HostVector<T>(A.rows()), HostVector<Real<T>>(A.rows()), 1};
  const std::vector<LocalIndex> cuts = split_rows_finely(A.offsets());
  std::vector<double> bounds(cuts.size(), 1);
  for_each_range(cuts, [&](int part, LocalIndex begin, LocalIndex end) {
    Real<T> bound = 1;
    for (LocalIndex row = begin; row < end; ++row) {
      Real<T> sum = 0;
      Offset at = A.begin(row);
      for (Offset k = at, stop = A.end(row); k < stop; ++k) {
        sum += std::abs(A.value(k));
        at += A.index(k) < row;
      }
      const T diagonal = at < A.end(row) && A.index(at) == row ? A.value(at) : T(0);
      sizes.diagonal[row] = diagonal;
      sizes.sums[row] = sum;
      if (diagonal != T(0)) bound = std::max(bound, sum / std::abs(diagonal));
    }
    bounds[part] = bound;
  });
  sizes.gershgorin = comm_of(joined.layout).max(*std::max_element(bounds.begin(), bounds.end()));
  return sizes;
}

/// One over the diagonal, or over the row's sum with the diagonal's sign; zero if there is none.
template <class W, class T>
HostVector<W> reciprocals(const RowSizes<T>& sizes, bool of_sums) {
  HostVector<W> inverse(sizes.diagonal.size());
  parallel_for(std::ssize(inverse), [&](Offset i) {
    const T diagonal = sizes.diagonal[i];
    const auto value = static_cast<W>(T(of_sums ? std::abs(diagonal) / sizes.sums[i] : 1) / diagonal);
    inverse[i] = is_finite(value) ? value : W(0);
  });
  return inverse;
}

/// A part of the problem that floats free ends as one node whose entries are only rounding.
/// Dividing by them would swamp the answer, so they become the zeros that they stand for.
template <class T>
void clear_floating_nodes(Projection<T>& next, HostVector<T> fine_diagonal, int block_size) {
  const Csr<T>&A = next.coarse.block, &R = next.restriction.block;
  fine_diagonal.resize(R.columns());
  next.restriction.halo->spread(fine_diagonal);
  HostVector<T> values;
  for (LocalIndex row = 0; row < A.rows(); ++row) {
    if (A.length(row) > block_size) continue;
    double before_cancelling = 0;
    for (Offset k = R.begin(row); k < R.end(row); ++k)
      before_cancelling += std::norm(R.value(k)) * std::abs(fine_diagonal[R.index(k)]);
    if (std::abs(A.at(row, row)) > std::pow(epsilon<T>, 0.7) * before_cancelling) continue;
    if (values.empty()) values.assign(A.values().begin(), A.values().end());
    std::fill_n(values.begin() + A.begin(row), A.length(row), T(0));
  }
  if (!values.empty()) next.coarse.block = Csr<T>(A.pattern(), std::move(values));
}

template <class W, class T>
class LevelBuilder {
 public:
  LevelBuilder(const System<T>& system, const MultigridOptions& options)
      : system_(system),
        options_(options),
        storage_(system.storage()),
        hermitian_(system.profile().hermitian()) {
    storage_.reorder = false;  // Coarse levels inherit the finest one's locality.
    if (options_.smoother == SmootherKind::automatic)
      options_.smoother = hermitian_ ? SmootherKind::chebyshev : SmootherKind::l1_jacobi;
  }

  std::vector<Level<W>> build(Coarsener<T>& coarsener) {
    std::vector<Level<W>> levels;
    Joined<T> A = join(system_.matrix(), coarsener.block_size());
    for (;;) {
      const trace::Span span(trace::Kind::phase, "build a multigrid level", "rows", A.layout.global());
      Level<W>& level = levels.emplace_back(A.layout);
      level.nonzeros = comm_of(A.layout).sum(A.block.nonzeros());
      if (A.layout.global() <= options_.coarse_rows && A.layout.starts()[1] == A.layout.global()) {
        level.inverse = fast(split<W>(Joined<T>{A.layout, dense_inverse(A.block), A.halo}));
        break;
      }
      RowSizes<T> sizes = measure_rows(A);
      level.A = levels.size() == 1 ? finest_matrix() : fast(split<W>(A));
      const double bound = add_smoother(level, A, sizes);
      if (std::ssize(levels) == options_.max_levels || level.nonzeros > 3 * levels.front().nonzeros) break;

      const int fine_block = coarsener.block_size();
      sizes.sums = HostVector<Real<T>>();
      Joined<T> P = coarsener.prolongation(A, sizes.diagonal, bound);
      const GlobalIndex coarse_rows = P.halo->layout().global();
      const bool stalled =
          coarse_rows > options_.coarse_rows && coarse_rows > 0.9 * static_cast<double>(A.layout.global());
      if (coarse_rows == 0 || stalled) break;
      level.transfer_nonzeros = comm_of(A.layout).sum(P.block.nonzeros());
      const bool from_blocks = levels.size() == 1 && fine_block == 1 && has_few_ghosts();
      if (from_blocks) A.block = {};
      Projection<T> next = from_blocks ? project(system_.matrix(), P, coarsener.block_size())
                                       : project(A, P, fine_block, coarsener.block_size());
      clear_floating_nodes(next, std::move(sizes.diagonal), coarsener.block_size());
      // This is the peak of the set-up's memory, so each form is dropped as soon as the next is made.
      A.block = {};
      std::optional narrow_P = split<W>(Joined<T>(std::move(P)));
      std::optional narrow_R = split<W>(Joined<T>(std::move(next.restriction)));
      level.P = fast(*std::exchange(narrow_P, std::nullopt));
      level.R = fast(*std::exchange(narrow_R, std::nullopt));
      A = std::move(next.coarse);
    }
    return levels;
  }

  void refresh(Level<W>& finest) const {
    const Joined<T> A = join(system_.matrix());
    finest.A = finest_matrix();
    add_smoother(finest, A, measure_rows(A));
  }

 private:
  bool has_few_ghosts() const {
    const MatrixData<T>& A = data_of(system_.matrix());
    const Offset ghosts = comm_of(A.layout).sum(A.ghost.nonzeros());
    return ghosts > 0 && ghosts < A.nonzeros / 16;
  }

  std::unique_ptr<const FastMatrix<W>> fast(const Matrix<W>& A) const {
    return std::make_unique<const FastMatrix<W>>(A, storage_);
  }

  std::shared_ptr<const FastMatrix<W>> finest_matrix() const {
    if constexpr (std::is_same_v<W, T>) {
      return system_.fast();
    } else {
      const MatrixData<T>& A = data_of(system_.matrix());
      std::unique_ptr<Product<W>> owned = system_.fast()->owned().narrowed();
      if (!owned) owned = make_product(executor_of(A.layout), convert<W>(A.owned), storage_);
      return std::make_shared<const FastMatrix<W>>(std::move(owned), convert<W>(A.ghost), A.halo);
    }
  }

  /// Returns a bound on the spectral radius of D⁻¹A.
  double add_smoother(Level<W>& level, const Joined<T>& A, const RowSizes<T>& sizes) const {
    HostVector<W> inverse = reciprocals<W>(sizes, false);
    const double bound =
        hermitian_ ? tighten_bound<W>(sizes.gershgorin, *level.A, A.layout, inverse, 8) : sizes.gershgorin;
    const int sweeps = options_.sweeps > 0 ? options_.sweeps : 2;
    const Executor& executor = executor_of(A.layout);
    if (options_.smoother == SmootherKind::gauss_seidel) {
      level.smoother = make_gauss_seidel_smoother(split<W>(A), options_.sweeps > 0 ? sweeps : 1);
    } else if (options_.smoother == SmootherKind::chebyshev) {
      level.smoother =
          make_jacobi_smoother(upload(executor, std::move(inverse)), chebyshev_weights(sweeps, bound));
    } else {
      level.smoother = make_jacobi_smoother(upload(executor, reciprocals<W>(sizes, true)),
                                            std::vector<double>(sweeps, 1.5));
    }
    return bound;
  }

  const System<T>& system_;
  MultigridOptions options_;
  StorageOptions storage_;
  bool hermitian_;
};

}  // namespace

template <class W, class T>
std::vector<Level<W>> build_levels(const System<T>& system, Coarsener<T>& coarsener,
                                   const MultigridOptions& options) {
  return LevelBuilder<W, T>(system, options).build(coarsener);
}

template <class W, class T>
void refresh_finest(const System<T>& system, const MultigridOptions& options, Level<W>& finest) {
  LevelBuilder<W, T>(system, options).refresh(finest);
}

#define INSTANTIATE_IN(W, T)                                                                                \
  template std::vector<Level<W>> build_levels<W>(const System<T>&, Coarsener<T>&, const MultigridOptions&); \
  template void refresh_finest(const System<T>&, const MultigridOptions&, Level<W>&);
#define INSTANTIATE(T) INSTANTIATE_IN(T, T)
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
INSTANTIATE_IN(float, double)

}  // namespace linden
