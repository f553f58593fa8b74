#include "solve/amg/device/levels.hpp"

#include "core/trace.hpp"
#include "exec/gpu/device_backend.hpp"
#include "solve/amg/coarsening/finest_modes.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/device/prolongators.hpp"
#include "solve/amg/registry.hpp"
#include "solve/amg/smoothers/jacobi.hpp"
#include "solve/relax/spectrum.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden::device {
namespace {

/// A level with this many for each rank crosses the bus in the time of a few launches, and has too few rows
/// to fill a device.
constexpr Offset most_entries_for_the_host = 16'000;

/// No aggregate spans two ranks here, which does no harm while most of a rank's neighbours are its own.
bool suits_devices(const Halo& halo, Offset nonzeros, const MultigridOptions& options) {
  const Communicator& comm = comm_of(halo.layout());
  const GlobalIndex rows = halo.layout().global();
  const bool compact = 2 * comm.sum(GlobalIndex{halo.size()}) <= rows;
  // Only the host lets a rank with no rows leave the communicator.
  const bool on_all_ranks = comm.all(halo.layout().owned() > 0);
  return compact && on_all_ranks && nonzeros > most_entries_for_the_host * comm.size() &&
         rows > options.coarse_rows;
}

template <class T>
Ghosted<T> finest_matrix(const LinearSystem<T>& system) {
  const StoredMatrix<T>& A = stored_matrix(system);
  return to_ghosted(outline_of(A.matrix()), A.on_device(), A.ghost_on_device());
}

/// Returns a bound on the spectral radius of D⁻¹A.
template <class T, class W>
double add_smoother(Level<W>& level, const RowNorms<T>& norms, const MatrixProperties& finest,
                    const MultigridOptions& options) {
  const Layout& layout = level.b.layout();
  const auto invert = [&](const T* l1) {
    Array<W> inverse(executor_of(layout), layout.owned());
    map(layout, kernels::InvertRows<T, W>{norms.diagonal.data(), l1, inverse.data()});
    return inverse;
  };
  const Array<W> inverse = invert(nullptr);
  double bound = norms.gershgorin;
  if (finest.hermitian()) {
    Vector<W> start(layout);
    map(layout, kernels::ScaledNoise<W>{inverse.data(), layout.first(), start.data()});
    bound = tighten_bound<W>(bound, *level.A, inverse, std::move(start), lanczos_steps_for_a_level);
  }
  const int sweeps = sweeps_on_level(options, level.nonzeros, finest.nonzeros);
  level.smoother = smoother_kind(options.smoother.text(), finest.hermitian()).name == "chebyshev"
                       ? make_chebyshev_smoother<W>(inverse, sweeps, bound)
                       : make_l1_jacobi_smoother<W>(invert(norms.l1.data()), sweeps);
  return bound;
}

template <class T, class W>
class LevelMaker {
 public:
  LevelMaker(const LinearSystem<T>& system, const MultigridOptions& options, const Finest<T>* earlier)
      : system_(system),
        options_(options),
        properties_(properties_of(system)),
        executor_(executor_of(system.layout())),
        comm_(comm_of(system.layout())),
        classical_(coarsening_name(options) == "classical") {
    Finest<T>& finest = built_.finest;
    if (earlier) {
      finest = *earlier;
    } else if (!classical_) {
      FinestModes<T> found = finest_modes(system, options);
      finest = {.block_size = found.modes.block_size,
                .mode_count = found.modes.count,
                .modes = upload(executor_, std::move(found.modes.values)),
                .recovered = found.recovered};
    }
    modes_ = {finest.block_size, finest.mode_count, Array<T>(executor_, finest.modes.size())};
    executor_.copy(modes_.values.data(), finest.modes.data(), finest.modes.bytes(), Direction::within);
  }

