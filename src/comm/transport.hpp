#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "comm/exchange_options.hpp"

namespace linden {

enum class Combine { sum, max, min };

/// Bytes for, or from, another rank.
struct Message {
  int rank;
  void* data;
  std::size_t bytes;
};

/// How many elements go to, or come from, one rank.
struct Parcel {
  int rank;
  std::int64_t count;
};

/// Messages under way; destroying this waits for them, but not for long if an exception is the cause.
class InFlight {
 public:
  virtual ~InFlight() = default;
};

/// The same messages, between the same buffers, again and again.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void start() = 0;
  virtual void wait() = 0;
};

/// The few calls through which several ranks talk. A single rank has no transport.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual void all_reduce(std::span<double> values, Combine how) const = 0;
  virtual void all_reduce(std::span<std::int64_t> values, Combine how) const = 0;
  /// The sums replace `values` by the time that the result is destroyed.
  virtual std::unique_ptr<InFlight> start_sum(std::span<double> values) const = 0;
  /// Every rank gives `bytes` and gets every rank's.
  virtual void all_gather(const void* mine, void* all, std::size_t bytes) const = 0;
  /// Tells some other ranks their counts, and returns those that this rank is told, in any order.
  virtual std::vector<Parcel> announce(std::span<const Parcel> sent) const = 0;
  virtual void broadcast(void* data, std::size_t bytes, int root) const = 0;
  /// Messages between two ranks arrive in the order sent.
  virtual std::unique_ptr<InFlight> start(std::span<const Message> sends,
                                          std::span<const Message> receives) const = 0;
  /// Each list has a rank at most once, and lies in one buffer, in order. Null if this rank need
  /// take no part. It does not communicate, and the transport must outlive the channel.
  virtual std::unique_ptr<Channel> open(std::vector<Message> sends, std::vector<Message> receives,
                                        ExchangeOptions::Messages how) const = 0;
  /// Whether a channel's buffers may be in the memory of this device back end.
  virtual bool reaches(std::string_view backend) const = 0;
  /// The ranks that give the same colour, in the same order; null for a negative colour.
  virtual std::unique_ptr<Transport> split(int colour) const = 0;
  /// The ranks that share this one's memory.
  virtual std::unique_ptr<Transport> split_by_node() const = 0;
  /// Whether all ranks make this call within `seconds`, whatever else they left unfinished.
  virtual bool meet(double seconds) const = 0;
  /// See Communicator.
  virtual bool is_first_to_fail(double seconds) const = 0;
  [[noreturn]] virtual void abort(int status) const = 0;
};

/// All the ranks of the job, starting MPI if need be; null if no launcher started the program.
std::shared_ptr<const Transport> mpi_world();

}  // namespace linden
