#include "wafer/sweep.hpp"

#include <bit>
#include <cmath>

#include "core/hash.hpp"

namespace linden::wafer {
namespace {

/// As square as powers of two allow. Where the machine is too small for that, a few PEs more.
std::optional<Grid> grid_of(int pes, Grid machine) {
  const int square = 1 << (std::bit_width(static_cast<unsigned>(pes)) / 2);
  const int height = std::min(std::max(square, (pes + machine.width - 1) / machine.width), machine.height);
  const Grid grid{(pes + height - 1) / height, height};
  return grid.width <= machine.width ? std::optional(grid) : std::nullopt;
}

struct System {
  System(LocalIndex rows, Offset nonzeros)
      : A(random_matrix(rows, nonzeros)), x(noise_of(rows)), exact(A, x) {}

  static std::vector<double> noise_of(LocalIndex length) {
    std::vector<double> values(length);
    for (LocalIndex i = 0; i < length; ++i) values[i] = 2 * noise(~static_cast<std::uint64_t>(i)) - 1;
    return values;
  }

  Csr<double> A;
  std::vector<double> x;
  ReferenceSpmv exact;
};

PipelineRun try_pipeline(const System& system, const Machine& machine, Pipeline pipeline, Grid grid) {
  const Plan plan(*system.A.pattern(), machine, {pipeline}, grid);
  if (!plan.fits) return {.pe_bytes = plan.bytes};
  const SpmvResult product = run_product(system.A, system.x, machine, plan, Mode::counted);
  return {.pe_bytes = product.peak_pe_bytes,
          .fits = true,
          .first = product.first,
          .repeat = product.repeat,
          .error = system.exact.error(product.y),
          .product_seconds = pipeline == Pipeline::host ? product.first.working() : product.first.on_wafer()};
}

/// Efficiency is nonzeros a second on each PE, which serves strong and weak scaling alike.
void rate(std::span<SweepPoint> points, PipelineRun SweepPoint::* pipeline) {
  const auto base =
      std::ranges::find_if(points, [&](const SweepPoint& point) { return (point.*pipeline).fits; });
  const auto load = [](const SweepPoint& point) {
    return static_cast<double>(point.nonzeros) / point.grid.pes();
  };
  for (SweepPoint& point : points) {
    PipelineRun& trial = point.*pipeline;
    if (!trial.fits) continue;
    const PipelineRun& first = (*base).*pipeline;
    const double share = load(point) / load(*base);
    trial.compute_efficiency = share * first.first[Step::compute] / trial.first[Step::compute];
    trial.product_efficiency = share * first.product_seconds / trial.product_seconds;
  }
}

}  // namespace

std::span<const Series> paper_series() {
  static constexpr std::array<Series, 5> table{{
      {"strong-1", 16'384, 131'072, 40'000'000, 200'000},
      {"strong-small", 128, 4096, 500'000, 10'000},
      {"strong-medium", 4096, 65'536, 10'000'000, 100'000},
      {"strong-large", 65'536, 524'288, 40'000'000, 200'000},
      {"weak-1", 256, 65'536, 256'000, 5060, true},
  }};
  return table;
}

Csr<double> random_matrix(LocalIndex rows, Offset nonzeros) {
  Pattern pattern{rows, HostVector<Offset>(rows + 1), HostVector<LocalIndex>(nonzeros)};
  for (Offset row = 0; row <= rows; ++row) pattern.offsets[row] = nonzeros * row / rows;
  HostVector<double> values(nonzeros);
  for_each_row(pattern.offsets, [&](LocalIndex row) {
    const Offset first = pattern.offsets[row], length = pattern.offsets[row + 1] - first;
    for (Offset k = 0, from = 0; k < length; ++k) {
      const Offset to = rows * (k + 1) / length;
      const std::uint64_t bits = mix(first + k + 1);
      pattern.indices[first + k] = static_cast<LocalIndex>(from + ((bits >> 32) * (to - from) >> 32));
      values[first + k] = static_cast<std::int32_t>(bits) * 0x1p-31;
      from = to;
    }
  });
  return {std::move(pattern), std::move(values)};
}

std::vector<SweepPoint> run_series(const Series& series, const Machine& machine, int shrink,
                                   const std::function<void(Grid)>& announce) {
  std::vector<SweepPoint> points;
  std::optional<System> system;
  for (int pes = series.first_pes; pes <= series.last_pes; pes *= 2) {
    const std::optional<Grid> grid = pes < shrink ? std::nullopt : grid_of(pes / shrink, machine.grid);
    if (!grid) continue;
    announce(*grid);
    const int growth = series.weak ? pes / series.first_pes : 1;
    const auto rows = static_cast<LocalIndex>(std::lround(series.rows * std::sqrt(1.0 * growth / shrink)));
    if (!system || series.weak) system.emplace(rows, series.nonzeros * growth / shrink);
    points.push_back({*grid, rows, system->A.nonzeros(), gpu_bound_seconds(*system->A.pattern(), machine),
                      try_pipeline(*system, machine, Pipeline::host, *grid),
                      try_pipeline(*system, machine, Pipeline::fabric, *grid)});
  }
  rate(points, &SweepPoint::host);
  rate(points, &SweepPoint::fabric);
  return points;
}

}  // namespace linden::wafer
