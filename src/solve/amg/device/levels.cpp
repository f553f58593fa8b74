#include "solve/amg/device/levels.hpp"

#include "core/trace.hpp"
#include "solve/amg/coarsening/finest_modes.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/device/prolongators.hpp"
#include "solve/amg/registry.hpp"
#include "solve/amg/smoothers/jacobi.hpp"
#include "solve/relax/spectrum.hpp"
#include "sparse/spmv/gpu/formats.hpp"

namespace linden::device {
namespace {

/// A level of this size crosses the bus in the time of a few launches, and has too few rows to fill a device.
constexpr Offset most_entries_for_the_host = 16'000;

template <class T, class W>
class LevelMaker {
 public:
  LevelMaker(const LinearSystem<T>& system, const MultigridOptions& options)
      : system_(system),
        options_(options),
        properties_(properties_of(system)),
        executor_(executor_of(system.layout())),
        classical_(coarsening_name(options) == "classical") {
    if (classical_) return;
    const FinestModes<T> found = finest_modes(system, options);
    modes_ = {found.modes.block_size, found.modes.count, Array<T>(executor_, found.modes.values.size())};
    executor_.copy(modes_.values.data(), found.modes.values.data(), modes_.values.bytes(),
                   Direction::to_device);
    recovered_ = found.recovered;
  }

  Levels<T, W> build(const std::shared_ptr<const MatrixOperator<W>>& finest) {
    Levels<T, W> built;
    Csr<T> A = stored_matrix(system_).on_device();
    Layout layout = system_.layout();
    while (A.nonzeros() > most_entries_for_the_host && A.rows() > options_.coarse_rows) {
      const trace::Span span(trace::Kind::phase, "build a multigrid level", "rows", A.rows());
      const bool is_finest = built.levels.empty();
      Level<W>& level = built.levels.emplace_back(layout);
      level.nonzeros = A.nonzeros();
      level.A = is_finest ? finest : spmv(A, layout, layout);
      const RowNorms<T> norms(A);
      const double bound = add_smoother(level, norms);
      if (std::ssize(built.levels) == options_.max_levels ||
          has_filled_in(A.nonzeros(), properties_.nonzeros))
        return finished(std::move(built));
      const Csr<T> P = prolongator(A, norms, bound, is_finest);
      if (stalls(A.rows(), P.columns, options_)) return finished(std::move(built));
      const Csr<T> R = transpose(P);
      A = spgemm(R, spgemm(A, P));  // The peak of memory, so P and R get their formats only after it.
      A = without_floating_rows(A, R, norms);
      const Layout coarse = layout.resized(P.columns);
      level.P = spmv(P, layout, coarse);
      level.R = spmv(R, coarse, layout);
      level.transfer_nonzeros = P.nonzeros();
      layout = coarse;
    }
    built.rest = on_host(A, layout);
    return finished(std::move(built));
  }

 private:
  std::unique_ptr<const MatrixOperator<W>> spmv(const Csr<T>& A, const Layout& range,
                                                const Layout& domain) const {
    const Csr<W> narrow = [&]() -> Csr<W> {
      if constexpr (std::is_same_v<T, W>) {
        return A;
      } else {
        return {executor_, {A.offsets, A.indices, gpu::to_low_precision(executor_, A.values)}, A.columns};
      }
    }();
    return std::make_unique<const MatrixOperator<W>>(gpu::choose_format(narrow, storage_of(system_)), range,
                                                     domain);
  }

  /// Returns a bound on the spectral radius of D⁻¹A.
  double add_smoother(Level<W>& level, const RowNorms<T>& norms) const {
    const Layout& layout = level.b.layout();
    const auto invert = [&](const T* l1) {
      Array<W> inverse(executor_, layout.owned());
      executor_.map(layout.owned(), kernels::InvertRows<T, W>{norms.diagonal.data(), l1, inverse.data()});
      return inverse;
    };
    const Array<W> inverse = invert(nullptr);
    double bound = norms.gershgorin;
    if (properties_.hermitian()) {
      Vector<W> start(layout);
      executor_.map(layout.owned(), kernels::ScaledNoise<W>{inverse.data(), start.data()});
      bound = tighten_bound<W>(bound, *level.A, inverse, std::move(start), lanczos_steps_for_a_level);
    }
    const int sweeps = sweeps_on_level(options_, level.nonzeros, properties_.nonzeros);
    level.smoother = smoother_kind(options_.smoother.text(), properties_.hermitian()).name == "chebyshev"
                         ? make_chebyshev_smoother<W>(inverse, sweeps, bound)
                         : make_l1_jacobi_smoother<W>(invert(norms.l1.data()), sweeps);
    return bound;
  }

