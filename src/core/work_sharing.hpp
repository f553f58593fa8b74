#pragma once

// For work whose parallelism runs out at one grain and goes on at a finer one, as at the top of an
// elimination tree. Kernels of every SIMD level include this header, so it defines nothing but templates.

#include "core/team.hpp"

namespace linden {

/// Like `run_parts`, with a part for each of `threads`. A thread that has finished its part takes the pieces
/// that the others offer, until all have finished.
void run_and_help(int threads, PartBody body, const void* context);

/// Calls `body(context, piece)` for each piece, and returns when all are done. Within `run_and_help`, idle
/// threads take some of them. The body must not throw.
void run_pieces(int pieces, PartBody body, const void* context);

template <class Body>
void for_each_helping_thread(int threads, const Body& body) {
  run_and_help(
      threads, [](const void* context, int thread) { (*static_cast<const Body*>(context))(thread); }, &body);
}

template <class Body>
void for_each_piece(int pieces, const Body& body) {
  run_pieces(
      pieces, [](const void* context, int piece) { (*static_cast<const Body*>(context))(piece); }, &body);
}

}  // namespace linden
