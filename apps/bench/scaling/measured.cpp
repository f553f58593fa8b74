#include <algorithm>
#include <cmath>

#include "bench/assembly_timing.hpp"
#include "bench/best_time.hpp"
#include "bench/scaling/steps.hpp"
#include "bench/scaling/sweep.hpp"
#include "comm/where.hpp"
#include "mesh/box.hpp"
#include "solve/config/registry.hpp"
#include "solve/driver/placement/partition.hpp"
#include "solve/interface/system_data.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::bench {
namespace {

/// The first `rows` rows and columns of A, on the ranks that have them now.
template <class T>
Matrix<T> leading_block(const Matrix<T>& A, GlobalIndex rows) {
  if (rows == A.rows()) return A;
  const Layout& whole = A.layout();
  const Layout layout =
      layout_on(executor_of(whole), comm_of(whole),
                static_cast<LocalIndex>(std::clamp<GlobalIndex>(rows - whole.first(), 0, whole.owned())));
  const GlobalRows<T> all = global_rows(A);
  GlobalRows<T> kept;
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    for (Offset k = all.offsets[row]; k < all.offsets[row + 1] && all.columns[k] < rows; ++k) {
      kept.columns.push_back(all.columns[k]);
      kept.values.push_back(all.values[k]);
    }
    kept.offsets.push_back(std::ssize(kept.columns));
  }
  return make_matrix(layout, layout, std::move(kept));
}

/// The first ranks of a context, which work on one size of the subject while the others wait.
class RankSubset {
 public:
  RankSubset(const Context& context, const Executor& executor, const StudyPlan& plan, Scaling scaling,
             int ranks)
      : executor_(executor),
        all_ranks_(context.ranks()),
        plan_(plan),
        scaling_(scaling),
        ranks_(ranks),
        works_(context.rank() < ranks),
        comm_(comm_of(context).split(works_)) {}

  /// Adds a point to each curve of this kind of scaling. Collective over the context's ranks, as are the
  /// next.
  void measure(Stencil stencil, std::vector<Curve>& curves) const {
    const Stencil grid = sized(stencil, plan_, scaling_, ranks_);
    if (!works_ || grid.rows() < ranks_) return;
    time(make_block_stencil(executor_, comm_, grid).matrix, curves);
    if (grid.side > 1 && std::ranges::count(plan_.operations, Operation::assembly) > 0)
      time_assembly(grid, curves);
  }

  template <class T>
  void measure(const Matrix<T>& whole, std::vector<Curve>& curves) const {
    const Matrix<T> A = leading_block(whole, sized(whole.rows(), plan_, scaling_, ranks_));
    if (A.rows() < ranks_ || A.nonzeros() == 0) return;
    std::vector<int> weights(ranks_, 1);
    weights.resize(all_ranks_);
    const RowGraph graph{*data_of(A).owned.pattern(), *data_of(A).ghost.pattern(), *data_of(A).halo};
    const Redistribution moves =
        Redistribution::to_ranks(A.layout(), partition_by_nonzeros(graph, weights, 1));
    const Matrix<T> moved = submatrix(A, moves, moves);
    if (!works_) return;
    const Layout layout = layout_on(executor_, comm_, moved.layout().owned());
    time(on_layouts(layout, layout, moved), curves);
  }

 private:
  void time_assembly(Stencil grid, std::vector<Curve>& curves) const {
    const GlobalIndex cells = grid.side - 1;
    const ElementType element = grid.dimensions() == 2 ? ElementType::quad4 : ElementType::hex8;
    const Mesh mesh = make_box(executor_, comm_, {.element = element, .cells = {cells, cells, cells}});
    const AssemblyTiming timing = bench::time_assembly(mesh, {});
    const double nonzeros = std::pow(3 * cells + 1, grid.dimensions());
    for (Curve& curve : curves) {
      if (curve.scaling != scaling_ || curve.operation != Operation::assembly) continue;
      curve.format = "csr";
      curve.points.push_back({.ranks = ranks_,
                              .rows = mesh.global_nodes(),
                              .nonzeros = std::llround(nonzeros),
                              .seconds = timing.cost.seconds,
                              .setup_seconds = timing.pattern_seconds,
                              .flops = 2 * nonzeros,
                              .energy = timing.cost.energy});
    }
  }

