#include "comm/where.hpp"
#include "core/fail.hpp"
#include "solve/log.hpp"
#include "solve/multigrid/setup.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

using Options = MultigridOptions;

/// The least and the largest ratio of a row's diagonal to what it was.
template <class T>
std::pair<double, double> growth_range(const HostVector<T>& before, const HostVector<T>& now,
                                       const Communicator& comm) {
  double least = std::numeric_limits<double>::infinity(), most = 0;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (now[i] == T(0) && before[i] == T(0)) continue;
    const double ratio = std::real(now[i] / before[i]);
    least = std::min(least, ratio), most = std::max(most, ratio);
  }
  return {comm.min(least), comm.max(most)};
}

/// One cycle of algebraic multigrid, in precision W.
template <class T, class W>
class CycleIn final : public Preconditioner<T> {
 public:
  CycleIn(const System<T>& system, Options options) : hermitian_(system.profile().hermitian()) {
    Coarsener<T> coarsener(system, options);
    if (options.cycle == Options::Cycle::automatic) {
      options.cycle =
          options.coarsening == Options::Coarsening::pairwise ? Options::Cycle::k : Options::Cycle::v;
    }
    hierarchy_.emplace(build_levels<W>(system, coarsener, options), options.cycle,
                       system.profile().hermitian());
    diagonal_ = diagonal(data_of(system.matrix()).owned);  // Only now, after the peak of memory.
    options_ = options;
    coarsening_ = coarsener.summary();
    std::vector<SolveLog::LevelSize> sizes;
    for (const Level<W>& level : hierarchy_->levels())
      sizes.push_back({level.b.layout().global(), level.nonzeros});
    SolveLog::note_hierarchy(std::move(sizes));
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override { scale(1, cycle(r), z); }

  void apply_dot(const Vector<T>& r, Vector<T>& z, Totals<T>& rz) const override {
    if constexpr (std::is_same_v<T, W>) {
      Preconditioner<T>::apply_dot(r, z, rz);
    } else {
      rz.compute(kernels::WidenDot{.x = cycle(r).data(), .r = r.data(), .y = z.data()});
    }
  }

  // Most of a set-up goes into the coarse levels. They still serve, as a preconditioner, if the
  // rows have all grown by about one factor; the cycle stays symmetric and definite in any case.
  bool update(const System<T>& system) override {
    constexpr double widest_spread = 16;
    const Profile& profile = system.profile();
    const bool narrowed = !std::is_same_v<T, W>;
    if (hierarchy_->finest().inverse || profile.hermitian() != hermitian_ ||
        (narrowed && !suits_single_precision(profile)))
      return false;
    const auto [least, most] =
        growth_range(diagonal_, diagonal(data_of(system.matrix()).owned), comm_of(system.layout()));
    if (!(least > 0 && most <= widest_spread * least)) return false;
    refresh_finest(system, options_, hierarchy_->finest());
    hierarchy_->set_growth(std::sqrt(least * most));
    stale_ = true;
    return true;
  }

  bool varies() const override { return options_.cycle == Options::Cycle::k; }

  std::string summary() const override {
    const std::vector<Level<W>>& levels = hierarchy_->levels();
    Offset all = 0;
    for (const Level<W>& level : levels) all += level.nonzeros;
    const Json names = write_options(options_);
    return fmt::format("{} coarsening, {} level{} with {:.2f} times the matrix's entries, {}-cycle{}{}",
                       coarsening_, levels.size(), levels.size() == 1 ? "" : "s",
                       static_cast<double>(all) / std::max<double>(levels[0].nonzeros, 1),
                       names.at("cycle").text(), std::is_same_v<W, float> ? " in single precision" : "",
                       stale_ ? ", coarse levels kept from earlier values" : "");
  }

 private:
  const Vector<W>& cycle(const Vector<T>& r) const {
    scale(1, r, hierarchy_->finest().b);
    hierarchy_->cycle();
    return hierarchy_->finest().x;
  }

  HostVector<T> diagonal_;  ///< Of the matrix that the coarse levels stand for.
  bool hermitian_, stale_ = false;
  mutable std::optional<Hierarchy<W>> hierarchy_;
  Options options_;
  std::string coarsening_;
};

template <class T>
std::unique_ptr<Preconditioner<T>> make_multigrid(const System<T>& system, OptionReader& reader) {
  Options options;
  options.describe(reader);
  const Profile& profile = system.profile();
  if (profile.zero_diagonals > profile.empty_rows) {
    fail<Breakdown>("multigrid needs a diagonal, and {} rows have none",
                    profile.zero_diagonals - profile.empty_rows);
  }
  if (options.precision == Options::Precision::single ||
      (options.precision == Options::Precision::automatic && suits_single_precision(profile))) {
    return std::make_unique<CycleIn<T, Narrow<T>>>(system, options);
  }
  return std::make_unique<CycleIn<T, T>>(system, options);
}

}  // namespace

namespace kinds {
extern const PreconditionerKind multigrid{
    "multigrid",
    "Algebraic multigrid, for diffusion, convection and elasticity",
    [](OptionReader& reader) { Options().describe(reader); },
    {make_multigrid<double>, make_multigrid<float>, make_multigrid<std::complex<double>>}};
}  // namespace kinds

}  // namespace linden
