#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "core/energy.hpp"

namespace linden {

/// The energy of all the nodes that a group of ranks runs on, whatever else runs there.
class JobMeter {
 public:
  /// Starts measuring. Collective.
  explicit JobMeter(const Communicator& comm);

  void restart();
  /// Since construction, or the last `restart`. A part that one node cannot measure is empty. Collective.
  Energy read();

 private:
  Communicator comm_;
  std::optional<EnergyMeter> meter_;  ///< On the first rank of each node.
};

inline Energy operator/(Energy energy, double divisor) {
  if (energy.processors) *energy.processors /= divisor;
  if (energy.devices) *energy.devices /= divisor;
  return energy;
}

}  // namespace linden