  Levels<T, W> build(const std::shared_ptr<const MatrixOperator<W>>& finest) && {
    Ghosted<T> A = finest_matrix(system_);
    for (Offset nonzeros = properties_.nonzeros; suits_devices(*A.halo, nonzeros, options_);
         nonzeros = comm_.sum(A.block.nonzeros())) {
      const trace::Span span(trace::Kind::phase, "build a multigrid level", "rows", A.layout.global());
      const bool is_finest = built_.levels.empty();
      Level<W>& level = built_.levels.emplace_back(A.layout);
      level.nonzeros = nonzeros;
      level.A = is_finest ? finest : to_operator<W>(A, storage_of(system_));
      const RowNorms<T> norms(A);
      if (is_finest) built_.finest.diagonal = norms.diagonal;
      const double bound = add_smoother(level, norms, properties_, options_);
      // Many modes on a thin stencil make the second level dense, but the next ones shrink.
      const bool dense = modes_.count == 0 && has_filled_in(nonzeros, properties_.nonzeros);
      if (std::ssize(built_.levels) == options_.max_levels || dense) return finished();
      const Ghosted<T> P = prolongator(A, norms, bound, is_finest);
      if (stalls(A.layout.global(), P.halo->layout().global(), options_)) return finished();
      A = step_down(level, A, P, norms);
    }
    built_.rest = on_host(A);
    return finished();
  }

 private:
  /// Each rank sums the Galerkin product over its own fine rows, and sends what belongs to other ranks'
  /// coarse rows.
  Ghosted<T> step_down(Level<W>& level, const Ghosted<T>& A, const Ghosted<T>& P,
                       const RowNorms<T>& norms) const {
    const Csr<T> transposed = transpose(P.block);
    Ghosted<T> coarse = [&] {  // The peak of memory, so P and R get their formats only after it.
      const Ghosted<T> rows = with_ghost_rows(P, *A.halo);
      return sum_to_owners(spgemm(transposed, spgemm(A.block, rows.block)), *P.halo, rows.halo);
    }();
    const Ghosted<T> R = sum_to_owners(transposed, *P.halo, empty_halo(A.layout));
    coarse.block = without_floating_rows(coarse.block, R, norms);
    level.P = to_operator<W>(P, storage_of(system_));
    level.R = to_operator<W>(R, storage_of(system_));
    level.transfer_nonzeros = comm_.sum(P.block.nonzeros());
    return coarse;
  }

  bool defeats_aggregation(const Ghosted<T>& A, const RowNorms<T>& norms, bool finest) const {
    const LocalIndex rows = A.block.rows(), samples = std::min(rows, 400);
    const AggregationLimits most(static_cast<double>(A.block.nonzeros()) / std::max(rows, 1),
                                 properties_.hermitian(), properties_.positive_couplings, finest);
    const auto [skewed, contrasting] =
        reduce(executor_, samples,
               kernels::CountUnevenRows<T>{A.block.view(), norms.diagonal.data(), rows, samples,
                                           most.skewness, most.contrast})
            .values;
    const double uneven = std::max(most.skewness < AggregationLimits::none ? skewed : 0,
                                   most.contrast < AggregationLimits::none ? contrasting : 0);
    return comm_.any(10 * uneven > samples);
  }

  Ghosted<T> prolongator(const Ghosted<T>& A, const RowNorms<T>& norms, double bound, bool finest) {
    if (!classical_ && modes_.count == 0 && coarsening_name(options_) == "auto")
      classical_ = defeats_aggregation(A, norms, finest);
    if (classical_)
      return classical_prolongator(A, norms, strength_threshold(options_), options_.coarse_rows);
    aggregated_ = true;
    const double threshold =
        aggregation_threshold(options_, modes_.count > 0, properties_.positive_couplings, finest);
    return aggregation_prolongator(A, norms, threshold, prolongator_step(bound, modes_.count == 0), modes_,
                                   options_.coarse_rows);
  }

  Csr<T> without_floating_rows(const Csr<T>& coarse, const Ghosted<T>& R, const RowNorms<T>& fine) const {
    const Array<T> diagonal(executor_, R.halo->extent()), values(executor_, coarse.nonzeros());
    executor_.copy(diagonal.data(), fine.diagonal.data(), R.halo->layout().owned() * sizeof(T),
                   Direction::within);
    scatter_forward(*R.halo, diagonal.data());
    executor_.map(coarse.rows(),
                  kernels::ClearFloatingRows<T>{coarse.view(), R.block.view(), diagonal.data(),
                                                modes_.block_size, floating_share<T>(), values.data()});
    return coarse.with(values);
  }

