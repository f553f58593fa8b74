#pragma once

// Where fronts live. Delayed pivots make them larger than the analysis foresaw, so both kinds of memory can
// grow.

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "solve/direct/kernels.hpp"

namespace linden::direct {

/// Whether so many more bytes are free. Asking the system takes longer than a small factorization, so a small
/// request is granted unasked.
inline bool has_room(double bytes) {
  return bytes < (16 << 20) || bytes <= static_cast<double>(available_host_bytes());
}

inline void require_room(double bytes, const char* purpose) {
  if (has_room(bytes)) return;
  fail<ResourceError>("lu needs {:.0f} MiB for {}, and {} MiB are free; use an iterative preconditioner",
                      bytes / (1 << 20), purpose, available_host_bytes() >> 20);
}

/// Hands out consecutive pieces of a task's share of the factors, and of further chunks once that is used up.
template <class E>
class Arena {
 public:
  Arena() = default;
  explicit Arena(std::span<E> share) : free_(share), chunk_size_(share.size() / 4 + 256) {}

  E* take(std::size_t count) {
    const std::size_t padded = count + kernels::front_padding;
    if (padded > free_.size()) {
      const std::size_t size = std::max(padded, chunk_size_);
      require_room(static_cast<double>(size * sizeof(E)), "delayed pivots");
      free_ = chunks_.emplace_back(size);
    }
    E* piece = free_.data();
    free_ = free_.subspan(count);
    return piece;
  }

  /// Takes back the end of the last piece.
  void give_back(std::size_t count) { free_ = {free_.data() - count, free_.size() + count}; }

 private:
  std::span<E> free_;
  std::size_t chunk_size_ = 0;
  std::vector<HostVector<E>> chunks_;
};

/// One thread's spare contribution blocks. The last one returned is the next one taken, so it is still in
/// cache.
template <class T>
class BlockPool {
 public:
  HostVector<T> take(std::size_t count) {
    count += kernels::front_padding;
    if (count > largest_kept) {
      require_room(static_cast<double>(count * sizeof(T)), "a frontal matrix");
      return HostVector<T>(count);
    }
    std::vector<HostVector<T>>& spares = spares_of(std::bit_ceil(count));
    if (spares.empty()) return HostVector<T>(std::bit_ceil(count));
    HostVector<T> block = std::move(spares.back());
    spares.pop_back();
    return block;
  }

  void give_back(HostVector<T> block) {
    if (block.size() <= largest_kept) spares_of(block.size()).push_back(std::move(block));
  }

 private:
  static constexpr std::size_t largest_kept = (std::size_t{2} << 20) / sizeof(T);

  std::vector<HostVector<T>>& spares_of(std::size_t size) { return spares_[std::bit_width(size)]; }

  std::array<std::vector<HostVector<T>>, std::bit_width(largest_kept) + 1> spares_;
};

}  // namespace linden::direct
