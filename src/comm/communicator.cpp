#include "comm/communicator.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <optional>

#include "core/fail.hpp"
#include "core/trace.hpp"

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

bool started_by_launcher() {
  const auto names = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"};
  return std::any_of(names.begin(), names.end(), [](const char* name) { return std::getenv(name); });
}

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
  return transport_ ? transport_->start(sends, receives) : nullptr;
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

std::int64_t Communicator::swap_counts(std::vector<std::int64_t>& counts) const {
  if (transport_) transport_->all_to_all(std::vector(counts).data(), counts.data(), sizeof(std::int64_t));
  return std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
}

void Communicator::deliver(const void* out, std::span<const std::int64_t> sent, void* in,
                           std::span<const std::int64_t> received, std::size_t element_bytes) const {
  std::vector<Message> sends, receives;
  auto* from = static_cast<char*>(const_cast<void*>(out));
  auto* to = static_cast<char*>(in);
  for (int other = 0; other < size_; ++other) {
    const Message send{other, from, sent[other] * element_bytes},
        receive{other, to, received[other] * element_bytes};
    if (other != rank_) {
      sends.push_back(send);
      receives.push_back(receive);
    } else if (send.bytes > 0) {
      std::memcpy(to, from, send.bytes);
    }
    from += send.bytes;
    to += receive.bytes;
  }
  start(sends, receives).reset();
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
  if (report[0] == 'r') throw ResourceError(message);
  throw Error(message);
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
