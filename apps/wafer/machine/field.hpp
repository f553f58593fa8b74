#pragma once

// Data in the PEs' memories.

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/host_memory.hpp"
#include "linden/types.hpp"

namespace linden::wafer {

/// How many elements of an array each PE has. Copies are cheap.
class Shares {
 public:
  Shares() = default;
  explicit Shares(std::span<const int> counts) {
    std::vector<Offset> starts(counts.size() + 1);
    for (std::size_t pe = 0; pe < counts.size(); ++pe) starts[pe + 1] = starts[pe] + counts[pe];
    owner_ = std::make_shared<const std::vector<Offset>>(std::move(starts));
    starts_ = *owner_;
  }
  static Shares equal(int pes, int count) { return Shares(std::vector(pes, count)); }

  /// Where a PE's elements start when all are laid end to end. `pe` may be one past the last.
  Offset start(int pe) const { return starts_[pe]; }
  int count(int pe) const { return static_cast<int>(starts_[pe + 1] - starts_[pe]); }
  int most() const {
    int largest = 0;
    for (int pe = 0; pe + 1 < std::ssize(starts_); ++pe) largest = std::max(largest, count(pe));
    return largest;
  }
  Offset total() const { return starts_.back(); }

 private:
  std::shared_ptr<const std::vector<Offset>> owner_;
  std::span<const Offset> starts_;
};

/// An array distributed over the PEs. Only the simulated hardware can access it: each PE its own share, the
/// network, and the host link.
template <class T>
class Field {
  static_assert(sizeof(T) <= 4, "a PE has nothing wider than 32 bits");

 public:
  const Shares& shares() const { return shares_; }

 private:
  friend class Wafer;
  friend class Pe;
  friend class Traffic;
  friend class CountedNetwork;

  Field(Shares shares, HostVector<T> data, int element_bytes)
      : shares_(std::move(shares)), data_(std::move(data)), element_bytes_(element_bytes) {}

  std::span<T> on(int pe) { return {data_.data() + shares_.start(pe), std::size_t(shares_.count(pe))}; }
  std::span<const T> on(int pe) const {
    return {data_.data() + shares_.start(pe), std::size_t(shares_.count(pe))};
  }

  Shares shares_;
  HostVector<T> data_;
  int element_bytes_;  ///< On the wafer, where small indices take 16 bits.
};

using Indices = Field<std::int32_t>;

/// What an index below `bound` takes on the wafer.
constexpr int index_bytes(Offset bound) { return bound <= 1 << 16 ? 2 : 4; }

}  // namespace linden::wafer
