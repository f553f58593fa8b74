#include <limits>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/amg/setup.hpp"
#include "solve/config/registry.hpp"
#include "solve/interface/log.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

using Options = MultigridOptions;

/// The least and the largest ratio of a row's diagonal to what it was.
template <class T>
std::pair<double, double> growth_range(const HostVector<T>& before, const HostVector<T>& now,
                                       const Communicator& comm) {
  const int parts = parts_for(std::ssize(now));
  std::vector<double> lows(parts), highs(parts);
  for_each_part(parts, [&](int part) {
    double least = std::numeric_limits<double>::infinity(), most = 0;
    for (std::size_t i = now.size() * part / parts; i < now.size() * (part + 1) / parts; ++i) {
      if (now[i] == T(0) && before[i] == T(0)) continue;
      const double ratio = std::real(now[i] / before[i]);
      least = std::min(least, ratio);
      most = std::max(most, ratio);
    }
    lows[part] = least;
    highs[part] = most;
  });
  return {comm.min(std::ranges::min(lows)), comm.max(std::ranges::max(highs))};
}

/// One cycle of algebraic multigrid (AMG).
template <class T>
class Multigrid final : public Preconditioner<T> {
 public:
  explicit Multigrid(const Options& options) : options_(options) {
    traits_.linear = options.cycle != Options::Cycle::k;
    traits_.block_size = options.block_size;
    if (options.nests_smoother()) traits_ = traits_ & make_component<T>(options.smoother)->traits();
    if (options.nests_coarse_solver()) traits_ = traits_ & make_component<T>(options.coarse_solver)->traits();
  }

  Traits traits() const override {
    if (!full_ && !single_) return traits_;
    return with_setup([&](const auto& setup) {
      Traits all = traits_;
      all.linear = setup.hierarchy->cycle_kind() != Options::Cycle::k;
      all.stale = stale_;
      if (setup.nested.front()) all = all & setup.nested.front()->traits();
      for (const Traits& coarse : setup.coarse_traits) all = all & coarse;
      return all;
    });
  }

  std::string summary() const override {
    if (!full_ && !single_) return "";
    return with_setup([&]<class W>(const MultigridSetup<T, W>& setup) {
      const Hierarchy<W>& hierarchy = *setup.hierarchy;
      const std::size_t levels = hierarchy.sizes().size();
      const Json names = write_options(Options{.cycle = hierarchy.cycle_kind()});
      return fmt::format("{} coarsening, {} level{} with {:.2f} times the matrix's entries, {}-cycle{}{}{}",
                         setup.coarsening, levels, levels == 1 ? "" : "s", hierarchy.operator_complexity(),
                         names.at("cycle").text(), std::is_same_v<W, float> ? " in single precision" : "",
                         nested_summary(), stale_ ? ", coarse levels kept from earlier values" : "");
    });
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    with_setup([&](auto& setup) {
      const auto solve = [&](const Vector<T>& b, Vector<T>& x) { scale(1, cycle(*setup.hierarchy, b), x); };
      // A K-cycle's coefficients differ from column to column.
      setup.hierarchy->cycle_kind() == Options::Cycle::k ? for_each_column(r, z, solve) : solve(r, z);
    });
  }

  void apply_dot(const Vector<T>& r, Vector<T>& z, Reduction<T>& rz) const override {
    if constexpr (has_low_precision) {
      if (single_) {
        const Vector<LowPrecision<T>>& x = cycle(*single_->hierarchy, r);
        return rz.compute(kernels::WidenDot{.x = x.data(), .r = r.data(), .y = z.data()});
      }
    }
    Preconditioner<T>::apply_dot(r, z, rz);
  }

 private:
  static constexpr bool has_low_precision = !std::is_same_v<T, LowPrecision<T>>;

  void build(const LinearSystem<T>& system, Reuse reuse) override {
    const MatrixProperties& properties = properties_of(system);
    if (properties.zero_diagonals > properties.empty_rows) {
      fail<Breakdown>("multigrid needs a diagonal, and {} rows have none",
                      properties.zero_diagonals - properties.empty_rows);
    }
    stale_ = reuse == Reuse::pattern && with_setup([&](auto& setup) { return try_refresh(setup, system); });
    if (stale_) return;
    full_.reset();
    single_.reset();
    diagonal_ = HostVector<T>();
    const bool keep_all_ranks =
        traits_.external;  // A caller's component may count on the whole communicator.
    if (runs_in_single_precision(properties)) {
      single_.emplace(system, options_, keep_all_ranks);
    } else {
      full_.emplace(system, options_, keep_all_ranks);
    }
    hermitian_ = properties.hermitian();
    diagonal_ = diagonal(data_of(system.matrix()).owned);  // Only now, after the peak of memory.
    with_setup([](const auto& setup) { SolveLog::note_hierarchy(setup.hierarchy->sizes()); });
  }

  std::string nested_summary() const {
    std::string text;
    if (options_.nests_smoother()) text += ", smoother " + type_of(options_.smoother);
    if (options_.nests_coarse_solver()) text += ", coarse solver " + type_of(options_.coarse_solver);
    return text;
  }

  // A nested smoother runs in T, and converting at every step would cost what single precision gains.
  bool runs_in_single_precision(const MatrixProperties& properties) const {
    if (options_.precision != Options::Precision::automatic)
      return options_.precision == Options::Precision::single;
    return suits_single_precision(properties) && !options_.nests_smoother();
  }

  // Most of a set-up goes into the coarse levels. They still make a good preconditioner if all rows have
  // grown by about one factor, and the cycle stays symmetric and definite in any case.
  template <class W>
  bool try_refresh(MultigridSetup<T, W>& setup, const LinearSystem<T>& system) const {
    constexpr double widest_spread = 16;
    const MatrixProperties& properties = properties_of(system);
    if (setup.hierarchy->finest().coarse_solver || properties.hermitian() != hermitian_) return false;
    if (!std::is_same_v<T, W> && !suits_single_precision(properties)) return false;
    const auto [least, most] =
        growth_range(diagonal_, diagonal(data_of(system.matrix()).owned), comm_of(system.layout()));
    if (!(least > 0 && most <= widest_spread * least)) return false;
    setup.refresh_finest(system, options_);
    setup.hierarchy->set_growth(std::sqrt(least * most));
    return true;
  }

  template <class Visit>
  auto with_setup(const Visit& visit) const {
    return single_ ? visit(*single_) : visit(full_.value());
  }

  template <class W>
  static const Vector<W>& cycle(Hierarchy<W>& hierarchy, const Vector<T>& r) {
    hierarchy.set_columns(r.columns());
    scale(1, r, hierarchy.finest().b);
    hierarchy.cycle();
    return hierarchy.finest().x;
  }

  Options options_;
  Traits traits_ = built_in_traits(true);  ///< What is known before a set-up.
  // A set-up fills one of these two.
  mutable std::optional<MultigridSetup<T, T>> full_;
  mutable std::optional<MultigridSetup<T, LowPrecision<T>>> single_;
  HostVector<T> diagonal_;  ///< Of the matrix that the coarse levels were built from.
  bool hermitian_ = false, stale_ = false;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind multigrid = PreconditionerKind::of<Multigrid, Options>(
    "multigrid", "Algebraic multigrid, for diffusion, convection and elasticity");
}

}  // namespace linden
