#include "bench/scaling/timeline.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace linden::bench {
namespace {

using Order = ExchangeOptions::Order;

double count_values(const std::vector<Share::Message>& messages) {
  Offset values = 0;
  for (const Share::Message& message : messages) values += message.values;
  return static_cast<double>(values);
}

/// From a rank's first receive being started to its last message's arrival, with its neighbours in step.
/// Two GPUs of a node have a link to themselves; all of a GPU's other messages queue for one.
/// MPI copies the messages between GPU and host one after another, while the host waits for them.
double exchange_time(const Cluster& cluster, const Share& share, int rank, double bytes_per_value) {
  const double receiving = cluster.message_seconds * static_cast<double>(share.receives.size());
  const auto drain = [&](const std::vector<Share::Message>& messages, double interval) {
    double started = receiving, node = 0, network = 0;
    for (const auto& [other, values] : messages) {
      const double bytes = bytes_per_value * static_cast<double>(values);
      started += interval;
      if (other / cluster.gpus_per_node == rank / cluster.gpus_per_node) {
        node = std::max(node, started + cluster.node_latency_seconds + bytes / cluster.node_bytes_per_second);
      } else {
        network = std::max(network, started + cluster.network_latency_seconds) +
                  bytes / cluster.network_bytes_per_second;
      }
    }
    return std::max(node, network);
  };
  const double staging =
      cluster.staging_seconds * static_cast<double>(share.sends.size() + share.receives.size());
  return staging + std::max(drain(share.sends, cluster.message_seconds), drain(share.receives, 0));
}

/// Recursive doubling. Ranks beyond a power of two hand their terms in first, and get the sums last.
double sum_time(const Cluster& cluster, int ranks, double bytes) {
  const auto round = [&](int distance) {
    return distance < cluster.gpus_per_node
               ? cluster.node_latency_seconds + bytes / cluster.node_bytes_per_second
               : cluster.network_latency_seconds + bytes / cluster.network_bytes_per_second;
  };
  double seconds = std::has_single_bit(static_cast<unsigned>(ranks)) ? 0 : 2 * round(1);
  for (int distance = 1; 2 * distance <= ranks; distance *= 2) seconds += round(distance);
  return seconds;
}

}  // namespace

RankProduct slowest_product(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                            Order order) {
  RankProduct slowest;
  double longest = -1;
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    const RankProduct A{shares[rank], rank, static_cast<int>(shares.size()), storage};
    Timeline one(cluster, A, order);
    one.product();
    one.wait();
    if (const double seconds = one.mean(1, 0).seconds; seconds > longest) {
      longest = seconds;
      slowest = A;
    }
  }
  return slowest;
}

void Timeline::launch(double seconds) {
  host_ += cluster_.launch_seconds;
  device_ = std::max(device_, host_) + seconds;
  busy_ += seconds;
}

void Timeline::pass(double vectors) {
  launch(cluster_.stream_time(vectors * A_.storage.bytes_per_value * static_cast<double>(A_.share.rows)));
}

void Timeline::product(const RankProduct& A) {
  const Share& share = A.share;
  const double value = A.storage.bytes_per_value;
  const double sent = count_values(share.sends), received = count_values(share.receives);
  if (sent > 0) launch(cluster_.stream_time(sent * (sizeof(LocalIndex) + 2 * value)));
  const double packed = device_;
  const auto exchange = [&] {
    if (sent + received == 0) return;
    host_ = std::max(host_, packed) + cluster_.wait_seconds + exchange_time(cluster_, share, A.rank, value);
  };
  if (order_ == Order::plain) exchange();
  const auto owned = static_cast<double>(share.owned_entries);
  launch(cluster_.spmv_time(
      A.storage.bytes_per_entry * owned + A.vectors * value * static_cast<double>(share.rows), owned));
  if (order_ == Order::overlapped) exchange();
  straggle(A.ranks);
  if (received == 0) return;
  const auto entries = static_cast<double>(share.ghost_entries);
  const double row_bytes = sizeof(Offset) + sizeof(LocalIndex) + 2 * value;
  launch(cluster_.spmv_time(entries * (sizeof(LocalIndex) + value) + received * value +
                                static_cast<double>(share.ghost_rows) * row_bytes,
                            entries));
}

void Timeline::sum(int terms, int copies) {
  if (A_.ranks == 1) return;
  wait();
  host_ +=
      sum_time(cluster_, A_.ranks, terms * A_.storage.bytes_per_value) + copies * cluster_.launch_seconds;
  straggle(A_.ranks);
}

void Timeline::agree() { host_ += sum_time(cluster_, A_.ranks, sizeof(double)); }

void Timeline::read() {
  if (A_.ranks == 1) wait();
}

void Timeline::wait() { host_ = std::max(host_, device_) + cluster_.wait_seconds; }

// The longest of n delays with a heavy tail grows as a power of n.
void Timeline::straggle(int ranks) {
  const int nodes = (ranks + cluster_.gpus_per_node - 1) / cluster_.gpus_per_node;
  jitter_ += cluster_.jitter_seconds * (std::sqrt(nodes) - 1);
}

Prediction Timeline::mean(int steps, double bytes) const {
  return {(host_ + jitter_) / steps, busy_ / steps, jitter_ / steps, bytes <= cluster_.memory_bytes};
}

double Timeline::memory_bytes(double vectors) const {
  return A_.storage.bytes_per_entry * static_cast<double>(A_.share.owned_entries) +
         vectors * A_.storage.bytes_per_value * static_cast<double>(A_.share.rows);
}

}  // namespace linden::bench
