#pragma once

#include <vector>

#include "dense/crew.hpp"

namespace linden::dense {

/// Times a crew on products shaped like LU's updates. Rates are flop/s. Not collective, and not
/// inside `Crew::run`. It clears the crew's tallies.
class GemmTrial {
 public:
  /// `together` needs more memory, and so must be announced.
  GemmTrial(Crew& crew, Scalar scalar, Offset block, bool for_all_at_once = false);

  /// One worker while the others rest, at its best; a device with the operands in its own memory.
  double alone(int worker, double seconds);
  /// All workers at once, with the operands on the host. Each call sizes its products from the last
  /// one's pace, so the first reads low.
  double together(double seconds);
  /// Quickly: each device alone, then the sum of the cores.
  std::vector<double> devices_then_cores();

 private:
  Product product(int column, Offset rows) const;

  Crew& crew_;
  Product first_;  ///< The others differ in their C.
  int columns_;
  double pace_ = 0;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace linden::dense
