#pragma once

// Ranks that are threads of this process, so that a test can see what an MPI job would only hang on.

#include <functional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"

namespace linden::test {

struct RankEnd {
  enum class How {
    returned,
    threw,
    waiting,     ///< For a rank that has gone, or for one that waits itself.
    mismatched,  ///< It met a message of another kind or size than it expected.
  } how = How::returned;
  std::string error;
};

/// Runs `program` on each rank, until all have ended or none can go on.
std::vector<RankEnd> run_on_thread_ranks(int ranks, const std::function<void(const Communicator&)>& program);

}  // namespace linden::test
