#include "wafer/machine/wafer.hpp"

#include "core/fail.hpp"

namespace linden::wafer {

Wafer::Wafer(const Machine& machine, Grid grid)
    : machine_(machine), grid_(grid), used_bytes_(grid.pes(), machine.code_bytes) {}

Field<float> Wafer::allocate(std::string_view name, const Shares& shares) {
  reserve(name, shares, sizeof(float));
  return {shares, filled(shares.total(), 0.0F), sizeof(float)};
}

void Wafer::reserve(std::string_view name, const Shares& shares, int element_bytes) {
  for (int pe = 0; pe < grid_.pes(); ++pe) {
    used_bytes_[pe] += std::int64_t{shares.count(pe)} * element_bytes;
    if (used_bytes_[pe] > machine_.memory_bytes) {
      fail<ResourceError>("PE ({}, {}) overflows: with {} it needs {} bytes, and it has {}", pe % grid_.width,
                          pe / grid_.width, name, used_bytes_[pe], machine_.memory_bytes);
    }
  }
  words_ += shares.total();
}

// Each channel enters at the grid's edge, serves a band of rows, and moves a word a cycle.
void Wafer::cross_link(Step step, const Shares& shares, int element_bytes) {
  const int channels = std::min(machine_.link_channels, grid_.height);
  std::int64_t words = 0, cycles = 0;
  for (int channel = 0; channel < channels; ++channel) {
    const int top = grid_.height * channel / channels, bottom = grid_.height * (channel + 1) / channels;
    std::int64_t band_words = 0;
    for (int pe = top * grid_.width; pe < bottom * grid_.width; ++pe)
      band_words += (std::int64_t{shares.count(pe)} * element_bytes + 3) / 4;
    cycles = std::max(cycles, band_words + machine_.latency(grid_.width + bottom - top - 1));
    words += band_words;
  }
  cost_.link_bytes += 4 * words;
  cost_[step] += machine_.link_latency_seconds +
                 std::max(4 * static_cast<double>(words) / machine_.link_bytes_per_second,
                          static_cast<double>(cycles) / machine_.clock_hertz);
}

void Wafer::charge_cycles(Step step, std::int64_t cycles) {
  cost_.cycles += cycles;
  cost_[step] += static_cast<double>(cycles) / machine_.clock_hertz;
}

void Wafer::charge_worker(Step step, std::int64_t bytes) {
  cost_[step] += static_cast<double>(bytes) / machine_.worker_bytes_per_second;
}

Cost session_cost(const Machine& machine, std::int64_t bytes_in, std::int64_t bytes_out) {
  Cost cost;
  cost[Step::start] = machine.start_seconds + static_cast<double>(bytes_in) / machine.user_bytes_per_second;
  cost[Step::deliver] = static_cast<double>(bytes_out) / machine.user_bytes_per_second;
  return cost;
}

}  // namespace linden::wafer
