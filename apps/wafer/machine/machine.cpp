#include "wafer/machine/machine.hpp"

#include "core/fail.hpp"
#include "core/json_text.hpp"
#include "core/number.hpp"

namespace linden::wafer {

std::string Grid::name() const { return fmt::format("{}x{}", width, height); }

void Machine::describe(OptionReader& v) {
  constexpr Bounds side{1, 4096}, rate{1, 1e18}, seconds{0, 1e6}, cycles{1, 1000};
  v("version", version, {1, 1}, "The version of the machine format");
  v("width", grid.width, side, "Usable PEs from west to east");
  v("height", grid.height, side, "Usable PEs from north to south");
  v("clock_hertz", clock_hertz, rate, "Cycles a second");
  // The upper limit keeps a PE's own indices within 16 bits.
  v("memory_bytes", memory_bytes, {64, 256 * 1024}, "Of one PE, for code and data");
  v("code_bytes", code_bytes, {0, 256 * 1024}, "The part of that memory that code and stack take");
  v("nonzero_cycles", nonzero_cycles, cycles, "For one entry of a sparse product");
  v("element_cycles", element_cycles, cycles, "For one multiply-add on consecutive data");
  v("division_cycles", division_cycles, cycles, "For one division");
  v("hop_cycles", hop_cycles, {1, 100}, "From a router to its neighbour");
  v("ramp_cycles", ramp_cycles, {1, 100}, "Between a PE and its router, each way");
  v("queue_words", queue_words, {2, 100}, "What a router's input holds of one colour");
  v("colours", colours, {1, 64}, "The virtual channels that a program may use");
  v("link_bytes_per_second", link_bytes_per_second, rate, "Of the host link");
  v("link_latency_seconds", link_latency_seconds, seconds, "For each array that crosses the host link");
  v("link_channels", link_channels, side, "Where the host link enters the grid; a word a cycle each");
  v("start_seconds", start_seconds, seconds, "To start a program on the wafer");
  v("worker_bytes_per_second", worker_bytes_per_second, rate, "Of the memory of the wafer's host");
  v("user_bytes_per_second", user_bytes_per_second, rate, "Between that host and the user's machine");
  v("gpu_bytes_per_second", gpu_bytes_per_second, rate, "Of the memory of the GPU to compare with");
}

bool is_built_in(std::string_view name) { return name == "wse2" || name == "wse3"; }

Machine built_in_machine(std::string_view name) {
  if (!is_built_in(name)) fail("there is no built-in machine \"{}\" (known: wse2, wse3)", name);
  return name == "wse2" ? Machine{.grid = {750, 994}, .clock_hertz = 850e6} : Machine{};
}

Machine parse_machine(std::string_view text, const std::string& path) {
  return read_options<Machine>(parse_machine_file(text, path));
}

Grid parse_grid(std::string_view text, const Machine& machine) {
  Grid grid;
  if (!parse_pair(text, "xX", grid.width, grid.height) || grid.width < 1 || grid.height < 1)
    fail("--grid needs a width and a height of at least 1, such as 32x24, not \"{}\"", text);
  if (grid.width > machine.grid.width || grid.height > machine.grid.height)
    fail("--grid {} does not lie within the machine's {} PEs", grid.name(), machine.grid.name());
  return grid;
}

}  // namespace linden::wafer
