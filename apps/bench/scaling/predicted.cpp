#include <algorithm>
#include <limits>

#include "bench/scaling/multigrid_model.hpp"
#include "bench/scaling/sweep.hpp"
#include "core/fail.hpp"
#include "exec/emulated/emulator.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::bench {
namespace {

struct Stored {
  Storage storage;
  std::string format;
};

/// A's format and size on a GPU, from the emulator, which runs the same converter.
template <class T>
std::vector<Stored> store(const Matrix<T>& A, const StudyPlan& plan) {
  const Executor gpu = emulated::make_executor();
  std::vector<Stored> forms;
  for (const StorageOptions& options : plan.storages) {
    const auto product = make_spmv_format(gpu, data_of(A).owned, options);
    const double entries = std::max(static_cast<double>(A.nonzeros()), 1.0);
    forms.push_back({{static_cast<double>(product->bytes()) / entries, sizeof(T)}, product->name()});
  }
  return forms;
}

/// A stencil's rows repeat, so a small grid stands for any.
std::vector<Stored> store(Stencil stencil, const StudyPlan& plan) {
  const Stencil sample{stencil.points, stencil.dimensions() == 2 ? 384 : 64};
  return store(make_block_stencil(Executor::reference(), {}, sample).matrix, plan);
}

std::vector<Share> shares_of(Stencil stencil, const StudyPlan& plan, Scaling scaling, int ranks) {
  constexpr double most_rows = std::numeric_limits<LocalIndex>::max();
  if (stencil.rows() / plan.ranks.front() > most_rows) {
    fail("stencil:{}:{} has more rows than {} ranks can number; start --ranks higher", stencil.points,
         stencil.side, plan.ranks.front());
  }
  return stencil_shares(sized(stencil, plan, scaling, ranks), ranks);
}

template <class T>
std::vector<Share> shares_of(const Matrix<T>& A, const StudyPlan& plan, Scaling scaling, int ranks) {
  return matrix_shares(*data_of(A).owned.pattern(),
                       static_cast<LocalIndex>(sized(A.rows(), plan, scaling, ranks)), ranks);
}

ScalingPoint totals(const std::vector<Share>& shares, int bytes_per_value) {
  ScalingPoint point{.ranks = static_cast<int>(shares.size())};
  for (const Share& share : shares) {
    Offset received = 0;
    for (const Share::Message& message : share.receives) received += message.values;
    point.rows += share.rows;
    point.nonzeros += share.owned_entries + share.ghost_entries;
    point.neighbours = std::max<Offset>(point.neighbours, std::ssize(share.receives));
    point.halo_bytes = std::max(point.halo_bytes, received * bytes_per_value);
  }
  point.flops = (bytes_per_value > sizeof(double) ? 8 : 2) * static_cast<double>(point.nonzeros);
  return point;
}

ScalingPoint assembly_point(const Cluster& cluster, Stencil grid, int ranks) {
  ScalingPoint point =
      totals(stencil_shares({grid.dimensions() == 2 ? 9 : 27, grid.side}, ranks), sizeof(double));
  point.neighbours = point.halo_bytes = 0;
  point.prediction = predict_assembly(cluster, grid, ranks);
  return point;
}

}  // namespace

std::vector<Curve> predict_scaling(const Cluster& cluster, const Subject& subject, const StudyPlan& plan) {
  std::vector<Curve> curves = empty_curves(subject, plan);
  const std::vector<Stored> forms = std::visit([&](const auto& one) { return store(one, plan); }, subject);
  std::vector<LevelShape> shapes;
  if (std::ranges::count(curves, Operation::multigrid, &Curve::operation) > 0)
    shapes = sample_levels(std::get<Stencil>(subject).points);
  for (const Scaling scaling : plan.scalings) {
    for (const int ranks : plan.ranks) {
      plan.progress(ranks);
      const std::vector<Share> shares =
          std::visit([&](const auto& one) { return shares_of(one, plan, scaling, ranks); }, subject);
      const ScalingPoint size = totals(shares, forms.front().storage.bytes_per_value);
      if (size.nonzeros == 0) continue;
      const auto grid = [&] { return sized(std::get<Stencil>(subject), plan, scaling, ranks); };
      for (Curve& curve : curves) {
        if (curve.scaling != scaling) continue;
        const Stored& form = forms[curve.storage];
        ScalingPoint point = size;
        if (curve.operation == Operation::assembly) {
          if (grid().side < 2) continue;
          point = assembly_point(cluster, grid(), ranks);
        } else if (curve.operation == Operation::multigrid) {
          point.prediction = predict_multigrid(cluster, grid(), ranks, form.storage, shapes, curve.order);
        } else {
          point.prediction = predict(cluster, shares, form.storage, curve.operation, curve.order);
        }
        point.seconds = point.prediction->seconds;
        curve.format = curve.operation == Operation::assembly ? "csr" : form.format;
        curve.points.push_back(point);
      }
    }
  }
  return curves;
}

}  // namespace linden::bench
