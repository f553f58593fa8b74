// on_smpi POINTS SIDE MACHINE.json: runs products, CG and GMRES on simulated ranks, and prints a line of
// JSON for each, with the simulated time and the model's.

#include <mpi.h>

#include <cstdio>
#include <fstream>

#include "bench/scaling/model.hpp"
#include "bench/scaling/steps.hpp"
#include "comm/where.hpp"
#include "simulated_gpu.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::kinds {
extern const MethodKind cg, gmres;
extern const PreconditionerKind jacobi;
}  // namespace linden::kinds

namespace linden::smpi {
namespace {

using bench::Operation;
using bench::Share;
using Order = ExchangeOptions::Order;

/// Few, as the simulator is slow; enough for GMRES to start a second block of its basis.
constexpr int steps_to_simulate = 9;

bench::Cluster cluster;  // All ranks are in one process, and set it alike.

template <class AnyKind, class From>
auto make(const AnyKind& kind, const From& from) {
  const Json defaults;
  OptionReader reader(defaults, "");
  return std::get<typename AnyKind::template Factory<double>>(kind.factories)(from, reader);
}

/// What this rank really has, as the model would count it.
Share share_of(const MatrixData<double>& A) {
  Share share{A.owned.rows(), A.owned.nonzeros(), 0, A.ghost.nonzeros()};
  for (LocalIndex row = 0; row < A.ghost.rows(); ++row) share.ghost_rows += A.ghost.length(row) > 0;
  for (const auto& [rank, begin, end] : A.halo->readers()) share.sends.push_back({rank, end - begin});
  for (const auto& [rank, begin, end] : A.halo->owners()) share.receives.push_back({rank, end - begin});
  return share;
}

void compare(const Matrix<double>& A, Order order, const std::vector<Share>& shares, bool same_shares) {
  const Layout& layout = A.layout();
  const Communicator& comm = comm_of(layout);
  const MatrixData<double>& data = data_of(A);
  const FastMatrix<double> product(csr_product(executor_of(layout), data.owned), data.ghost, data.halo);
  const auto M = make(kinds::jacobi, System<double>(A));
  const Vector<double> b = noise_vector<double>(layout);
  for (const Operation operation : {Operation::spmv, Operation::cg, Operation::gmres}) {
    bench::Steps<double> steps(b, operation == Operation::spmv
                                      ? nullptr
                                      : make(operation == Operation::cg ? kinds::cg : kinds::gmres, layout));
    steps.prepare();
    executor_of(layout).synchronize();
    comm.barrier();
    const double start = now();
    const int taken = steps.run(product, *M, steps_to_simulate);
    executor_of(layout).synchronize();
    const double simulated = comm.max(now() - start) / taken;
    if (comm.rank() > 0) continue;
    const bench::Storage storage{1.0 * product.owned().bytes() / data.owned.nonzeros()};
    const Json line =
        Json::object({{"operation", bench::operation_names[static_cast<int>(operation)]},
                      {"order", order == Order::plain ? "plain" : "overlapped"},
                      {"simulated", simulated},
                      {"predicted", predict(cluster, shares, storage, operation, order, taken).seconds},
                      {"same_shares", same_shares}});
    std::puts(line.dump().c_str());
  }
}

void run(Stencil stencil) {
  const Communicator world(mpi_world());
  const Matrix<double> A = make_block_stencil(simulated_gpu(cluster), world, stencil).matrix;
  std::vector<Share> shares = bench::stencil_shares(stencil, world.size());
  const bool same_shares = world.all(shares[world.rank()] == share_of(data_of(A)));
  if (world.rank() > 0) shares = {};
  for (const Order order : {Order::overlapped, Order::plain})
    compare(with_exchange(A, {.order = order}), order, shares, same_shares);
}

}  // namespace
}  // namespace linden::smpi

// This MPI reaches the GPUs' memory, and a halo's message costs the host some time to start.
extern "C" int MPIX_Query_cuda_support() { return 1; }
extern "C" int MPI_Start(MPI_Request* request) {
  linden::smpi::spend(linden::smpi::cluster.message_seconds);
  return PMPI_Start(request);
}

int main(int argc, char** argv) {
  using namespace linden;
  MPI_Init(&argc, &argv);
  if (argc != 4) return 2;
  std::string machine;
  std::getline(std::ifstream(argv[3]), machine);
  smpi::cluster = read_options<bench::Cluster>(Json::parse(machine));
  smpi::run({std::stoi(argv[1]), std::stoll(argv[2])});
  return MPI_Finalize();
}
