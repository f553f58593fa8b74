#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "core/host_memory.hpp"
#include "exec/emulated/fiber.hpp"

namespace linden::emulated {

/// Runs the threads of one block as fibers. The lanes of a group take turns from one shuffle to
/// the next; a group runs on alone until a barrier, so a missing barrier shows.
class Block {
 public:
  static constexpr int size = 128;
  using Body = void (*)(const void* context, int thread);

  explicit Block(int group_size);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Calls `body` on each thread. Throws if the threads part ways at a shuffle or barrier.
  void run(Body body, const void* context);

  int group_size() const { return group_size_; }
  void barrier() { stop_at(barrier_stop); }
  void group_barrier() { stop_at(group_barrier_stop); }
  std::uint64_t ballot(bool vote);

  template <class V>
  V shuffle(const V& value, int from) {
    static_assert(sizeof(V) <= largest_shuffled);
    // Two sets of slots: the first lane offers its next value before the last has read this one.
    std::byte* slots = slots_[shuffles_ % 2].data();
    std::memcpy(slots + lane(current_) * sizeof(V), &value, sizeof(V));
    stop_at(sizeof(V));
    V result;
    std::memcpy(static_cast<void*>(&result), slots + lane(from) * sizeof(V), sizeof(V));
    return result;
  }

 private:
  /// Where a thread waits: one of the `_stop`s, or a shuffle of so many bytes.
  static constexpr int barrier_stop = 0, end_stop = -1;
  static constexpr std::size_t largest_shuffled = 1024, largest_group = 64;
  static constexpr int ballot_stop = largest_shuffled + 1, group_barrier_stop = largest_shuffled + 2;

  int lane(int thread) const { return thread & (group_size_ - 1); }
  void stop_at(int stop);
  void leave(const char* fault);
  void restart();

  int group_size_, current_ = 0, group_stop_ = 0, block_stop_ = 0;
  unsigned shuffles_ = 0;
  Body body_ = nullptr;
  const void* context_ = nullptr;
  const char* fault_ = nullptr;
  Fiber host_;
  std::array<Fiber, size> fibers_;
  HostVector<std::byte> stacks_;
  std::array<HostVector<std::byte>, 2> slots_;
  std::array<std::uint64_t, 2> votes_{};
};

/// What a kernel sees of the emulator; see exec/gpu/lanes.hpp.
class Thread {
 public:
  static constexpr int block_size = Block::size;
  Thread(Block& fibers, int index, int block, int blocks)
      : fibers_(fibers), index_(index), block_(block), blocks_(blocks) {}

  int index() const { return index_; }
  int block() const { return block_; }
  int blocks() const { return blocks_; }
  int group_size() const { return fibers_.group_size(); }
  std::uint64_t ballot(bool vote) const { return fibers_.ballot(vote); }
  void group_barrier() const { fibers_.group_barrier(); }
  void barrier() const { fibers_.barrier(); }
  template <class V>
  V shuffle(const V& value, int lane) const {
    return fibers_.shuffle(value, lane);
  }
  // Threads change only at shuffles and barriers, so plain accesses are atomic and ordered.
  unsigned increment(unsigned* counter) const { return (*counter)++; }
  void fence() const {}

 private:
  Block& fibers_;
  int index_, block_, blocks_;
};

}  // namespace linden::emulated
