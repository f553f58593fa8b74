#pragma once

#include <map>
#include <memory>

#include "dense/devices/protocol.hpp"
#include "exec/executor.hpp"

namespace linden::dense {

/// What a device's server keeps for one rank: that rank's shared memory, mapped again here, and the
/// copies that the device holds of parts of it. Destroying it frees both. Arguments are the rank's
/// addresses, and are checked.
class RankMemory {
 public:
  RankMemory(Executor device, std::size_t room) : device_(std::move(device)), room_(room) {}

  void attach(const Descriptor& file, std::span<std::byte> bytes);
  void detach(std::byte* start);
  bool hold(std::span<std::byte> bytes);
  void release(std::byte* start, std::span<std::byte> wanted);

  /// Where the server sees these bytes.
  std::byte* on_host(std::byte* start, std::size_t bytes) const;
  /// Null unless they are held.
  std::byte* on_device(std::byte* start, std::size_t bytes) const { return find(held_, start, bytes); }

 private:
  struct Range {
    std::shared_ptr<void> memory;
    std::size_t bytes;
  };
  using Ranges = std::map<std::byte*, Range>;
  static std::byte* find(const Ranges& ranges, std::byte* start, std::size_t bytes);

  Executor device_;
  std::size_t room_;
  Ranges mapped_, held_;
};

}  // namespace linden::dense
