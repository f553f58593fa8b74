#pragma once

#include "solve/ranks/options.hpp"
#include "solve/registry.hpp"

namespace linden {

/// The top level of a configuration.
struct SolverOptions {
  int version = 1;
  Json method = "auto";
  Json preconditioner = "auto";
  double tolerance = 1e-8;
  double absolute_tolerance = 0;
  double reduction = 0;
  int max_iterations = 10000;
  double max_seconds = 0;
  StorageOptions storage;
  RankOptions ranks;
  ExchangeOptions exchange;

  void describe(OptionReader& v) {
    v("version", version, {1, 1}, "The version of the configuration format");
    v("method", method, resolve_method, "The iterative method");
    v("preconditioner", preconditioner, resolve_preconditioner, "The preconditioner");
    v("tolerance", tolerance, {0, 1},
      "Stop when ‖b - A x‖ is at most this share of ‖b‖; 1e-5 by default for float");
    v("absolute_tolerance", absolute_tolerance, {}, "Stop also when ‖b - A x‖ is at most this");
    v("reduction", reduction, {0, 1}, "Stop also when ‖b - A x‖ is at most this share of the first guess's");
    v("max_iterations", max_iterations, {}, "The most iterations for one right-hand side");
    v("max_seconds", max_seconds, {}, "The most time for iterating on one right-hand side; 0 for no limit");
    v("storage", storage);
    v("ranks", ranks);
    v("exchange", exchange);
  }
};

}  // namespace linden
