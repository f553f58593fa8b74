#include "simulated_gpu.hpp"

#include <simgrid/actor.h>
#include <simgrid/engine.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "exec/gpu/device_backend.hpp"
#include "exec/launching.hpp"
#include "fem/kernels/all.hpp"
#include "solve/krylov/kernels.hpp"
#include "sparse/spmv/csr_arrays.hpp"
#include "sparse/spmv/gpu/formats.hpp"
#include "sparse/spmv/gpu/ghost_kernels.hpp"
#include "sparse/vector_kernels.hpp"

namespace linden::smpi {

/// y = A x and x'y, in one launch as on a GPU.
struct OwnedSpmv {
  kernels::CsrView<double> A;
  kernels::Operands<double> v;
  kernels::Sums<double> operator()(LocalIndex row) const {
    v.store(row, A.row_times(row, v.x));
    return {v.x[row] * v.y[row]};
  }
};

}  // namespace linden::smpi

template <>
const std::type_info& linden::ListedKernel<linden::smpi::OwnedSpmv>::type = typeid(linden::smpi::OwnedSpmv);

namespace linden::smpi {
namespace {

using bench::Cluster;
using namespace kernels;

constexpr double word = sizeof(double);

// clang-format off
template <class Kernel> constexpr double bytes_per_item = 0;
template <class T> constexpr double bytes_per_item<Fill<T>> = sizeof(T);
template <class From, class To> constexpr double bytes_per_item<Scale<From, To>> = sizeof(From) + sizeof(To);
template <class T> constexpr double bytes_per_item<Dot<T>> = 2 * sizeof(T);
template <class T> constexpr double bytes_per_item<Axpby<T>> = 3 * sizeof(T);
template <class T> constexpr double bytes_per_item<Multiply<T>> = 3 * sizeof(T);
template <class T> constexpr double bytes_per_item<MultiplyDot<T>> = 3 * sizeof(T);
template <class T> constexpr double bytes_per_item<Advance<T>> = 6 * sizeof(T);
template <class T> constexpr double bytes_per_item<Gather<T>> = 2 * sizeof(T) + sizeof(LocalIndex);
template <> constexpr double bytes_per_item<WidenDot> = sizeof(float) + 2 * word;
// clang-format on

/// Beyond x and the matrix.
template <class Kernel>
double bytes_per_row(const Kernel& kernel) {
  constexpr double value = sizeof(*kernel.A.values);
  if constexpr (requires { kernel.rows; }) {
    return 2 * value + sizeof(LocalIndex);
  } else {
    return value * (kernel.v.update == Update::assign ? 1 : kernel.v.update == Update::relax ? 3 : 2);
  }
}

template <class Kernel>
double duration(const Cluster& cluster, const Kernel& kernel, LocalIndex items) {
  if constexpr (requires { kernel.A; }) {
    constexpr double value = sizeof(*kernel.A.values);
    const Offset entries = kernel.A.offsets[items];
    const LocalIndex columns =
        entries == 0 ? 0 : 1 + *std::max_element(kernel.A.indices, kernel.A.indices + entries);
    return cluster.spmv_time((value + sizeof(LocalIndex)) * entries +
                                 (bytes_per_row(kernel) + sizeof(Offset)) * items + value * columns,
                             entries);
  } else if constexpr (requires { kernel.w; }) {
    std::set<const double*> read(std::begin(kernel.v), std::end(kernel.v));
    constexpr bool writes = std::is_same_v<Kernel, BlockAxpy<double>>;
    if constexpr (writes) {
      read.insert(kernel.start);
    } else {
      read.insert(kernel.w);
    }
    return cluster.stream_time(word * (read.size() + writes) * items);
  } else {
    return cluster.stream_time(bytes_per_item<Kernel> * items);
  }
}

class SimulatedGpu final : public gpu::Driver {
 public:
  explicit SimulatedGpu(const Cluster& cluster) : cluster_(cluster) {}

  const gpu::DeviceInfo& info() const override { return info_; }
  void add_kernels(KernelTable& table) override {
    Executor::reference().backend().add_kernels(table);  // For the set-up, which is not timed.
    add_for<double>(table);
    add_for<float>(table);
    add<OwnedSpmv, GhostSpmvDotByLanes<double>, MultiplyDot<double>, Advance<double>, BlockDot<double>,
        BlockAxpy<double>, Scale<double, float>, Scale<float, double>, WidenDot>(table);
    table.add(typeid(AssembleCells<TransportCoefficients, 2, 4>), charge_cells<8>);
    table.add(typeid(AssembleCells<TransportCoefficients, 3, 8>), charge_cells<1>);
  }

  void* reserve(std::size_t bytes, Memory /*memory*/) override { return std::aligned_alloc(256, bytes); }
  void free(void* block, Memory /*memory*/) noexcept override { std::free(block); }
  /// None, so that the host sets multigrid up, as the model assumes.
  std::size_t free_bytes() override { return 0; }
  void copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    std::memcpy(to, from, bytes);
    enqueue(static_cast<double>(bytes) / cluster_.host_bytes_per_second);
  }

