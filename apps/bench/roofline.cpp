#include "bench/roofline.hpp"

#include "bench/assembly_timing.hpp"
#include "bench/kernels.hpp"
#include "bench/memory_roof.hpp"
#include "bench/spmv_timing.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/team.hpp"
#include "solve/amg/registry.hpp"
#include "solve/amg/setup.hpp"
#include "solve/driver/prepared_system.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::bench {
namespace {

Repetitions effort_on(const Executor& executor) {
  return is_slow(executor) ? Repetitions{1, 0} : Repetitions{5, 0.1};
}

template <class T>
double peak_rate(const Executor& executor, const Communicator& comm) {
  // Each core's part stays in its cache; a device needs many items to hide the launch.
  const LocalIndex items = is_slow(executor) ? 1 << 12 : executor.is_host() ? thread_count() << 16 : 1 << 25;
  const int launches = is_slow(executor) ? 1 : 8;
  const Layout layout = layout_on(executor, comm, items);
  Vector<T> y(layout, T(1));
  const kernels::MultiplyAdds<T> kernel{.a = T(0.5), .b = T(0.25), .y = y.data()};
  const double seconds = best_time(layout, effort_on(executor), [&] {
    for (int k = 0; k < launches; ++k) map(layout, kernel);
  });
  return static_cast<double>(layout.global()) * launches * kernel.flops / seconds;
}

/// Returns the highest bandwidth among the kernels.
template <class T>
double add_vector_kernels(const Executor& executor, const Communicator& comm, Roofline& found) {
  const Layout layout =
      layout_on(executor, comm, static_cast<LocalIndex>(stream_bytes(executor, comm) / (4 * sizeof(T))));
  Vector<T> x(layout, T(1)), y(layout, T(1)), p(layout, T(1)), q(layout, T(1));
  Reduction<T> sum(layout);
  const auto rows = static_cast<double>(layout.global());
  double bandwidth = 0;
  const auto add = [&](const char* name, const char* detail, int flops, int vectors, const auto& work) {
    found.kernels.push_back({name, detail, std::is_same_v<T, float>, rows, flops * rows,
                             vectors * rows * sizeof(T), cost_of(layout, effort_on(executor), work)});
    bandwidth = std::max(bandwidth, found.kernels.back().bytes / found.kernels.back().cost.seconds);
  };
  add("dot", "x'y", 2, 2, [&] { dot(x, y, sum); });
  add("axpy", "y += a x", 2, 3, [&] { axpy(T(1), x, y); });
  add("advance", "CG's x, r and r'r", 6, 6, [&] { advance(T(1), p, q, x, y, sum); });
  return bandwidth;
}

template <class T>
void add_roofs(const Executor& executor, const Communicator& comm, Roofline& found) {
  constexpr bool single = std::is_same_v<T, float>;
  const double peak = peak_rate<T>(executor, comm);
  found.roofs.push_back({single, false, add_vector_kernels<T>(executor, comm, found), peak});
  if (comm.all(!executor.is_host()))
    found.roofs.push_back({single, true, memory_roof<T>(executor, comm, Memory::pinned), peak});
}

template <class T>
void add_product(const Matrix<T>& A, const StorageOptions& storage, Roofline& found) {
  const Vector<T> x = noise_vector<T>(A.column_layout());
  Vector<T> y(A.layout());
  const SpmvTiming timing = time_spmv(A, storage, x, y);
  found.kernels.push_back({"spmv", timing.format, std::is_same_v<T, float>, static_cast<double>(A.rows()),
                           timing.flops, static_cast<double>(timing.bytes), timing.cost});
}

/// The default cycle, in the solver's own numbering.
template <class T>
void add_cycle(const Matrix<T>& A, const SolverOptions& options, Roofline& found) {
  using W = LowPrecision<T>;
  const PreparedSystem<T> prepared(LinearSystem<T>(A), options, built_in_traits(/*symmetric=*/true));
  const MatrixProperties& properties = prepared.properties();
  if (!properties.definite_diagonal() || !suits_single_precision(properties))
    fail<Breakdown>("the matrix's diagonal is not of one sign, or too wide in range");
  MultigridSetup<T, W> setup(prepared.system(), {}, *make_coarsening(prepared.system(), {}));
  Hierarchy<W>& hierarchy = *setup.hierarchy;
  hierarchy.finest().b = noise_vector<W>(A.layout());
  const auto [flops, bytes] = hierarchy.work();
  found.kernels.push_back(
      {"multigrid", fmt::format("V-cycle of {} levels", hierarchy.sizes().size()), std::is_same_v<W, float>,
       static_cast<double>(A.rows()), flops, bytes,
       cost_of(A.layout(), effort_on(executor_of(A.layout())), [&] { hierarchy.cycle(); })});
}

void add_assembly(const Executor& executor, const Communicator& comm, Roofline& found) {
  // Counted in fem/kernels/cells.hpp, at each of 8 points: the map 190, the form 220, second derivatives
  // 110, the loads 70, 44 for each trial function and 8 for each entry.
  constexpr double cell_flops = 8 * (190 + 220 + 110 + 70 + 8 * 44 + 64 * 8);
  // A cell has its nodes and its entries' places; a node its position, row, offset and load.
  constexpr double cell_bytes = 8 * sizeof(LocalIndex) + 64, node_bytes = (3 + 27 + 1 + 1) * sizeof(double);
  const std::int64_t wanted = is_slow(executor) ? 1000 : 500'000;
  const Mesh mesh = sample_mesh(executor, comm, ElementType::hex8, wanted * comm.size(), true);
  const AssemblyTiming timing = time_assembly(mesh, {});
  const auto cells = static_cast<double>(mesh.global_cells()),
             nodes = static_cast<double>(mesh.layout().global());
  found.kernels.push_back({"assembly", "hex8, SUPG", false, nodes, cell_flops * cells,
                           cell_bytes * cells + node_bytes * nodes, timing.cost});
}

}  // namespace

template <class T>
Roofline measure_roofline(const Matrix<T>& A, const SolverOptions& options) {
  const Executor& executor = executor_of(A.layout());
  const Communicator& comm = comm_of(A.layout());
  Roofline found;
  add_roofs<double>(executor, comm, found);
  add_roofs<float>(executor, comm, found);
  add_product(A, options.storage, found);
  if (options.storage.format != Format::csr && !found.kernels.back().detail.starts_with("csr"))
    add_product(A, {.format = Format::csr}, found);
  if constexpr (std::is_same_v<T, double>) {
    const MatrixData<T>& data = data_of(A);
    add_product(make_matrix(A.layout(), convert<float>(data.owned), convert<float>(data.ghost), data.halo),
                options.storage, found);
  }
  try {
    if (A.rows() != A.columns()) fail<Breakdown>("the matrix is not square");
    add_cycle(A, options, found);
  } catch (const Breakdown& cause) {
    found.left_out.push_back(fmt::format("multigrid, as {}", cause.what()));
  }
  add_assembly(executor, comm, found);
  return found;
}

#define INSTANTIATE(T) template Roofline measure_roofline(const Matrix<T>&, const SolverOptions&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::bench
