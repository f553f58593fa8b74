#pragma once

// The collective operations of the wafer. Each returns its cycles.

#include <memory>

#include "wafer/machine/wafer.hpp"

namespace linden::wafer {

/// Whether each word is moved through the routers, or the load on the links is counted. Both give
/// the same numbers.
enum class Mode { messages, counted };

/// Who sends to whom in a reduction along a line of PEs (Luczynski et al., HPDC 2024).
enum class Reduction { star, chain, tree, two_phase };

/// A row or a column of PEs.
struct Line {
  int first, stride, length;

  static Line row(Grid grid, int y) { return {y * grid.width, 1, grid.width}; }
  static Line column(Grid grid, int x) { return {x, grid.width, grid.height}; }
  int operator[](int k) const { return first + k * stride; }

  /// A line's stream is its PEs' shares, end to end. Returns where each starts, and then the length.
  std::vector<int> starts(const Shares& shares) const;
};

class Network {
 public:
  /// The colours (virtual channels) that the operations below need in all. No two operations share one.
  static constexpr int colours = 11;

  virtual ~Network() = default;

  /// Each column of PEs multicasts its stream of `owned`, southwards and then northwards. A PE
  /// keeps the words at its `places`.
  virtual std::int64_t spread(Field<float>& owned, const Indices& places, Field<float>& kept) = 0;
  /// The reverse, along each row of PEs: a PE adds its `terms` to the passing words at its `places`,
  /// eastwards and then westwards, and each sum stops at its owner.
  virtual std::int64_t sum(Field<float>& terms, const Indices& places, Field<float>& owned) = 0;
  /// Sums the first `count` values along the rows and then the first column, into the first PE. The other
  /// PEs' values are overwritten.
  virtual std::int64_t reduce(Field<float>& values, int count, Reduction pattern) = 0;
  /// From the first PE to all.
  virtual std::int64_t broadcast(Field<float>& values, int count) = 0;
};

/// Throws InputError if the machine has too few colours. The wafer must outlive the result.
std::unique_ptr<Network> make_network(const Wafer& wafer, Mode mode);
std::unique_ptr<Network> make_routed_network(const Wafer& wafer);
std::unique_ptr<Network> make_counted_network(const Wafer& wafer);

/// For each PE of a line, those that send to it, nearest first. They lie after it, and no two
/// messages' paths cross.
std::vector<std::vector<int>> senders(Reduction pattern, int length);

}  // namespace linden::wafer