  void synchronize() override { wait_until(idle_at_); }
  void record_event() override { event_at_ = idle_at_; }
  void wait_for_event() override { wait_until(event_at_); }

 private:
  static SimulatedGpu& of(const Launch& launch) {
    return static_cast<SimulatedGpu&>(gpu::driver_of(*launch.backend));
  }

  template <class... Kernels>
  static void add(KernelTable& table) {
    (table.add(typeid(Kernels), run<Kernels>), ...);
  }

  template <class T>
  static void add_for(KernelTable& table) {
    add<CsrScalarSpmv<T>, GhostSpmvByLanes<T>, Gather<T>, Fill<T>, Scale<T, T>, Dot<T>, Axpby<T>,
        Multiply<T>>(table);
  }

  /// Nothing depends on the cells' values, so they are not computed.
  template <int cells_per_hexahedron>
  static void charge_cells(const void* /*kernel*/, const Launch& launch) {
    deliver(Diagnostics{}, launch);
    SimulatedGpu& gpu = of(launch);
    gpu.enqueue(gpu.cluster_.kernel_seconds +
                launch.size / (cells_per_hexahedron * gpu.cluster_.cells_per_second));
  }

  template <class Kernel>
  static void run(const void* bytes, const Launch& launch) {
    if constexpr (Cooperative<Kernel>) {
      run_items(unpack<Kernel>(bytes).of, launch);  // The same rows, each on one thread.
    } else {
      run_items(prepared(unpack<Kernel>(bytes)), launch);
    }
  }

  template <class Kernel>
  static void run_items(const Kernel& kernel, const Launch& launch) {
    if constexpr (std::is_void_v<ResultOf<Kernel>>) {
      for (LocalIndex i = 0; i < launch.size; ++i) kernel(i);
    } else {
      ResultOf<Kernel> total{};
      for (LocalIndex i = 0; i < launch.size; ++i) combine_into(total, kernel(i));
      if (launch.result) deliver(total, launch);
    }
    SimulatedGpu& gpu = of(launch);
    gpu.enqueue(duration(gpu.cluster_, kernel, launch.size));
  }

  void enqueue(double seconds) {
    spend(cluster_.launch_seconds);
    idle_at_ = std::max(idle_at_, now()) + seconds;
  }
  void wait_until(double time) const { spend(std::max(time - now(), 0.0) + cluster_.wait_seconds); }

  const Cluster& cluster_;
  gpu::DeviceInfo info_{.name = "simulated"};
  double idle_at_ = 0, event_at_ = 0;
};

template <class T>
class CsrFormat final : public SpmvFormat<T> {
 public:
  CsrFormat(const Executor& executor, CsrArrays<T> A) : executor_(executor), A_(std::move(A)) {}

  void apply(const Operands<T>& v) const override {
    executor_.map(A_.rows(), CsrScalarSpmv<T>{A_.view(), v});
  }
  bool apply_dot([[maybe_unused]] const Operands<T>& v, [[maybe_unused]] void* result,
                 [[maybe_unused]] void* mirror) const override {
    if constexpr (std::is_same_v<T, double>) {
      if (executor_.is_host()) return false;
      executor_.reduce(A_.rows(), OwnedSpmv{A_.view(), v}, result, mirror);
      return true;
    }
    return false;
  }
  std::string name() const override { return "csr"; }
  std::size_t bytes() const override { return A_.bytes(); }

 private:
  Executor executor_;
  CsrArrays<T> A_;
};

}  // namespace

Executor simulated_gpu(const Cluster& cluster) {
  return Executor(std::make_unique<gpu::DeviceBackend>("cuda", std::make_unique<SimulatedGpu>(cluster)));
}

void spend(double seconds) { sg_actor_sleep_for(seconds); }
double now() { return simgrid_get_clock(); }

}  // namespace linden::smpi

// These stand in for the library's choice of a format: the simulated GPU has only CSR.
namespace linden {
template <class T>
FormatPointer<T> make_spmv_format(const Executor& executor, const Csr<T>& A,
                                  const StorageOptions& /*options*/) {
  return std::make_unique<smpi::CsrFormat<T>>(executor, CsrArrays<T>(executor, A));
}
template <class T>
FormatPointer<T> gpu::choose_format(const device::Csr<T>& A, const StorageOptions& /*options*/) {
  return std::make_unique<smpi::CsrFormat<T>>(A.executor, A);
}
template FormatPointer<double> gpu::choose_format(const device::Csr<double>&, const StorageOptions&);
template FormatPointer<float> gpu::choose_format(const device::Csr<float>&, const StorageOptions&);
template FormatPointer<double> make_spmv_format(const Executor&, const Csr<double>&, const StorageOptions&);
template FormatPointer<float> make_spmv_format(const Executor&, const Csr<float>&, const StorageOptions&);
}  // namespace linden