  Csr<T> prolongator(const Csr<T>& A, const RowNorms<T>& norms, double bound, bool finest) {
    if (!classical_ && modes_.count == 0 && coarsening_name(options_) == "auto") {
      // Only the finest matrix is on the host. The cells widen fastest if the mesh is a plane.
      const double wider = std::sqrt(static_cast<double>(properties_.rows) / A.rows());
      classical_ = defeats_aggregation(data_of(system_.matrix()).owned, properties_.hermitian(),
                                       properties_.positive_couplings, finest, wider);
    }
    if (classical_) return classical_prolongator(A, norms, strength_threshold(options_));
    aggregated_ = true;
    const double threshold =
        aggregation_threshold(options_, modes_.count > 0, properties_.positive_couplings, finest);
    return aggregation_prolongator(A, norms, threshold, prolongator_step(bound, modes_.count == 0), modes_);
  }

  Csr<T> without_floating_rows(const Csr<T>& coarse, const Csr<T>& R, const RowNorms<T>& fine) const {
    const Array<T> values(executor_, coarse.nonzeros());
    executor_.map(coarse.rows(),
                  kernels::ClearFloatingRows<T>{coarse.view(), R.view(), fine.diagonal.data(),
                                                modes_.block_size, floating_share<T>(), values.data()});
    return coarse.with(values);
  }

  LinearSystem<T> on_host(const Csr<T>& A, const Layout& layout) const {
    SystemData<T> data{.layout = layout, .storage = storage_of(system_), .nodes = {modes_.block_size}};
    data.A = data.store(make_matrix(layout, to_host(A), empty_block<T>(A.rows()), empty_halo(layout)));
    if (modes_.count > 0)
      data.near_null_space = {modes_.count, download(executor_, modes_.values.data(), modes_.values.size())};
    return make_system(std::move(data));
  }

  Levels<T, W> finished(Levels<T, W> built) const {
    built.classical = classical_;
    built.coarsening = std::string(recovered_ ? "rigid-body modes from the entries, " : "") +
                       "on the device, " +
                       (!classical_   ? "aggregation"
                        : aggregated_ ? "aggregation, then classical"
                                      : "classical");
    return built;
  }

  const LinearSystem<T>& system_;
  const MultigridOptions& options_;
  const MatrixProperties& properties_;
  Executor executor_;
  Modes<T> modes_;
  bool classical_, aggregated_ = false, recovered_ = false;
};

}  // namespace

template <class T>
bool sets_multigrid_up(const LinearSystem<T>& system, const MultigridOptions& options) {
  if (is_complex<T> || !stored_matrix(system).is_converted_on_device()) return false;
  if (options.nests_smoother() || options.nests_coarse_solver()) return false;
  // One thread merges all the rows that a row names, in a time that grows as the square of its length.
  constexpr Offset longest_row = 1024;
  const MatrixProperties& properties = properties_of(system);
  return properties.nonzeros > most_entries_for_the_host && properties.rows > options.coarse_rows &&
         properties.longest_row <= longest_row && !properties.network &&
         options.smoother.text() != "gauss_seidel" && coarsening_name(options) != "pairwise";
}

template <class T, class W>
Levels<T, W> build_levels(const LinearSystem<T>& system, const MultigridOptions& options,
                          const std::shared_ptr<const MatrixOperator<W>>& finest) {
  return LevelMaker<T, W>(system, options).build(finest);
}

#define INSTANTIATE(T) template bool sets_multigrid_up(const LinearSystem<T>&, const MultigridOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
#define INSTANTIATE_LEVELS(T, W)                                                      \
  template Levels<T, W> build_levels(const LinearSystem<T>&, const MultigridOptions&, \
                                     const std::shared_ptr<const MatrixOperator<W>>&);
INSTANTIATE_LEVELS(double, double)
INSTANTIATE_LEVELS(double, float)
INSTANTIATE_LEVELS(float, float)

}  // namespace linden::device
