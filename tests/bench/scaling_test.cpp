#include <gtest/gtest.h>

#include <map>
#include <set>

#include "bench/scaling/multigrid_model.hpp"
#include "exec/executor.hpp"
#include "sparse/grid_blocks.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::bench {
namespace {

using Order = ExchangeOptions::Order;

Matrix<double> whole(Stencil stencil) {
  return make_block_stencil(Executor::reference(), {}, stencil).matrix;
}

/// Entry by entry, from the rank of each row.
std::vector<Share> counted(const Csr<double>& A, const std::vector<int>& owner, int ranks) {
  std::vector<Share> shares(ranks);
  std::map<std::pair<int, int>, std::set<LocalIndex>> read;
  for (LocalIndex row = 0; row < std::ssize(owner); ++row) {
    Share& share = shares[owner[row]];
    const Offset before = share.ghost_entries;
    for (Offset k = A.begin(row); k < A.end(row) && A.index(k) < std::ssize(owner); ++k) {
      const int from = owner[A.index(k)];
      ++(from == owner[row] ? share.owned_entries : share.ghost_entries);
      if (from != owner[row]) read[{owner[row], from}].insert(A.index(k));
    }
    ++share.rows;
    share.ghost_rows += share.ghost_entries > before;
  }
  for (const auto& [pair, columns] : read) {
    shares[pair.first].receives.push_back({pair.second, std::ssize(columns)});
    shares[pair.second].sends.push_back({pair.first, std::ssize(columns)});
  }
  return shares;
}

TEST(Shares, OfAStencilAreThoseOfItsEntries) {
  for (const Stencil stencil : {Stencil{5, 13}, Stencil{9, 13}, Stencil{7, 7}, Stencil{27, 7}}) {
    const Matrix<double> A = whole(stencil);
    for (const int ranks : {1, 2, 7, 12, 36, 64}) {
      const GridBlocks grid(stencil.dimensions(), stencil.side, ranks);
      std::vector<int> owner(A.rows());
      for (int rank = 0; rank < ranks; ++rank) {
        for (const GlobalIndex node : grid.nodes(rank)) owner[node] = rank;
      }
      EXPECT_EQ(stencil_shares(stencil, ranks), counted(data_of(A).owned, owner, ranks))
          << stencil.points << " points on " << ranks;
    }
  }
  EXPECT_TRUE(stencil_shares({7, 4}, 5).empty());
}

TEST(Shares, OfAGridThatNoMachineCouldHoldAddUp) {
  constexpr Offset side = 4343, line = 3 * side - 2;
  Offset rows = 0, entries = 0;
  for (const Share& share : stencil_shares({27, side}, 8192))
    rows += share.rows, entries += share.owned_entries + share.ghost_entries;
  EXPECT_EQ(rows, side * side * side);
  EXPECT_EQ(entries, line * line * line);
}

TEST(Shares, OfAMatrixAreBalancedAndThoseOfItsEntries) {
  const Csr<double> A = data_of(whole({9, 20})).owned;
  for (const LocalIndex rows : {400, 130}) {
    const std::vector<Share> shares = matrix_shares(*A.pattern(), rows, 11);
    std::vector<int> owner;
    std::vector<Offset> costs;
    for (int rank = 0; rank < 11; ++rank) {
      owner.insert(owner.end(), shares[rank].rows, rank);
      costs.push_back(shares[rank].rows + shares[rank].owned_entries + shares[rank].ghost_entries);
    }
    EXPECT_EQ(std::ssize(owner), rows);
    EXPECT_LE(std::ranges::max(costs) - std::ranges::min(costs), 20);
    EXPECT_EQ(shares, counted(A, owner, 11));
  }
}

/// A byte a second in memory, and nothing else costs time.
Cluster only_memory() {
  return {.memory_bytes_per_second = 1,
          .stream_efficiency = 1,
          .product_efficiency = 1,
          .launch_seconds = 0,
          .kernel_seconds = 0,
          .wait_seconds = 0,
          .message_seconds = 0,
          .staging_seconds = 0,
          .node_latency_seconds = 0,
          .network_latency_seconds = 0,
          .jitter_seconds = 0};
}

TEST(ScalingModel, ChargesOneGpuItsBytes) {
  const std::vector<Share> one{{.rows = 100, .owned_entries = 500}};
  const auto seconds = [&](Operation operation) {
    return predict(only_memory(), one, {12}, operation, Order::overlapped).seconds;
  };
  EXPECT_NEAR(seconds(Operation::spmv), 12 * 500 + 2 * 800, 1e-3);
  EXPECT_NEAR(seconds(Operation::cg), 12 * 500 + 14 * 800, 1e-3);
}

TEST(ScalingModel, OverlapHidesOnlyAsMuchAsTheOwnedProductTakes) {
  const std::vector<Share> two = stencil_shares({5, 10}, 2);
  const double owned = 12 * static_cast<double>(two[0].owned_entries) + 16 * 50;
  Cluster cluster = only_memory();
  for (const double latency : {owned / 2, owned * 2}) {
    cluster.node_latency_seconds = latency;
    const Prediction plain = predict(cluster, two, {12}, Operation::spmv, Order::plain);
    EXPECT_NEAR(plain.seconds - plain.kernel_seconds, latency, 1e-3);
    EXPECT_NEAR(plain.seconds - predict(cluster, two, {12}, Operation::spmv, Order::overlapped).seconds,
                std::min(latency, owned), 1e-3);
  }
}

TEST(ScalingModel, MessagesBetweenNodesShareALink) {
  Cluster cluster = only_memory();
  cluster.gpus_per_node = 1;
  cluster.network_bytes_per_second = 1;
  const Prediction plain = predict(cluster, stencil_shares({5, 30}, 9), {12}, Operation::spmv, Order::plain);
  EXPECT_NEAR(plain.seconds - plain.kernel_seconds, 4 * 10 * 8, 1e-3);
}

TEST(ScalingModel, EachMessageIsStagedAtBothEnds) {
  Cluster cluster = only_memory();
  cluster.staging_seconds = 100;
  const Prediction plain = predict(cluster, stencil_shares({27, 9}, 27), {12}, Operation::spmv, Order::plain);
  EXPECT_NEAR(plain.seconds - plain.kernel_seconds, 2 * 26 * 100, 1e-3);
}

TEST(ScalingModel, AssemblyRepeatsTheCellsBetweenRanks) {
  Cluster cluster = only_memory();
  cluster.memory_bytes_per_second = 1e18;
  cluster.cells_per_second = 1;
  EXPECT_NEAR(predict_assembly(cluster, {7, 30}, 1).seconds, 29 * 29 * 29, 1e-3);
  EXPECT_NEAR(predict_assembly(cluster, {7, 30}, 27).seconds, 11 * 11 * 11, 1e-3);
}

TEST(ScalingModel, EachLevelOfACycleCostsItsExchanges) {
  Cluster cluster = only_memory();
  cluster.memory_bytes_per_second = 1e18;
  cluster.staging_seconds = 1;
  const std::vector<LevelShape> shapes{{5, 2, 10, 3}};
  const auto messages = [&](GlobalIndex side) {
    return predict_multigrid(cluster, {5, side}, 2, {12}, shapes, Order::plain).seconds;
  };
  // Four products with A, one with R and one with P, each with a send and a receive.
  EXPECT_NEAR(messages(3162) - messages(1000), 6 * 2, 1e-3);
}

}  // namespace
}  // namespace linden::bench
