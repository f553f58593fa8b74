#include "solve/choice/cost_model.hpp"

#include <cmath>

#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "exec/cpu/levels.hpp"

namespace linden {
namespace {

constexpr double core_bandwidth = 12e9, device_bandwidth = 1e12;

double core_flops() { return simd_levels().front() == "avx512" ? 70e9 : 35e9; }

/// Cores share their memory's bandwidth, and no kernel gives a core less than some tens of kilobytes.
double streaming_seconds(double bytes, double cores) {
  return bytes / core_bandwidth / std::pow(std::clamp(bytes / 1e5, 1.0, cores), 0.85);
}

}  // namespace

CostModel::CostModel(const Layout& layout, const Structure& structure, double solves)
    : rows_(static_cast<double>(structure.properties.rows)),
      entries_(static_cast<double>(structure.properties.nonzeros)),
      scalar_bytes_(structure.is_complex ? 16 : 8),
      sides_(structure.properties.hermitian() ? 1 : 2),
      solves_(solves) {
  const Communicator& comm = comm_of(layout);
  const double cores = comm.sum(thread_count());
  // Only the first rank's node factors, and few nodes have more cores than this.
  constexpr double cores_of_a_node = 64;
  direct_cores_ = std::min(cores, cores_of_a_node);
  const double bytes = (scalar_bytes_ + sizeof(LocalIndex)) * entries_ + 3 * scalar_bytes_ * rows_;
  host_pass_ = streaming_seconds(bytes, cores);
  constexpr double launches = 2e-5;
  const bool on_devices = comm.all(executor_of(layout).info().kind == BackendInfo::Kind::gpu);
  pass_ = on_devices ? std::min(bytes / device_bandwidth / comm.size() + launches, host_pass_) : host_pass_;
}

// Minimum degree and the elimination tree are serial.
double CostModel::analysis() const { return 0.9e-6 * rows_ + 20e-9 * entries_; }

double CostModel::factorization(const FillEstimate& factors) const {
  // Assembly and the first touch of its memory cost an entry about as much as a thousand flops.
  const double work = factors.flops / core_flops() + 25e-9 * factors.entries + 0.6e-6 * rows_;
  return work / std::pow(direct_cores_, 0.9) + solves_ * substitution(factors);
}

double CostModel::substitution(const FillEstimate& factors) const {
  return streaming_seconds(4 / sides_ * bytes_of(factors), direct_cores_) + 2 * host_pass_;
}

double CostModel::cholesky_flops_in(double seconds) const {
  return seconds * core_flops() * std::pow(direct_cores_, 0.9) / factors_from({1, 0}).flops;
}

FillEstimate CostModel::factors_from(const FillEstimate& cholesky) const {
  const double real_flops = scalar_bytes_ > sizeof(double) ? 4 : 1;
  return {sides_ * real_flops * cholesky.flops, sides_ * cholesky.entries};
}

}  // namespace linden
