#include <gtest/gtest.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "graph/compression.hpp"
#include "graph/dissection.hpp"
#include "graph/elimination_tree.hpp"
#include "graph/metis.hpp"
#include "graph/minimum_degree.hpp"
#include "graph/separator.hpp"
#include "support/systems.hpp"

namespace linden::test {
namespace {

Graph graph_of(const Entries& A) { return adjacency_graph(*whole_block<double>(A).pattern()); }

HostVector<LocalIndex> order(const Graph& graph, bool dissect) {
  const CompressedGraph small(graph);
  return small.expand(dissect ? parallel_dissection(small.graph, small.weights)
                              : minimum_degree(small.graph, small.weights));
}

Entries star(int n) {
  Entries A{n, n, {}};
  for (int i = 1; i < n; ++i) A.add(0, i, 1);
  return A;
}

/// Three unknowns at each of A's nodes.
Entries in_blocks(const Entries& A) {
  Entries blocks{3 * A.rows, 3 * A.rows, {}};
  for (const auto& entry : A.list) {
    for (int k = 0; k < 9; ++k) blocks.add(3 * entry.row + k / 3, 3 * entry.column + k % 3, 1);
  }
  return blocks;
}

TEST(CompressedGraph, MergesTwinsAndSetsDenseVerticesAside) {
  const Entries grid = diffusion({.nx = 6, .ny = 5});
  const CompressedGraph nodes(graph_of(in_blocks(grid).shuffled(1)));
  EXPECT_EQ(nodes.weights, HostVector<LocalIndex>(30, 3));
  EXPECT_EQ(nodes.graph.adjacency.size(), graph_of(grid).adjacency.size());
  const CompressedGraph rays(graph_of(star(200)));
  EXPECT_EQ(rays.dense, HostVector<LocalIndex>(1, 0));
  EXPECT_TRUE(rays.graph.adjacency.empty());
}

TEST(CompressedGraph, GivesTheSymbolicAnalysisOfTheOriginal) {
  for (const Entries& A :
       {in_blocks(diffusion({.nx = 9, .ny = 7})).shuffled(1), in_blocks(random_entries(200, 200, 2, 1)),
        random_entries(60, 60, 1, 2), star(200)}) {
    const Graph graph = graph_of(A);
    const CompressedGraph small(graph);
    const SymbolicAnalysis found = small.analyse(graph, minimum_degree(small.graph, small.weights));
    const SymbolicAnalysis wanted = symbolic_analysis(graph, found.perm);
    EXPECT_EQ(found.perm, wanted.perm);
    EXPECT_EQ(found.parent, wanted.parent);
    EXPECT_EQ(found.column_counts, wanted.column_counts);
    EXPECT_EQ(found.entries, wanted.entries);
    EXPECT_EQ(found.flops, wanted.flops);
  }
}

TEST(FillOrdering, IsAPermutationOfAnyGraph) {
  std::vector<Entries> matrices{
      {0, 0, {}}, {700, 700, {}}, star(90), star(900), in_blocks(random_entries(300, 300, 3, 1))};
  for (int longest = 1; longest < 60; longest *= 2)
    matrices.push_back(random_entries(500, 500, longest, longest));
  for (const Entries& A : matrices) {
    for (const bool dissect : {false, true}) {
      HostVector<LocalIndex> perm = order(graph_of(A), dissect);
      std::ranges::sort(perm);
      EXPECT_EQ(perm, identity_permutation(A.rows)) << &A - matrices.data();
    }
  }
}

TEST(MinimumDegree, FillsNothingInATree) {
  Entries tree{500, 500, {}};
  for (int i = 1; i < 500; ++i) tree.add(i, (i - 1) / 3, 1);
  const Graph graph = graph_of(tree.shuffled(2));
  EXPECT_EQ(symbolic_analysis(graph, order(graph, false)).entries, 500 + 499);
}

TEST(MinimumDegree, WorksTowardsTheHalo) {
  const Graph path = graph_of(diffusion({.nx = 7}));
  HostVector<LocalIndex> weights(7, 1);
  weights.back() = 50;
  EXPECT_EQ(minimum_degree(path, weights, 1), identity_permutation(6));
}

TEST(FillOrdering, IsAboutAsGoodAsMetis) {
  for (const Entries& A : {diffusion({.nx = 50, .ny = 45}), diffusion({.nx = 14, .ny = 13, .nz = 12})}) {
    const Graph graph = graph_of(A.shuffled(3));
    const double metis = symbolic_analysis(graph, nested_dissection(graph)).entries;
    EXPECT_LT(symbolic_analysis(graph, order(graph, true)).entries, 1.1 * metis);
    EXPECT_LT(symbolic_analysis(graph, order(graph, false)).entries, 1.3 * metis);
  }
}

TEST(Separator, SeparatesAndIsNoLongerThanAGridIsWide) {
  const Graph graph = graph_of(diffusion({.nx = 60, .ny = 20}).shuffled(4));
  const HostVector<Part> part = find_separator(graph, HostVector<LocalIndex>(1200, 1));
  EXPECT_LE(std::ranges::count(part, separator_part), 20);
  EXPECT_NEAR(std::ranges::count(part, first_part), 590, 100);
  for (LocalIndex v = 0; v < 1200; ++v) {
    for (const LocalIndex u : graph.neighbours(v))
      EXPECT_FALSE(part[v] == first_part && part[u] == second_part);
  }
}

TEST(ParallelDissection, IsTheSameOnAnyNumberOfThreads) {
  const Graph graph = graph_of(diffusion({.nx = 50, .ny = 45}));
  const auto on = [&](int threads) {
    const ThreadScope scope(threads);
    return order(graph, true);
  };
  EXPECT_EQ(on(1), on(2));
  EXPECT_EQ(on(1), on(3));
}

}  // namespace
}  // namespace linden::test
