// Races Linden's SpMV, and CG on top of them, against cuSPARSE on the 27-point stencil.
// Exit status: 0 if the answers agree and the targets are met, 1 if not, 2 for bad usage, 3 if the
// machine lacks something.

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "linden/context.hpp"
#include "peer.hpp"
#include "solve/config/registry.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/stencil.hpp"

namespace linden::race {
namespace {

constexpr double wanted_speedup = 1.2, wanted_share_of_copy = 0.85;
constexpr int cg_steps = 50;

struct Settings {
  std::string backend = "cuda", library;
  int side = 216;  // 10⁷ rows.
};

Settings parse(std::span<char*> words) {
  Settings settings;
  for (std::size_t k = 0; k < words.size(); k += 2) {
    const std::string_view flag = words[k], value = k + 1 < words.size() ? words[k + 1] : "";
    if (flag == "--library" && !value.empty()) {
      settings.library = value;
    } else if (flag == "--backend" && (value == "cuda" || value == "cpu")) {
      settings.backend = value;
    } else if (flag != "--side" || value.empty() ||
               std::from_chars(value.begin(), value.end(), settings.side).ptr != value.end()) {
      fail("usage: cusparse_race [--side N] [--library LIBCUSPARSE.so] [--backend cuda|cpu]");
    }
  }
  if (settings.backend == "cpu" && settings.library.empty())
    fail("--backend cpu is for testing the race, with a stand-in for cuSPARSE as --library");
  return settings;
}

/// The time of one call, in the best of several batches. It waits on the back end itself, since the
/// executor does not see what cuSPARSE launches.
template <class Work>
double seconds_for(const Executor& executor, int batch, const Work& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 6; ++round) {
    executor.backend().synchronize();
    const Timer timer;
    for (int k = 0; k < batch; ++k) work();
    executor.backend().synchronize();
    best = std::min(best, timer.seconds() / batch);
  }
  return best;
}

/// Bytes read and written in a second by the runtime's own copy.
double copy_bandwidth(const Executor& executor, LocalIndex count) {
  const Layout layout = layout_on(executor, Communicator(), count);
  Vector<double> from(layout, 1.0), to(layout, 0.0);
  return 2.0 * sizeof(double) * count / seconds_for(executor, 10, [&] { copy(from, to); });
}

struct Timing {
  double spmv_seconds, cg_step_seconds;
  bool right;
};

/// Times one SpMV after another on the same vectors, and checks each against the host's sums.
class Comparison {
 public:
  explicit Comparison(const Matrix<double>& A)
      : layout_(A.layout()), jacobi_(make_component("jacobi", LinearSystem<double>(A))) {
    const Csr<double>& rows = data_of(A).owned;
    const kernels::CsrView<double> view{rows.offsets().data(), rows.indices().data(), rows.values().data()};
    const std::vector<double> x = x_.to_host();
    std::vector<double> y(x.size());
    for (LocalIndex row = 0; row < rows.rows(); ++row) y[row] = view.row_times(row, x.data());
    b_ = Vector<double>(layout_, y);
  }

  Timing run(const std::string& name, const Operator<double>& A) {
    Vector<double> y(layout_, 0.0), r(layout_);
    const double spmv_seconds = seconds_for(executor_of(layout_), 20, [&] { A.apply(x_, y); });
    axpy(-1.0, b_, y);
    const double b_norm = norm(b_), error = norm(y) / b_norm;

    int steps = 0;
    const double cg_seconds = seconds_for(executor_of(layout_), 1, [&] {
      Monitor monitor({.iterations = cg_steps});
      monitor.begin(1, 1e-12, 1);
      scale(1 / b_norm, b_, r);
      fill(0.0, y);
      cg_->iterate(A, *jacobi_, r, y, monitor);
      steps = std::max(monitor.iterations(), 1);
    });
    const double residual = norm(r);
    if (first_residual_ < 0) first_residual_ = residual;
    const Timing timing{
        spmv_seconds, cg_seconds / steps,
        error <= 1e-14 && std::abs(residual - first_residual_) <= 1e-3 * first_residual_ + 1e-12};
    fmt::print("{:<28} {:>10.1f} {:>12.1f} {:>13.1e} {:>12.3e}{}\n", name, 1e6 * timing.spmv_seconds,
               1e6 * timing.cg_step_seconds, error, residual, timing.right ? "" : "  WRONG");
    all_right_ = all_right_ && timing.right;
    return timing;
  }

