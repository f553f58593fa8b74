#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "core/parallel.hpp"
#include "graph/elimination_tree.hpp"
#include "graph/metis.hpp"
#include "graph/ordering.hpp"
#include "graph/weak_components.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

Pattern pattern_of(const Entries& A) { return *whole_block<double>(A).pattern(); }

/// The rows below the diagonal in each column of the Cholesky factor of A + Aᵀ, by plain elimination.
std::vector<std::set<LocalIndex>> factor_columns(const Entries& A, std::span<const LocalIndex> perm) {
  const HostVector<LocalIndex> iperm = invert(perm);
  std::vector<std::set<LocalIndex>> columns(A.rows);
  for (const auto& entry : A.list) {
    const auto [i, j] = std::minmax(iperm[entry.row], iperm[entry.column]);
    if (i != j) columns[i].insert(j);
  }
  for (const auto& column : columns) {
    if (!column.empty()) columns[*column.begin()].insert(std::next(column.begin()), column.end());
  }
  return columns;
}

TEST(SymbolicAnalysis, MatchesPlainEliminationAndBeatsABand) {
  for (const Entries& A :
       {diffusion({.nx = 31, .ny = 31}), random_entries(97, 97, 3, 1), Entries{5, 5, {}}}) {
    const SymbolicAnalysis found = symbolic_analysis(pattern_of(A));
    const auto columns = factor_columns(A, found.perm);
    double entries = 0;
    for (LocalIndex k = 0; k < A.rows; ++k) {
      EXPECT_EQ(found.parent[k], columns[k].empty() ? no_parent : *columns[k].begin());
      EXPECT_EQ(found.column_counts[k], std::ssize(columns[k]) + 1);
      entries += found.column_counts[k];
    }
    EXPECT_EQ(found.entries, entries);
    EXPECT_LT(found.entries, 16.0 * A.rows);
  }
}

TEST(AdjacencyGraph, HasEachEdgeOfTheSumWithTheTransposeOnceAtEachEnd) {
  const Entries A = random_entries(20000, 20000, 12, 1);
  std::vector<std::set<LocalIndex>> wanted(A.rows);
  for (const auto& [row, column, value] : A.list) {
    if (row == column) continue;
    wanted[row].insert(static_cast<LocalIndex>(column));
    wanted[column].insert(static_cast<LocalIndex>(row));
  }
  for (const int threads : {1, 5}) {
    const ThreadScope scope(threads);
    const Graph graph = adjacency_graph(*whole_block<double>(A).pattern());
    for (LocalIndex v = 0; v < A.rows; ++v)
      ASSERT_TRUE(std::ranges::equal(graph.neighbours(v), wanted[v])) << v;
  }
}

TEST(WeakComponents, NamesEachByItsLeastVertexOnAnyThreads) {
  // Vertex v is linked one way to v + 7 and v + 14, and has entries that are no edges.
  constexpr LocalIndex n = 70000;
  Entries A{n, n, {}};
  for (LocalIndex v = 0; v < n; ++v) {
    for (const LocalIndex step : {-3, -2, -1, 1, 7, 14, 15}) {
      if (v + step >= 0 && v + step < n) A.add(v, v + step, step % 7 == 0 ? 1 : 0);
    }
  }
  const Csr<double> block = whole_block<double>(A);
  for (const int threads : {1, 5}) {
    const ThreadScope scope(threads);
    const HostVector<LocalIndex> least =
        weak_components(*block.pattern(), [&](LocalIndex, Offset k) { return block.value(k) != 0; });
    for (LocalIndex v = 0; v < n; ++v) ASSERT_EQ(least[v], v % 7);
    EXPECT_EQ(weak_components(*block.pattern(), [](LocalIndex, Offset) { return true; }), filled(n, 0));
  }
}

TEST(Postorder, MakesSubtreesConsecutive) {
  const std::vector<LocalIndex> parent{3, 4, 3, 5, no_parent, no_parent};
  EXPECT_EQ(postorder(parent), (HostVector<LocalIndex>{1, 4, 0, 2, 3, 5}));
}

TEST(Ordering, BringsNeighboursTogether) {
  const Csr<double> A = whole_block<double>(diffusion({.nx = 30, .ny = 20}).shuffled(1));
  const HostVector<LocalIndex> perm = cuthill_mckee(*A.pattern(), 1);
  const Csr<double> ordered = permute(A, perm, invert(perm));
  for (LocalIndex row = 0; row < ordered.rows(); ++row)
    EXPECT_LE(row - ordered.index(ordered.begin(row)), 2 * 2 * 20);
}

TEST(Ordering, AGridsWidestLevelSetIsItsDiagonal) {
  EXPECT_EQ(widest_level_set(pattern_of(diffusion({.nx = 9, .ny = 6}))), 6);
}

TEST(Colouring, IsRedAndBlackOnAGrid) {
  const HostVector<LocalIndex> colour = greedy_colouring(pattern_of(diffusion({.nx = 7, .ny = 7})));
  for (LocalIndex i = 0; i < 49; ++i) EXPECT_EQ(colour[i], i % 2);
}

TEST(AdjacencyGraph, IsThatOfTheSumWithTheTranspose) {
  const Entries symmetric = diffusion({.nx = 70, .ny = 70});
  Entries lopsided = symmetric;  // Its triangles have as many entries, but not the same ones.
  lopsided.list.push_back({0, 500, 1.0});
  lopsided.list.push_back({501, 0, 1.0});
  for (const Entries& A : {symmetric, lopsided}) {
    std::vector<std::multiset<LocalIndex>> expected(A.rows);
    for (const auto& entry : A.list) {
      if (entry.row == entry.column || expected[entry.row].contains(entry.column)) continue;
      expected[entry.row].insert(entry.column);
      expected[entry.column].insert(entry.row);
    }
    const Graph graph = adjacency_graph(pattern_of(A));
    for (LocalIndex v = 0; v < A.rows; ++v)
      ASSERT_EQ(std::multiset(graph.neighbours(v).begin(), graph.neighbours(v).end()), expected[v]) << v;
  }
}

TEST(Partition, KeepsToTheSharesAndRepeatsWhenThreadsCallAtOnce) {
  const Graph graph = adjacency_graph(pattern_of(diffusion({.nx = 40, .ny = 40})));
  const std::vector<double> shares{0.25, 0.75};
  const HostVector<int> alone = partition_graph(graph, 2, {.parts = shares});
  EXPECT_NEAR(std::ranges::count(alone, 0), 400, 40);
  std::vector<HostVector<int>> found(4);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (HostVector<int>& parts : found)
    threads.emplace_back([&] { parts = partition_graph(graph, 2, {.parts = shares}); });
  for (std::thread& thread : threads) thread.join();
  for (const HostVector<int>& parts : found) EXPECT_EQ(parts, alone);
}

TEST(CuthillMcKee, IsTheSameOnAnyNumberOfThreads) {
  const Csr<double> A = whole_block<double>(random_entries(12000, 12000, 12, 3));
  const auto order = [&](int threads, int block_size) {
    const ThreadScope scope(threads);
    return cuthill_mckee(*A.pattern(), block_size);
  };
  for (const int block_size : {1, 3}) EXPECT_EQ(order(7, block_size), order(1, block_size));
}

}  // namespace
}  // namespace linden::test
