#pragma once

// What each simulated rank asks of MPI, counted through the profiling interface.

namespace linden::smpi {

struct Traffic {
  int messages = 0;     ///< Sent to one rank, outside the halos' persistent channels.
  int collectives = 0;  ///< Each costs a rank about log₂ of the ranks in messages.
};

/// The calling rank's, since it last called this.
Traffic take_traffic();

}  // namespace linden::smpi