  bool all_right() const { return all_right_; }

 private:
  Layout layout_;
  std::unique_ptr<Preconditioner<double>> jacobi_;
  std::unique_ptr<Method<double>> cg_ = make_method<double>(layout_, "cg");
  Vector<double> x_ = noise_vector<double>(layout_), b_{layout_};
  double first_residual_ = -1;
  bool all_right_ = true;
};

bool report_target(const char* what, double value, double target) {
  fmt::print("{}: {:.3f} (target {}: {})\n", what, value, target, value >= target ? "met" : "missed");
  return value >= target;
}

int race(const Settings& settings) {
  const Context context({.backend = settings.backend});
  if (context.ranks() > 1) fail("the race is for one rank");
  const Matrix<double> A = make_stencil<double>(context, {.points = 27, .side = settings.side});
  const Executor& executor = executor_of(A.layout());
  Comparison comparison(A);
  const std::vector<NamedSpmv> peers = cusparse_spmvs(A.layout(), data_of(A).owned, settings.library);
  fmt::print("27-point stencil, {} rows, {} nonzeros, on {} ({})\n", A.rows(), A.nonzeros(), executor.name(),
             executor.info().detail);
  if (executor.is_host()) fmt::print("A rehearsal: what is called cuSPARSE below is {}.\n", settings.library);
  fmt::print("CG is Linden's, with Jacobi, around each product.\n\n{:<28} {:>10} {:>12} {:>13} {:>12}\n", "",
             "product/us", "CG step/us", "product error", "CG residual");

  Timing best{1e300, 1e300, true};
  for (const NamedSpmv& peer : peers) {
    const Timing timing = comparison.run(peer.name, *peer.product);
    best.spmv_seconds = std::min(best.spmv_seconds, timing.spmv_seconds);
    best.cg_step_seconds = std::min(best.cg_step_seconds, timing.cg_step_seconds);
  }
  const auto enter = [&](const StorageOptions& options) {
    const MatrixOperator<double> fast(A, options);
    return std::pair{comparison.run("Linden " + fast.owned().name(), fast), fast.bytes()};
  };
  const auto [ours, matrix_bytes] = enter({.compress = false});
  enter({.format = Format::csr, .compress = false});
  enter({.format = Format::coo, .compress = false});
  enter({.compress = true});

  const double bandwidth = copy_bandwidth(executor, std::min<Offset>(A.nonzeros(), 1 << 27));
  const auto moved = static_cast<double>(matrix_bytes + 2 * sizeof(double) * A.rows());
  fmt::print(
      "\nanswers: {}\ncopy bandwidth: {:.0f} GB/s\nWith value compression off, against cuSPARSE's best:\n",
      comparison.all_right() ? "all agree" : "SOME ARE WRONG", bandwidth / 1e9);
  const bool fast =
      report_target("speed-up of the product", best.spmv_seconds / ours.spmv_seconds, wanted_speedup);
  const bool full =
      report_target("share of copy bandwidth", moved / ours.spmv_seconds / bandwidth, wanted_share_of_copy);
  fmt::print("speed-up of a CG step: {:.3f}\n", best.cg_step_seconds / ours.cg_step_seconds);
  // The targets are for a GPU, so a rehearsal is judged by its answers alone.
  return comparison.all_right() && (executor.is_host() || (fast && full)) ? 0 : 1;
}

}  // namespace
}  // namespace linden::race

int main(int argc, char** argv) {
  try {
    return linden::race::race(linden::race::parse({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cusparse_race: %s\n", error.what());
    return dynamic_cast<const linden::InputError*>(&error) ? 2 : 3;
  }
}
