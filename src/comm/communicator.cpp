#include "comm/communicator.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "core/trace.hpp"
#include "exec/device_fault.hpp"
#include "linden/cancellation.hpp"

namespace linden {
namespace {

class TracedChannel final : public Channel {
 public:
  TracedChannel(std::unique_ptr<Channel> channel, std::int64_t bytes)
      : channel_(std::move(channel)), bytes_(bytes) {}

  void start() override {
    under_way_.emplace(trace::Kind::message, "halo exchange", "bytes sent", bytes_);
    channel_->start();
  }
  void wait() override {
    channel_->wait();
    under_way_.reset();
  }

 private:
  std::unique_ptr<Channel> channel_;
  std::int64_t bytes_;
  std::optional<trace::Span> under_way_;
};

}  // namespace

Communicator::Communicator(std::shared_ptr<const Transport> transport) {
  if (!transport || transport->size() == 1) return;
  rank_ = transport->rank();
  size_ = transport->size();
  transport_ = std::move(transport);
}

Communicator Communicator::world() {
  static const Communicator all(mpi_world());
  return all;
}

std::unique_ptr<InFlight> Communicator::start(std::span<const Message> sends,
                                              std::span<const Message> receives) const {
  if (!transport_ || (sends.empty() && receives.empty())) return nullptr;
  return transport_->start(sends, receives);
}

Communicator Communicator::with(const ExchangeOptions& options, std::shared_ptr<const Nccl> nccl) const {
  Communicator result = *this;
  result.exchange_ = options;
  result.nccl_ = std::move(nccl);
  return result;
}

std::unique_ptr<Channel> Communicator::open(std::vector<Message> sends, std::vector<Message> receives) const {
  if (!transport_) return nullptr;
  std::int64_t bytes = 0;
  for (const Message& message : sends) bytes += static_cast<std::int64_t>(message.bytes);
  std::unique_ptr<Channel> channel =
      transport_->open(std::move(sends), std::move(receives), exchange_.messages);
  if (channel && trace::on()) return std::make_unique<TracedChannel>(std::move(channel), bytes);
  return channel;
}

std::int64_t Communicator::total(std::span<const Parcel> parcels) {
  std::int64_t count = 0;
  for (const Parcel& parcel : parcels) count += parcel.count;
  return count;
}

std::vector<Parcel> Communicator::take_parcels(std::span<std::int64_t> counts) {
  std::vector<Parcel> parcels;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) parcels.push_back({rank, std::exchange(counts[rank], 0)});
  }
  return parcels;
}

std::vector<Parcel> Communicator::announce(std::span<const Parcel> sent) const {
  std::vector<Parcel> to_others, received;
  for (const Parcel& parcel : sent) {
    if (parcel.count > 0) (parcel.rank == rank_ ? received : to_others).push_back(parcel);
  }
  if (transport_) std::ranges::copy(transport_->announce(to_others), std::back_inserter(received));
  std::ranges::sort(received, {}, &Parcel::rank);
  return received;
}

void Communicator::announce(std::span<const Parcel> sent, std::span<Parcel> received) const {
  const auto counts_of = [](std::span<const Parcel> parcels) {
    std::vector<Message> messages;
    for (const Parcel& parcel : parcels)
      messages.push_back({parcel.rank, const_cast<std::int64_t*>(&parcel.count), sizeof parcel.count});
    return messages;
  };
  start(counts_of(sent), counts_of(received)).reset();
}

void Communicator::deliver(const void* out, std::span<const Parcel> sent, void* in,
                           std::span<const Parcel> received, std::size_t element_bytes) const {
  const auto cut = [&](const void* data, std::span<const Parcel> parcels, Message& own) {
    std::vector<Message> messages;
    auto* next = static_cast<char*>(const_cast<void*>(data));
    for (const auto& [rank, count] : parcels) {
      if (count == 0) continue;
      (rank == rank_ ? own : messages.emplace_back()) = {rank, next, count * element_bytes};
      next += count * element_bytes;
    }
    return messages;
  };
  Message from{}, to{};
  const std::unique_ptr<InFlight> messages = start(cut(out, sent, from), cut(in, received, to));
  if (from.bytes > 0) std::memcpy(to.data, from.data, from.bytes);
}

void Communicator::together(const std::function<void()>& work) const {
  if (!transport_) return work();
  // The first character says which kind of error the rest describes.
  std::string report;
  try {
    work();
  } catch (const InputError& error) {
    report = std::string("i") + error.what();
  } catch (const Breakdown& error) {
    report = std::string("b") + error.what();
  } catch (const Cancelled& error) {
    report = std::string("c") + error.what();
  } catch (const DeviceFault& error) {
    report = std::string("f") + error.what();
  } catch (const ResourceError& error) {
    report = std::string("r") + error.what();
  } catch (const std::bad_alloc&) {
    report = "rout of memory";
  } catch (const std::exception& error) {
    report = std::string("e") + error.what();
  }
  const int first = min(report.empty() ? size_ : rank_);
  if (first == size_) return;
  broadcast(report, first);
  const std::string message = report.substr(1);
  if (report[0] == 'i') throw InputError(message);
  if (report[0] == 'b') throw Breakdown(message);
  if (report[0] == 'c') throw Cancelled(message);
  if (report[0] == 'f') throw DeviceFault(message);
  if (report[0] == 'r') throw ResourceError(message);
  throw Error(message);
}

void Communicator::rethrow_if_alone() const {
  try {
    throw;
  } catch (const OutOfMemory&) {
    if (transport_) throw;
  } catch (const std::bad_alloc&) {
    if (transport_) throw;
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller's handler goes on.
  }
}

Communicator Communicator::split(int colour) const {
  return transport_ ? Communicator(transport_->split(colour)) : *this;
}

Communicator Communicator::split_by_node() const {
  return transport_ ? Communicator(transport_->split_by_node()) : *this;
}

void Communicator::abort(int status) const {
  if (transport_) transport_->abort(status);
  std::_Exit(status);
}

}  // namespace linden
