#pragma once

#include <gtest/gtest.h>

#include "linden/solver.hpp"
#include "support/systems.hpp"

namespace linden::test {

struct Solved {
  Result result;
  Numbers x;
  double residual;  ///< Recomputed from the triplets.
};

/// Solves from a zero guess, on all ranks. `options` is JSON.
template <class T>
Solved solve(const Executor& executor, const Entries& A, const Numbers& b, const std::string& options = "{}");

/// Whether Linden claims to solve A x = b for a random b in at most `iterations`, and is right.
template <class T>
testing::AssertionResult solves(const Executor& executor, const Entries& A, const std::string& options,
                                int iterations = 10000);

}  // namespace linden::test
