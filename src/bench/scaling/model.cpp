#include "bench/scaling/model.hpp"

#include <bit>
#include <cmath>

#include "kernels/krylov.hpp"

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
  return std::max(drain(share.sends, cluster.message_seconds), drain(share.receives, 0));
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

/// The clocks of one rank's host and GPU. The host runs ahead until it waits.
class Timeline {
 public:
  Timeline(const Cluster& cluster, std::span<const Share> shares, int rank, Storage storage, Order order)
      : cluster_(cluster),
        share_(shares[rank]),
        ranks_(static_cast<int>(shares.size())),
        value_(storage.bytes_per_value),
        rows_(static_cast<double>(share_.rows)),
        matrix_bytes_(storage.bytes_per_entry * static_cast<double>(share_.owned_entries)),
        exchange_(exchange_time(cluster, share_, rank, value_)),
        order_(order) {}

  /// A kernel that moves so many vectors.
  void pass(int vectors) { launch(cluster_.stream_time(vectors * value_ * rows_)); }

  /// As FastMatrix and Exchange do it.
  void product() {
    const double sent = count_values(share_.sends), received = count_values(share_.receives);
    if (sent > 0) launch(cluster_.stream_time(sent * (sizeof(LocalIndex) + 2 * value_)));
    const double packed = device_;
    const auto exchange = [&] {
      if (sent + received > 0) host_ = std::max(host_, packed) + cluster_.wait_seconds + exchange_;
    };
    if (order_ == Order::plain) exchange();
    launch(
        cluster_.product_time(matrix_bytes_ + 2 * value_ * rows_, static_cast<double>(share_.owned_entries)));
    if (order_ == Order::overlapped) exchange();
    if (received == 0) return;
    const auto entries = static_cast<double>(share_.ghost_entries);
    const double row_bytes = sizeof(Offset) + sizeof(LocalIndex) + 2 * value_;
    launch(cluster_.product_time(entries * (sizeof(LocalIndex) + value_) + received * value_ +
                                     static_cast<double>(share_.ghost_rows) * row_bytes,
                                 entries));
  }

  /// As Totals does it: the host adds the ranks' `terms`, and starts `copies` of the sums to the GPU.
  void sum(int terms, int copies = 1) {
    if (ranks_ == 1) return;
    wait();
    host_ += sum_time(cluster_, ranks_, terms * value_) + copies * cluster_.launch_seconds;
  }

  /// The host reads a sum, which on several ranks it already has.
  void read() {
    if (ranks_ == 1) wait();
  }

  void wait() { host_ = std::max(host_, device_) + cluster_.wait_seconds; }

  double seconds() const { return host_; }
  double kernel_seconds() const { return busy_; }
  double memory_bytes(int vectors) const { return matrix_bytes_ + vectors * value_ * rows_; }

 private:
  void launch(double seconds) {
    host_ += cluster_.launch_seconds;
    device_ = std::max(device_, host_) + seconds;
    busy_ += seconds;
  }

  const Cluster& cluster_;
  const Share& share_;
  int ranks_;
  double value_, rows_, matrix_bytes_, exchange_;
  Order order_;
  double host_ = 0, device_ = 0, busy_ = 0;
};

// The two methods follow solve/krylov, launch by launch.

void run_cg(Timeline& rank, int steps) {
  for (int k = 0; k < steps; ++k) {
    rank.pass(3);  // p = z + beta p
    rank.product();
    rank.sum(1);
    rank.pass(6);  // x and r
    rank.pass(3);  // z = M r
    rank.sum(2, 2);
    rank.read();
  }
}

/// With one round of Gram-Schmidt in each step.
void run_gmres(Timeline& rank, int steps) {
  const auto in_blocks = [&](int basis, int others) {
    constexpr int block = kernels::basis_block<double>;
    for (int first = 0; first < basis; first += block) rank.pass(std::min(block, basis - first) + others);
  };
  rank.pass(2);
  for (int k = 1; k <= steps; ++k) {
    rank.pass(3);  // u = M v
    rank.product();
    in_blocks(k, 1);  // h = V'w, and w'w
    if (k % kernels::basis_block<double> == 0) rank.pass(1);
    rank.sum(k + 1);
    rank.read();
    in_blocks(k, 2);  // w -= V h
    rank.sum(1);
    rank.read();
    rank.pass(2);  // v = w / ‖w‖
  }
  in_blocks(steps, 2);  // x += M V y
  rank.pass(3);
  rank.pass(3);
}

void run(Operation operation, Timeline& rank, int steps) {
  if (operation == Operation::cg) {
    run_cg(rank, steps);
  } else if (operation == Operation::gmres) {
    run_gmres(rank, steps);
  } else {
    for (int k = 0; k < steps; ++k) rank.product();
  }
  rank.wait();
}

int vectors_of(Operation operation) {
  return operation == Operation::spmv ? 2 : operation == Operation::cg ? 6 : steps_in_a_run + 5;
}

}  // namespace

Prediction predict(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                   Operation operation, ExchangeOptions::Order order, int steps) {
  const auto ranks = static_cast<int>(shares.size());
  // Exchanges and sums keep all ranks at the pace of the one whose product takes longest.
  int slowest = 0;
  double longest = 0;
  bool fits = true;
  for (int rank = 0; rank < ranks; ++rank) {
    Timeline one(cluster, shares, rank, storage, order);
    one.product();
    one.wait();
    if (one.seconds() > longest) longest = one.seconds(), slowest = rank;
    fits = fits && one.memory_bytes(vectors_of(operation)) <= cluster.memory_bytes;
  }
  Timeline timeline(cluster, shares, slowest, storage, order);
  run(operation, timeline, steps);
  // The longest of n delays with a heavy tail grows as a power of n.
  const int nodes = (ranks + cluster.gpus_per_node - 1) / cluster.gpus_per_node;
  const double jitter = cluster.jitter_seconds * (std::sqrt(nodes) - 1);
  return {timeline.seconds() / steps + jitter, timeline.kernel_seconds() / steps, jitter, fits};
}

}  // namespace linden::bench
