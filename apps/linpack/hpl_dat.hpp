#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "linpack/run.hpp"

namespace linden::dense {

/// HPL's input file: 31 lines, each known by its position, with its values first and any comment after.
struct HplDat {
  static constexpr int orders_line = 6;
  enum class Destination { standard_output, standard_error, file };

  /// Where HPL would read a word as zero, or 1e5 as 1, this refuses the line. `name` is for messages.
  static HplDat parse(std::string_view text, const std::string& name);
  /// Refuses a grid that needs more.
  void require_ranks(int ranks, const std::string& name) const;

  /// Every combination, in HPL's order.
  std::vector<HplCase> cases() const;

  Destination destination = Destination::standard_output;
  std::string output_file;
  std::vector<Offset> orders, blocks;
  std::vector<GridShape> grids;
  /// HPL skips its test if this is not positive. Linden then tests against the usual one.
  double threshold = ResidualTest::usual_threshold;
  std::vector<Offset> depths;
  /// For each combination of the keys that have no effect, its part of a run's code.
  std::vector<std::string> variants;
};

}  // namespace linden::dense
