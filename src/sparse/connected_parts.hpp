#pragma once

#include <functional>
#include <optional>
#include <span>

#include "comm/halo.hpp"
#include "graph/weak_components.hpp"

namespace linden {

/// The connected components of a graph that is spread over the ranks.
struct ConnectedParts {
  static constexpr LocalIndex alone = -1;

  LocalIndex count = 0;          ///< Over all ranks, of those with more than one row.
  HostVector<LocalIndex> part;   ///< Of each owned row, from 0; or `alone`.
  HostVector<double> potential;  ///< Of each owned row, if it was asked for.
};

/// `graph` has its columns numbered by `halo`, as a GhostedCsr does. An edge need be stored in one direction
/// only. Collective.
ConnectedParts connected_parts(const Pattern& graph, const Halo& halo, const IsEdge& is_edge);

/// Nothing if the entry at a position of a row is no edge. Otherwise the potential of the entry's column less
/// that of its row. It is asked only where the edge would join two parts.
using Link = std::function<std::optional<double>(LocalIndex row, Offset position)>;

/// The same, with potentials that follow a spanning forest which prefers the first links. Collective.
ConnectedParts parts_with_potentials(const Pattern& graph, const Halo& halo, std::span<const Link> links);

}  // namespace linden
