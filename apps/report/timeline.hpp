#pragma once

#include <string>

#include "comm/communicator.hpp"

namespace linden::report {

/// Starts to record on every rank at once. Collective.
void start_timeline(const Communicator& comm);

/// Ends the recording, and writes it in the Trace Event format that Perfetto reads: a process for each rank,
/// and a thread for each lane. Returns how many events there was no room for. Collective.
std::int64_t write_timeline(const Communicator& comm, const std::string& path,
                            const std::string& command_line);

}  // namespace linden::report
