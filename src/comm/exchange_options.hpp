#pragma once

namespace linden {

class OptionReader;

/// How ranks talk inside an iteration. A Communicator carries these to all that is built on it.
struct ExchangeOptions {
  enum class Order { overlapped, plain };
  enum class Messages { persistent, nonblocking, alltoallv };
  enum class Buffers { automatic, staged, device };
  enum class Reductions { mpi, nccl };

  Order order = Order::overlapped;
  Messages messages = Messages::persistent;
  Buffers buffers = Buffers::automatic;
  Reductions reductions = Reductions::mpi;

  void describe(OptionReader& v);
  bool operator==(const ExchangeOptions&) const = default;
};

}  // namespace linden
