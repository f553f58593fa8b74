#pragma once

#include "comm/communicator.hpp"
#include "exec/executor.hpp"

namespace linden::bench {

/// Bytes per second that all ranks together stream from memory: the better of a dot product and a
/// vector update, with the executor's own kernels, on arrays far larger than the caches. Collective.
template <class T = double>
double memory_roof(const Executor& executor, const Communicator& comm, Memory memory = Memory::device);

/// The size of this rank's two arrays together. Collective.
std::int64_t stream_bytes(const Executor& executor, const Communicator& comm);

}  // namespace linden::bench
