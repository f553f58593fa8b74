#include "comm/job_meter.hpp"

#include <array>

namespace linden {

JobMeter::JobMeter(const Communicator& comm) : comm_(comm) {
  if (comm.split_by_node().rank() == 0) meter_.emplace();
}

void JobMeter::restart() {
  if (meter_) meter_->restart();
}

Energy JobMeter::read() {
  const Energy here = meter_ ? meter_->read() : Energy{0.0, 0.0};
  std::array<double, 4> sums{here.processors.value_or(0), here.processors ? 0.0 : 1.0,
                             here.devices.value_or(0), here.devices ? 0.0 : 1.0};
  comm_.all_reduce(std::span<double>(sums), Combine::sum);
  const auto whole = [](double joules, double blind_nodes) {
    return blind_nodes == 0 ? std::optional(joules) : std::nullopt;
  };
  return {whole(sums[0], sums[1]), whole(sums[2], sums[3])};
}

}  // namespace linden