  template <class T>
  void time(const Matrix<T>& A, std::vector<Curve>& curves) const {
    const Halo& halo = *data_of(A).halo;
    const ScalingPoint point{.ranks = ranks_,
                             .rows = A.rows(),
                             .nonzeros = A.nonzeros(),
                             .neighbours = comm_.max<Offset>(std::ssize(halo.owners())),
                             .halo_bytes = comm_.max<Offset>(halo.size() * Offset{sizeof(T)}),
                             .flops = (is_complex<T> ? 8 : 2) * static_cast<double>(A.nonzeros())};
    for (int storage = 0; storage < std::ssize(plan_.storages); ++storage) {
      for (const auto order : plan_.orders) {
        ExchangeOptions exchange = plan_.exchange;
        exchange.order = order;
        const Matrix<T> tuned = with_exchange(A, exchange);
        const MatrixOperator<T> spmv(tuned, plan_.storages[storage]);
        for (Curve& curve : curves) {
          if (curve.operation == Operation::assembly) continue;
          if (curve.scaling == scaling_ && curve.storage == storage && curve.order == order)
            add_point(tuned, spmv, point, curve);
        }
      }
    }
  }

  template <class T>
  void add_point(const Matrix<T>& A, const MatrixOperator<T>& spmv, ScalingPoint point, Curve& curve) const {
    const Layout& layout = A.layout();
    const bool multigrid = curve.operation == Operation::multigrid;
    const Json method = curve.operation == Operation::cg || multigrid
                            ? Json("cg")
                            : Json::object({{"type", "gmres"}, {"restart", steps_in_a_run}});
    const Vector<T> b = noise_vector<T>(layout);
    Steps<T> steps(b, curve.operation == Operation::spmv ? nullptr : make_method<T>(layout, method));
    SystemData<T> data{.layout = layout, .storage = plan_.storages[curve.storage]};
    data.A = data.store(A);
    const LinearSystem<T> system = make_system(std::move(data));
    std::unique_ptr<Preconditioner<T>> M;
    const double setup =
        best_time(layout, {1, 0}, [&] { M = make_component(multigrid ? "multigrid" : "jacobi", system); });
    if (multigrid) point.setup_seconds = setup;
    const int count = multigrid ? multigrid_steps_in_a_run : steps_in_a_run;
    int taken = 0;
    // The first run also allocates the method's vectors.
    const Repetitions repetitions = is_slow(executor_of(layout)) ? Repetitions{1, 0} : Repetitions{3, 0.05};
    const Cost cost =
        cost_of(layout, repetitions, [&] { taken = steps.run(spmv, *M, count); }, [&] { steps.prepare(); });
    if (taken == 0) return;
    point.seconds = cost.seconds / taken;
    point.energy = cost.energy / taken;
    curve.format = spmv.owned().name();
    curve.points.push_back(point);
  }

  const Executor& executor_;
  int all_ranks_;
  const StudyPlan& plan_;
  Scaling scaling_;
  int ranks_;
  bool works_;
  Communicator comm_;
};

}  // namespace

const Executor& executor_of(const Context& context, const Subject& subject, const StudyPlan& plan) {
  if (const Stencil* stencil = std::get_if<Stencil>(&subject)) {
    const double rows_of_a_rank = std::min(stencil->rows() / plan.ranks.front(), 2e9);
    return executor_for(context, std::llround(rows_of_a_rank) * context.ranks());
  }
  return executor_of(subject.index() == 1 ? std::get<1>(subject).layout() : std::get<2>(subject).layout());
}

std::vector<Curve> measure_scaling(const Context& context, const Subject& subject, const StudyPlan& plan) {
  const Executor& executor = executor_of(context, subject, plan);
  std::vector<Curve> curves = empty_curves(subject, plan);
  for (const Scaling scaling : plan.scalings) {
    for (const int ranks : plan.ranks) {
      plan.progress(ranks);
      const RankSubset subset(context, executor, plan, scaling, ranks);
      std::visit([&](const auto& one) { subset.measure(one, curves); }, subject);
      comm_of(context).barrier();
    }
  }
  return curves;
}

}  // namespace linden::bench
