#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/communicator.hpp"

namespace linden::dense {

/// Sends a panel along a grid row while the ranks compute. It goes down a binary tree, but the root's
/// right-hand neighbour, whose turn to factor is next, gets it first and passes nothing on. Of two
/// broadcasts on one communicator, a rank starts the second only when the first has arrived.
class Broadcast {
 public:
  Broadcast() = default;
  Broadcast(const Communicator& comm, int root, std::vector<std::span<std::byte>> pieces);

  /// Moves the messages along, without waiting.
  void advance();
  bool has_arrived() const { return !arriving_; }
  /// Whether the pieces may be overwritten.
  bool is_over() const { return !arriving_ && !leaving_; }

 private:
  std::vector<Message> messages(int place) const;
  void pass_on();

  Communicator comm_;
  int root_ = 0, place_ = 0;  ///< Places count from the root.
  std::vector<std::span<std::byte>> pieces_;
  std::unique_ptr<InFlight> arriving_, leaving_;
};

}  // namespace linden::dense
