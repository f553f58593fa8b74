#pragma once

#include <array>
#include <optional>

#include "bench/scaling/operation.hpp"

namespace linden::bench {

/// The largest relative errors that the model has shown for an operation, rounded up. No GPU has run Linden,
/// so the true error is not known. `make check-model` and `make bench-model` fail if they find a larger one.
struct KnownError {
  double simulated;                 ///< In the time, against Linden's own code on a simulated cluster.
  std::optional<double> published;  ///< In the time, against another library's runs on JUPITER.
  /// How many times too late the model has strong scaling end, against the same runs.
  std::optional<double> strong_limit;
};

inline KnownError known_error(Operation operation) {
  constexpr std::array<KnownError, operation_names.size()> errors{
      {{0.1, 0.35, {}}, {0.2, {}, 2}, {0.15, {}, 4}, {0.35, {}, {}}, {0.25, {}, {}}}};
  return errors[static_cast<int>(operation)];
}

}  // namespace linden::bench
