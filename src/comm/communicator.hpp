#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "comm/transport.hpp"
#include "core/host_memory.hpp"

namespace linden {

class Nccl;

/// A group of ranks; by default, this process alone. Every call but `rank`, `size`, `start`,
/// `abort` and those about known neighbours or the exchange is collective. Copies are cheap.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(std::shared_ptr<const Transport> transport);
  /// All the ranks that the launcher started.
  static Communicator world();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool operator==(const Communicator& other) const { return transport_ == other.transport_; }

  /// For `double` and `std::int64_t`.
  template <class N>
  void all_reduce(std::span<N> values, Combine how) const {
    if (transport_) transport_->all_reduce(values, how);
  }
  /// The sums replace `values` by the time that the result is destroyed.
  [[nodiscard]] std::unique_ptr<InFlight> start_sum(std::span<double> values) const {
    return transport_ ? transport_->start_sum(values) : nullptr;
  }
  template <class N>
  N sum(N value) const {
    return reduced(value, Combine::sum);
  }
  template <class N>
  N max(N value) const {
    return reduced(value, Combine::max);
  }
  template <class N>
  N min(N value) const {
    return reduced(value, Combine::min);
  }
  bool any(bool value) const { return max<std::int64_t>(value) != 0; }
  bool all(bool value) const { return !any(!value); }
  void barrier() const { any(false); }

  template <class T>
  std::vector<T> all_gather(const T& mine) const {
    std::vector<T> all(size_, mine);
    if (transport_) transport_->all_gather(&mine, all.data(), sizeof(T));
    return all;
  }

  /// For a string or vector of plain elements, whose size only the root need know.
  template <class Container>
  void broadcast(Container& elements, int root = 0) const {
    if (!transport_) return;
    std::size_t count = elements.size();
    transport_->broadcast(&count, sizeof count, root);
    elements.resize(count);
    transport_->broadcast(elements.data(), count * sizeof(elements[0]), root);
  }

  // Lists of parcels are in the order of the ranks, and may name this one.

  /// Finds who sends to this rank, at a cost that grows with the neighbours and only with the logarithm of
  /// the ranks. Empty parcels are not announced.
  std::vector<Parcel> announce(std::span<const Parcel> sent) const;
  /// The same among known neighbours, which are other ranks: sets the counts of `received`.
  void announce(std::span<const Parcel> sent, std::span<Parcel> received) const;
  /// Cuts `out` into the parcels `sent`, and returns those `received`, joined. Only these neighbours take
  /// part.
  template <class T>
  HostVector<T> deliver(std::span<const T> out, std::span<const Parcel> sent,
                        std::span<const Parcel> received) const {
    HostVector<T> in(total(received));
    deliver(out.data(), sent, in.data(), received, sizeof(T));
    return in;
  }

  /// Rank r is sent the next `counts[r]` of `out`. Returns what arrives, in the order of the
  /// senders, and replaces `counts` with how much came from each.
  template <class T>
  HostVector<T> all_to_all(std::span<const T> out, std::vector<std::int64_t>& counts) const {
    const std::vector<Parcel> sent = take_parcels(counts), received = announce(sent);
    for (const auto& [rank, count] : received) counts[rank] = count;
    return deliver(out, sent, received);
  }

  /// Messages to and from other ranks.
  [[nodiscard]] std::unique_ptr<InFlight> start(std::span<const Message> sends,
                                                std::span<const Message> receives) const;

  /// The same ranks, and equal to this communicator, with other options.
  Communicator with(const ExchangeOptions& options, std::shared_ptr<const Nccl> nccl) const;
  const ExchangeOptions& exchange() const { return exchange_; }
  /// Null unless NCCL is to sum what is on the devices.
  const Nccl* nccl() const { return nccl_.get(); }
  /// See Transport, for both.
  std::unique_ptr<Channel> open(std::vector<Message> sends, std::vector<Message> receives) const;
  bool reaches(std::string_view backend) const { return transport_ && transport_->reaches(backend); }

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the
  /// error of the first such rank.
  void together(const std::function<void()>& work) const;

  /// For a handler that would recover from the error that it has caught. Rethrows a failed allocation that no
  /// `together` has shared, since the other ranks have gone on without this one. Not collective.
  void rethrow_if_alone() const;

  /// A rank with a negative colour is left alone.
  Communicator split(int colour) const;
  Communicator split_by_node() const;

  /// For leaving after an error: whether every rank gets here within `seconds`.
  bool meet(double seconds) const { return !transport_ || transport_->meet(seconds); }
  /// How long the ranks may take to find the same error.
  static constexpr double patience_seconds = 3;
  /// After a failed `meet`: whether this is the one rank to report, of those that make this call. That is the
  /// lowest of those that come within `seconds` of each other.
  bool is_first_to_fail(double seconds) const { return !transport_ || transport_->is_first_to_fail(seconds); }
  /// Ends every rank. Only a program's `main` may decide that.
  [[noreturn]] void abort(int status) const;

 private:
  friend int to_fortran_handle(const Communicator& comm);

  template <class N>
  N reduced(N value, Combine how) const {
    std::conditional_t<std::is_floating_point_v<N>, double, std::int64_t> wide = value;
    all_reduce(std::span(&wide, 1), how);
    return static_cast<N>(wide);
  }
  static std::int64_t total(std::span<const Parcel> parcels);
  /// The counts that are not zero, which are then cleared.
  static std::vector<Parcel> take_parcels(std::span<std::int64_t> counts);
  void deliver(const void* out, std::span<const Parcel> sent, void* in, std::span<const Parcel> received,
               std::size_t element_bytes) const;

  std::shared_ptr<const Transport> transport_;
  std::shared_ptr<const Nccl> nccl_;
  ExchangeOptions exchange_;
  int rank_ = 0, size_ = 1;
};

}  // namespace linden
