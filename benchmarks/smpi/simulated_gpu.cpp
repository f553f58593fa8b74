#include "simulated_gpu.hpp"

#include <simgrid/actor.h>
#include <simgrid/engine.h>

#include <cstring>
#include <set>

#include "exec/launching.hpp"
#include "kernels/krylov.hpp"
#include "kernels/vector.hpp"
#include "sparse/formats/csr_arrays.hpp"

namespace linden::smpi {
namespace {

using bench::Cluster;
using namespace kernels;

constexpr double word = sizeof(double);

/// y = A x and x'y, in one launch as on a GPU.
struct OwnedProduct {
  CsrView<double> A;
  Operands<double> v;
  Sums<double> operator()(LocalIndex row) const {
    v.store(row, A.row_times(row, v.x));
    return {v.x[row] * v.y[row]};
  }
};

template <class Kernel>
constexpr double bytes_per_item = 0;
// clang-format off
template <> constexpr double bytes_per_item<Fill<double>> = word;
template <> constexpr double bytes_per_item<Scale<double, double>> = 2 * word;
template <> constexpr double bytes_per_item<Dot<double>> = 2 * word;
template <> constexpr double bytes_per_item<Axpby<double>> = 3 * word;
template <> constexpr double bytes_per_item<Multiply<double>> = 3 * word;
template <> constexpr double bytes_per_item<MultiplyDot<double>> = 3 * word;
template <> constexpr double bytes_per_item<Advance<double>> = 6 * word;
template <> constexpr double bytes_per_item<Gather<double>> = 2 * word + sizeof(LocalIndex);
// clang-format on

template <class Kernel>
double duration(const Cluster& cluster, const Kernel& kernel, LocalIndex items) {
  if constexpr (requires { kernel.A; }) {
    const Offset entries = kernel.A.offsets[items];
    const LocalIndex columns = 1 + *std::max_element(kernel.A.indices, kernel.A.indices + entries);
    const double row = std::is_same_v<Kernel, OwnedProduct> ? word : 2 * word + sizeof(LocalIndex);
    return cluster.product_time(
        (word + sizeof(LocalIndex)) * entries + (row + sizeof(Offset)) * items + word * columns, entries);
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

class SimulatedGpu final : public Backend {
 public:
  explicit SimulatedGpu(const Cluster& cluster) : cluster_(cluster) {}

  BackendInfo info() const override { return {"cuda", "simulated", BackendInfo::Kind::gpu}; }
  void add_kernels(KernelTable& table) override {
    add<OwnedProduct, GhostProduct<double>, GhostProductDot<double>, Gather<double>, Fill<double>,
        Scale<double, double>, Dot<double>, Axpby<double>, Multiply<double>, MultiplyDot<double>,
        Advance<double>, BlockDot<double>, BlockAxpy<double>>(table);
  }

  void* allocate(std::size_t bytes, Memory /*memory*/) override { return allocate_host(bytes); }
  void release(void* block, std::size_t bytes, Memory /*memory*/) noexcept override {
    release_host(block, bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes, Direction /*direction*/) override {
    std::memcpy(to, from, bytes);
    enqueue(0);
  }

  void synchronize() override { wait_until(idle_at_); }
  void record_event() override { event_at_ = idle_at_; }
  void wait_for_event() override { wait_until(event_at_); }

 private:
  template <class... Kernels>
  static void add(KernelTable& table) {
    (table.add(typeid(Kernels).name(), run<Kernels>), ...);
  }

  template <class Kernel>
  static void run(const void* bytes, const Launch& launch) {
    const Kernel kernel = prepared(unpack<Kernel>(bytes));
    if constexpr (std::is_void_v<ResultOf<Kernel>>) {
      for (LocalIndex i = 0; i < launch.size; ++i) kernel(i);
    } else {
      ResultOf<Kernel> total{};
      for (LocalIndex i = 0; i < launch.size; ++i) combine_into(total, kernel(i));
      if (launch.result) deliver(total, launch);
    }
    auto& gpu = static_cast<SimulatedGpu&>(*launch.backend);
    gpu.enqueue(duration(gpu.cluster_, kernel, launch.size));
  }

  void enqueue(double seconds) {
    spend(cluster_.launch_seconds);
    idle_at_ = std::max(idle_at_, now()) + seconds;
  }
  void wait_until(double time) const { spend(std::max(time - now(), 0.0) + cluster_.wait_seconds); }

  const Cluster& cluster_;
  double idle_at_ = 0, event_at_ = 0;
};

class CsrProduct final : public Product<double> {
 public:
  CsrProduct(const Executor& gpu, const Csr<double>& A) : gpu_(gpu), A_(gpu, A) {}

  void apply(const Operands<double>& v) const override { apply_dot(v, nullptr, nullptr); }
  bool apply_dot(const Operands<double>& v, void* result, void* mirror) const override {
    gpu_.reduce(A_.rows(), OwnedProduct{A_.view(), v}, result, mirror);
    return true;
  }
  std::string name() const override { return "csr"; }
  std::size_t bytes() const override { return A_.bytes(); }

 private:
  Executor gpu_;
  CsrArrays<double> A_;
};

}  // namespace

Executor simulated_gpu(const Cluster& cluster) { return Executor(std::make_unique<SimulatedGpu>(cluster)); }

std::unique_ptr<Product<double>> csr_product(const Executor& gpu, const Csr<double>& A) {
  return std::make_unique<CsrProduct>(gpu, A);
}

void spend(double seconds) { sg_actor_sleep_for(seconds); }
double now() { return simgrid_get_clock(); }

}  // namespace linden::smpi