  LinearSystem<T> on_host(const Ghosted<T>& A) const {
    SystemData<T> data{.layout = A.layout, .storage = storage_of(system_), .nodes = {modes_.block_size}};
    data.A = data.store(to_matrix<T>(GhostedCsr<T>{A.layout, to_host(A.block), A.halo}));
    if (modes_.count > 0)
      data.near_null_space = {modes_.count, download(executor_, modes_.values.data(), modes_.values.size())};
    return make_system(std::move(data));
  }

  Levels<T, W> finished() {
    built_.classical = classical_;
    built_.coarsening = std::string(built_.finest.recovered ? "rigid-body modes from the entries, " : "") +
                        "on the device, " +
                        (!classical_   ? "aggregation"
                         : aggregated_ ? "aggregation, then classical"
                                       : "classical");
    return std::move(built_);
  }

  const LinearSystem<T>& system_;
  const MultigridOptions& options_;
  const MatrixProperties& properties_;
  Executor executor_;
  const Communicator& comm_;
  Levels<T, W> built_;
  Modes<T> modes_;
  bool classical_, aggregated_ = false;
};

}  // namespace

template <class T>
bool sets_multigrid_up(const LinearSystem<T>& system, const MultigridOptions& options) {
  const Communicator& comm = comm_of(system.layout());
  const StoredMatrix<T>& A = stored_matrix(system);
  if (is_complex<T> || options.nests_smoother() || options.nests_coarse_solver() ||
      options.smoother.text() == "gauss_seidel" || coarsening_name(options) == "pairwise" ||
      !comm.all(A.is_converted_on_device()))
    return false;
  // One lane group merges a row of a product, entry by entry, so a hub's row would hold the device up.
  constexpr Offset longest_row = 1024;
  const MatrixProperties& properties = A.properties();
  if (properties.longest_row > longest_row || properties.network ||
      !suits_devices(*outline_of(A.matrix()).halo, properties.nonzeros, options))
    return false;
  if (comm.size() == 1) return true;
  // One of several ranks cannot turn back alone once it has run out of memory. The products with P grow with
  // the modes, of which a system with nodes may turn out to have six.
  constexpr std::size_t copies_at_the_peak = 10, entries_for_each_mode = 30;
  const auto& given = near_null_space_of(system);
  const std::size_t modes = std::max(given.count, given.block_size > 1 ? 6 : 0);
  const std::size_t for_modes =
      modes * entries_for_each_mode * (sizeof(T) + sizeof(LocalIndex)) * system.layout().owned();
  return comm.all(gpu::device_of(executor_of(system.layout()).backend()).available_bytes() >
                  copies_at_the_peak * A.on_device().bytes() + for_modes);
}

template <class T, class W>
Levels<T, W> build_levels(const LinearSystem<T>& system, const MultigridOptions& options,
                          const std::shared_ptr<const MatrixOperator<W>>& finest, const Finest<T>* earlier) {
  return LevelMaker<T, W>(system, options, earlier).build(finest);
}

template <class T, class W>
void refresh_smoother(const LinearSystem<T>& system, const MultigridOptions& options, Level<W>& finest) {
  add_smoother(finest, RowNorms<T>(finest_matrix(system)), properties_of(system), options);
}

template <class T>
std::pair<double, double> growth_since(const Finest<T>& earlier, const LinearSystem<T>& system) {
  const Csr<T>& A = stored_matrix(system).on_device();
  auto most = reduce(A.executor, A.rows(), kernels::DiagonalGrowth<T>{A.view(), earlier.diagonal.data()});
  comm_of(system.layout()).template all_reduce<double>(most.values, Combine::max);
  return {1 / most.values[1], most.values[0]};
}

#define INSTANTIATE(T) template bool sets_multigrid_up(const LinearSystem<T>&, const MultigridOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
#define INSTANTIATE_LEVELS(T, W)                                                                         \
  template Levels<T, W> build_levels(const LinearSystem<T>&, const MultigridOptions&,                    \
                                     const std::shared_ptr<const MatrixOperator<W>>&, const Finest<T>*); \
  template void refresh_smoother(const LinearSystem<T>&, const MultigridOptions&, Level<W>&);
INSTANTIATE_LEVELS(double, double)
INSTANTIATE_LEVELS(double, float)
INSTANTIATE_LEVELS(float, float)
template std::pair<double, double> growth_since(const Finest<double>&, const LinearSystem<double>&);
template std::pair<double, double> growth_since(const Finest<float>&, const LinearSystem<float>&);

}  // namespace linden::device
