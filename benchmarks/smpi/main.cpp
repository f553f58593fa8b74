// on_smpi TASK POINTS SIDE MACHINE.json runs on simulated ranks, and prints lines of JSON. The tasks
// `krylov`, `multigrid` and `assembly` give the simulated times and the model's; `solve` gives the iterations
// and the messages of a whole solve with multigrid.

#include <mpi.h>

#include <cstdio>
#include <fstream>
#include <map>

#include "bench/scaling/known_error.hpp"
#include "bench/scaling/multigrid_model.hpp"
#include "bench/scaling/steps.hpp"
#include "comm/where.hpp"
#include "counting.hpp"
#include "fem/assembly/transport.hpp"
#include "mesh/box.hpp"
#include "simulated_gpu.hpp"
#include "solve/config/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::smpi {
namespace {

using bench::Operation;
using bench::Share;
using Order = ExchangeOptions::Order;
using Buffers = ExchangeOptions::Buffers;

/// Few, as the simulator is slow; enough for GMRES to start a second block of its basis.
constexpr int steps_to_simulate = 9;

bench::Cluster cluster;  // All ranks are in one process, and set it alike.

/// What this rank really has, as the model would count it.
Share share_of(const MatrixData<double>& A) {
  Share share{A.owned.rows(), A.owned.nonzeros(), 0, A.ghost.nonzeros()};
  for (LocalIndex row = 0; row < A.ghost.rows(); ++row) share.ghost_rows += A.ghost.length(row) > 0;
  for (const auto& [rank, begin, end] : A.halo->readers()) share.sends.push_back({rank, end - begin});
  for (const auto& [rank, begin, end] : A.halo->owners()) share.receives.push_back({rank, end - begin});
  return share;
}

/// The simulated time from all ranks starting `work` to the last one's GPU finishing.
template <class Work>
double time_of(const Layout& layout, const Work& work) {
  executor_of(layout).synchronize();
  comm_of(layout).barrier();
  const double start = now();
  work();
  executor_of(layout).synchronize();
  return comm_of(layout).max(now() - start);
}

void report(Operation operation, Order order, double simulated, const bench::Prediction& predicted,
            bool same_shares = true) {
  const Json line = Json::object({{"operation", bench::operation_names[static_cast<int>(operation)]},
                                  {"order", order == Order::plain ? "plain" : "overlapped"},
                                  {"simulated", simulated},
                                  {"predicted", predicted.seconds},
                                  {"known_error", bench::known_error(operation).simulated},
                                  {"same_shares", same_shares}});
  std::puts(line.dump().c_str());
}

/// Of one of `count` steps of the method; with none, of one SpMV.
double step_time(const MatrixOperator<double>& A, const Operator<double>& M, const char* method, int count) {
  const Layout& layout = A.range();
  const Vector<double> b = noise_vector<double>(layout);
  bench::Steps<double> steps(b, method ? make_method<double>(layout, method) : nullptr);
  steps.prepare();
  int taken = 0;
  const double seconds = time_of(layout, [&] { taken = steps.run(A, M, count); });
  return seconds / taken;
}

bench::Storage storage_of(const MatrixOperator<double>& spmv, const Matrix<double>& A) {
  return {1.0 * spmv.owned().bytes() / data_of(A).owned.nonzeros()};
}

void compare_krylov(const Communicator& world, Stencil stencil) {
  const Matrix<double> made = make_block_stencil(simulated_gpu(cluster), world, stencil).matrix;
  std::vector<Share> shares = bench::stencil_shares(stencil, world.size());
  const bool same_shares = world.all(shares[world.rank()] == share_of(data_of(made)));
  if (world.rank() > 0) shares = {};
  for (const Order order : {Order::overlapped, Order::plain}) {
    const Matrix<double> A = with_exchange(made, {.order = order, .buffers = Buffers::device});
    const MatrixOperator<double> spmv(A);
    const auto M = make_component("jacobi", LinearSystem<double>(A));
    for (const auto& [operation, method] : {std::pair<Operation, const char*>{Operation::spmv, nullptr},
                                            {Operation::cg, "cg"},
                                            {Operation::gmres, "gmres"}}) {
      const double simulated = step_time(spmv, *M, method, steps_to_simulate);
      if (world.rank() > 0) continue;
      report(operation, order, simulated,
             predict(cluster, shares, storage_of(spmv, A), operation, order, steps_to_simulate), same_shares);
    }
  }
}

void compare_multigrid(const Communicator& world, Stencil stencil) {
  const Matrix<double> A = make_block_stencil(simulated_gpu(cluster), world, stencil).matrix;
  const MatrixOperator<double> spmv(A);
  const auto M = make_component("multigrid", LinearSystem<double>(A));
  const double simulated = step_time(spmv, *M, "cg", bench::multigrid_steps_in_a_run);
  if (world.rank() > 0) return;
  report(Operation::multigrid, Order::overlapped, simulated,
         predict_multigrid(cluster, stencil, world.size(), storage_of(spmv, A),
                           bench::sample_levels(stencil.points), Order::overlapped));
}

void compare_assembly(const Communicator& world, Stencil grid) {
  const GlobalIndex cells = grid.side - 1;
  const ElementType element = grid.dimensions() == 2 ? ElementType::quad4 : ElementType::hex8;
  const Mesh mesh =
      make_box(simulated_gpu(cluster), world, {.element = element, .cells = {cells, cells, cells}});
  TransportAssembler assembler(mesh, {.materials = {Material{.diffusion = {1}}}});
  Vector<double> b(mesh.layout());
  assembler.assemble({}, b);  // The first also uploads the quadrature rule.
  const double simulated = time_of(mesh.layout(), [&] { assembler.assemble({}, b); });
  if (world.rank() > 0) return;
  report(Operation::assembly, Order::overlapped, simulated, predict_assembly(cluster, grid, world.size()));
}

/// Through the public interface, on plain loops.
void solve(const Communicator& world, Stencil stencil) {
  const Matrix<double> A = make_block_stencil(Executor::reference(), world, stencil).matrix;
  const Vector<double> b(A.layout(), 1.0);
  Vector<double> x(A.layout(), 0.0);
  take_traffic();
  const auto solver = make_solver(A, Json::object({{"method", "cg"}, {"preconditioner", "multigrid"}}));
  const Traffic setup = take_traffic();
  const Result result = solver->solve(b, x);
  const Json line = Json::object({{"converged", result.converged()},
                                  {"iterations", result.iterations},
                                  {"hierarchy", result.reason},
                                  {"most_messages", world.max(setup.messages)},
                                  {"mean_messages", world.sum(1.0 * setup.messages) / world.size()},
                                  {"most_collectives", world.max(setup.collectives)},
                                  {"fewest_collectives", world.min(setup.collectives)}});
  if (world.rank() == 0) std::puts(line.dump().c_str());
}

void run(const std::string& task, Stencil stencil) {
  const std::map<std::string, void (*)(const Communicator&, Stencil)> tasks{{"krylov", compare_krylov},
                                                                            {"multigrid", compare_multigrid},
                                                                            {"assembly", compare_assembly},
                                                                            {"solve", solve}};
  // The model is of a GPU-aware MPI, which Linden cannot tell that this one is.
  tasks.at(task)(Communicator(mpi_world()).with({.buffers = Buffers::device}, nullptr), stencil);
}

}  // namespace
}  // namespace linden::smpi

// A halo's message costs the host some time to start.
extern "C" int MPI_Start(MPI_Request* request) {
  linden::smpi::spend(linden::smpi::cluster.message_seconds);
  return PMPI_Start(request);
}

int main(int argc, char** argv) {
  using namespace linden;
  MPI_Init(&argc, &argv);
  if (argc != 5) return 2;
  std::string machine;
  std::getline(std::ifstream(argv[4]), machine);
  smpi::cluster = read_options<bench::Cluster>(Json::parse(machine));
  smpi::run(argv[1], {std::stoi(argv[2]), std::stoll(argv[3])});
  return MPI_Finalize();
}
