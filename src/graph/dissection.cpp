#include "graph/dissection.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "graph/minimum_degree.hpp"
#include "graph/separator.hpp"

namespace linden {
namespace {

/// A part of the graph is a range of the ordering, which is rearranged in place. Its vertices' neighbours are
/// in it, or in separators.
using Range = std::span<LocalIndex>;

struct Piece {
  Range range;
  double separator = 0;  ///< The weight of the separator that cut it off.
};

class Dissection {
 public:
  Dissection(const Graph& graph, std::span<const LocalIndex> weights, const Poll& poll)
      : graph_(graph), weights_(weights), poll_(poll), local_(graph.vertices()) {}

  /// Orders the range as two parts and then their separator, and returns the parts. A range that is not worth
  /// dissecting is ordered completely, and gives two empty ones.
  std::array<Piece, 2> split(const Piece& piece) {
    const Range range = piece.range;
    for (LocalIndex i = 0; i < std::ssize(range); ++i) local_[range[i]] = i;
    if (worth_dissecting(piece)) {
      const HostVector<Part> part = find_separator(subgraph(range), weights_of(range), poll_);
      const std::size_t first = std::ranges::count(part, first_part),
                        second = std::ranges::count(part, second_part);
      if (std::min(first, second) > range.size() / 50) {
        const HostVector<LocalIndex> before(range.begin(), range.end());
        std::array<std::size_t, 3> next{0, first, first + second};
        for (std::size_t i = 0; i < before.size(); ++i) range[next[part[i]]++] = before[i];
        double weight = 0;
        for (const LocalIndex v : range.subspan(first + second)) {
          local_[v] = in_separator;
          weight += weights_[v];
        }
        return {Piece{range.first(first), weight}, Piece{range.subspan(first, second), weight}};
      }
    }
    order_leaf(range);
    return {};
  }

 private:
  static constexpr LocalIndex in_separator = -1;

  /// The first few levels always are. Below them, a cut takes time in proportion to the piece, and saves
  /// flops in proportion to the cube of a separator.
  bool worth_dissecting(const Piece& piece) const {
    constexpr double smallest = 200, least_pieces = 16, cube_per_vertex = 1000;
    const auto size = static_cast<double>(piece.range.size());
    return size > smallest &&
           (size > graph_.vertices() / least_pieces || std::pow(piece.separator, 3) > cube_per_vertex * size);
  }

  HostVector<LocalIndex> weights_of(std::span<const LocalIndex> vertices) const {
    HostVector<LocalIndex> weights(vertices.size());
    std::ranges::transform(vertices, weights.begin(), [&](LocalIndex v) { return weights_[v]; });
    return weights;
  }

  Graph subgraph(Range range) const {
    std::size_t most = 0;
    for (const LocalIndex v : range) most += graph_.neighbours(v).size();
    Graph result{HostVector<Offset>(range.size() + 1, 0), HostVector<LocalIndex>(most)};
    Offset used = 0;
    for (std::size_t i = 0; i < range.size(); ++i) {
      for (const LocalIndex u : graph_.neighbours(range[i])) {
        if (local_[u] != in_separator) result.adjacency[used++] = local_[u];
      }
      result.offsets[i + 1] = used;
    }
    result.adjacency.resize(used);
    return result;
  }

  /// Minimum degree, with the adjacent vertices of the separators as the halo.
  void order_leaf(Range range) const {
    const auto size = static_cast<LocalIndex>(range.size());
    Graph leaf;
    struct Crossing {
      LocalIndex outer, inner;
      Offset position;
      auto operator<=>(const Crossing&) const = default;
    };
    std::vector<Crossing> crossings;
    for (LocalIndex i = 0; i < size; ++i) {
      for (const LocalIndex u : graph_.neighbours(range[i])) {
        if (local_[u] == in_separator) crossings.push_back({u, i, std::ssize(leaf.adjacency)});
        leaf.adjacency.push_back(local_[u]);
      }
      leaf.offsets.push_back(std::ssize(leaf.adjacency));
    }
    std::ranges::sort(crossings);
    HostVector<LocalIndex> vertices(range.begin(), range.end());
    for (const auto& [outer, inner, position] : crossings) {
      if (outer != vertices.back()) {
        vertices.push_back(outer);
        leaf.offsets.push_back(leaf.offsets.back());
      }
      leaf.adjacency[position] = leaf.vertices() - 1;
      leaf.adjacency.push_back(inner);
      ++leaf.offsets.back();
    }
    const HostVector<LocalIndex> perm =
        minimum_degree(leaf, weights_of(vertices), leaf.vertices() - size, poll_);
    for (LocalIndex k = 0; k < size; ++k) range[k] = vertices[perm[k]];
  }

  const Graph& graph_;
  std::span<const LocalIndex> weights_;
  const Poll& poll_;
  HostVector<LocalIndex> local_;  ///< Each vertex's place in its range.
};

}  // namespace

HostVector<LocalIndex> parallel_dissection(const Graph& graph, std::span<const LocalIndex> weights,
                                           const Poll& poll) {
  HostVector<LocalIndex> perm = identity_permutation(graph.vertices());
  Dissection dissection(graph, weights, poll);
  for (std::vector<Piece> level{Piece{perm}}; !level.empty();) {
    std::ranges::sort(level, std::greater(), [](const Piece& piece) { return piece.range.size(); });
    std::vector<Piece> next(2 * level.size());
    for_each_part(static_cast<int>(level.size()),
                  [&](int k) { std::ranges::copy(dissection.split(level[k]), next.begin() + 2 * k); });
    std::erase_if(next, [](const Piece& piece) { return piece.range.empty(); });
    level = std::move(next);
  }
  return perm;
}

}  // namespace linden
