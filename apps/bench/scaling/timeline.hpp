#pragma once

#include <span>

#include "bench/scaling/model.hpp"

namespace linden::bench {

/// One rank's part of an SpMV.
struct RankProduct {
  Share share;
  int rank = 0;
  int ranks = 1;  ///< That take part.
  Storage storage{};
  int vectors = 2;  ///< Of the rows' length, that its kernel streams.
};

/// The share of the rank whose SpMV takes longest. Exchanges and sums keep all ranks at its pace.
RankProduct slowest_product(const Cluster& cluster, std::span<const Share> shares, Storage storage,
                            ExchangeOptions::Order order);

/// The clocks of one rank's host and GPU. The host runs ahead until it waits.
class Timeline {
 public:
  /// `A` is the system's matrix, and must outlive this, like `cluster`.
  Timeline(const Cluster& cluster, const RankProduct& A, ExchangeOptions::Order order)
      : cluster_(cluster), A_(A), order_(order) {}

  /// A kernel that takes this long.
  void launch(double seconds);
  /// A kernel that streams this many of the system's vectors.
  void pass(double vectors);
  /// An SpMV with its halo exchange, as in MatrixOperator and Exchange.
  void product(const RankProduct& A);
  void product() { product(A_); }
  /// As Reduction does it: the host adds the ranks' `terms`, and starts `copies` of the sums to the GPU.
  void sum(int terms, int copies = 1);
  /// The hosts agree on a number, with no regard to their GPUs.
  void agree();
  /// The host reads a sum, which on several ranks it already has.
  void read();
  void wait();
  /// Waits for the stragglers among so many ranks.
  void straggle(int ranks);

  /// For each of `steps`, if the GPU must hold `bytes`.
  Prediction mean(int steps, double bytes) const;
  /// Of the system's matrix and so many vectors.
  double memory_bytes(double vectors) const;

 private:
  const Cluster& cluster_;
  const RankProduct& A_;
  ExchangeOptions::Order order_;
  double host_ = 0, device_ = 0, busy_ = 0, jitter_ = 0;
};

}  // namespace linden::bench
