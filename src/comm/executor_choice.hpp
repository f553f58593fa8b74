#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "comm/communicator.hpp"
#include "exec/devices.hpp"

namespace linden {

/// The executor that `--backend` means on each rank. If one rank cannot have it, all throw.
class ExecutorChoice {
 public:
  /// Below this, starting a device and waiting for it would cost more than it saves. An estimate.
  static constexpr GlobalIndex least_rows_for_a_gpu = 250'000;
  static constexpr int most_ranks_for_a_gpu = 4;

  /// `node` is this rank's part of `comm.split_by_node()`. Collective; ranks may give different names.
  ExecutorChoice(const Communicator& comm, const Communicator& node, std::string_view backend,
                 std::vector<DeviceSource> candidates = likely_device_sources());

  /// With "auto", a GPU if every rank has one and enough rows. Collective, since the first large
  /// system is what starts the GPUs.
  const Executor& for_rows(GlobalIndex rows);

 private:
  int place(const std::vector<gpu::DeviceInfo>& devices) const;
  void try_gpus(const std::vector<DeviceSource>& candidates);

  Communicator comm_, node_;
  std::optional<Executor> usual_, gpu_;
  std::vector<DeviceSource> untried_;
};

}  // namespace linden
