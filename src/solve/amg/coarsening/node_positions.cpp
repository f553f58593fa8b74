// A stiffness matrix K annihilates the rotation W x of the positions x for every skew W. So Σ Wᵀ K W, over a
// basis of them, annihilates x itself, and its blocks are tr(Kᵢⱼ) I - Kᵢⱼᵀ. Its energy is that of the
// deviatoric part of ∇x, while the scalar matrix L of the blocks' traces has that of all ∇x. So x is the
// least eigenvector of that pencil, whose other eigenvalues do not depend on the mesh, and multigrid for L,
// which has a ninth of K's entries, finds it in about ten steps.

#include "solve/amg/coarsening/node_positions.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "solve/amg/coarsening/fixed_rows.hpp"
#include "solve/amg/coarsening/least_eigenvector.hpp"
#include "solve/config/registry.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/ghosted_csr.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

constexpr int most_dimensions = 3;

/// Whether a fifth of the sampled rows annihilate each translation, as those away from the supports do, and
/// couple different directions.
template <class T>
bool looks_elastic(const Matrix<T>& A, int dimensions) {
  const GlobalIndex first = A.layout().first();
  GlobalIndex balance = 0;
  sample(A.layout().owned(), 64, [&](LocalIndex row) {
    std::array<double, most_dimensions> sums{};
    double size = 0, across = 0;
    visit_row(data_of(A), first, row, [&](GlobalIndex column, T entry) {
      const double value = std::real(entry);
      sums[column % dimensions] += value;
      size += std::abs(value);
      across += column % dimensions == row % dimensions ? 0 : std::abs(value);
    });
    if (data_of(A).owned.length(row) <= 1) return;
    const double imbalance = std::abs(sums[0]) + std::abs(sums[1]) + std::abs(sums[2]);
    balance += imbalance < 1e-3 * size && across > 0.05 * size ? 4 : -1;
  });
  return comm_of(A.layout()).sum(balance) > 0;
}

/// The two operators, on a column for each axis and a row for each node.
///
/// Where all of a node's displacements are fixed, x stays at zero, as the least eigenvectors of K do. But a
/// roller would hold two axes of x for the one displacement that it fixes. So nodes on and beside rollers are
/// released: they act on differences between neighbours, and the entries that they lost are guessed.
template <class T, int dimensions>
class Pencil {
 public:
  /// `unit` gives A's entries a positive diagonal, and a size near one.
  Pencil(const Matrix<T>& A, double unit)
      : K_(to_ghosted(A, dimensions)),
        nodes_(A.layout().resized(A.layout().owned() / dimensions)),
        unit_(unit),
        offsets_(nodes_.owned() + 1) {
    std::vector<GlobalIndex> ghosts;
    for (LocalIndex g = 0; g < K_.halo->size(); g += dimensions)
      ghosts.push_back(K_.halo->ghosts()[g] / dimensions);
    halo_ = std::make_shared<const Halo>(nodes_, std::move(ghosts));
    parallel_for(nodes_.owned() + 1, [&](LocalIndex node) {
      offsets_[node] = K_.block.begin(node * dimensions) / (dimensions * dimensions);
    });
    find_rollers(data_of(A));
    traces_ = make_traces();
    find_translation();
  }

  const Matrix<double>& traces() const { return *traces_; }

  /// Σ Wᵀ K W x.
  Vector<double> forces(const Vector<double>& x) const {
    const LocalIndex count = nodes_.owned();
    const std::vector<double> columns = x.to_host();
    HostVector<Point> points(halo_->extent());
    parallel_for(count, [&](LocalIndex node) {
      for (int a = 0; a < dimensions; ++a) points[node][a] = columns[Offset{a} * count + node];
    });
    halo_->scatter_forward(points);
    HostVector<double> result(columns.size());
    for_each_row(offsets_, [&](LocalIndex node) {
      const Point origin = released_[node] ? points[node] : Point{};
      Point sum{};
      for_each_block(node, [&](LocalIndex neighbour, const Block& block) {
        const double own = trace(block);
        for_each_pair([&](int a, int b) {
          sum[a] += (a == b ? own - block[b][a] : -block[b][a]) * (points[neighbour][b] - origin[b]);
        });
      });
      for (int a = 0; a < dimensions; ++a) result[Offset{a} * count + node] = unit_ * sum[a];
    });
    return {nodes_, result, dimensions};
  }

  /// If nothing holds the body, takes each column's mean away, which only sets the origin.
  void centre(Vector<double>& x) const {
    for (int a = 0; a < dimensions && translation_; ++a) {
      Vector<double> column = x.column(a);
      column.axpy(-column.dot(*translation_), *translation_);
    }
  }

  /// At random, on the nodes that can move.
  Vector<double> random_forces() const {
    HostVector<double> values(Offset{nodes_.owned()} * dimensions);
    parallel_for(nodes_.owned(), [&](LocalIndex node) {
      for (int a = 0; a < dimensions; ++a) {
        const double force = noise((nodes_.first() + node) * dimensions + a) - 0.5;
        values[Offset{a} * nodes_.owned() + node] = fixed_[node] == dimensions ? 0 : force;
      }
    });
    return {nodes_, values, dimensions};
  }

 private:
  using Point = std::array<double, dimensions>;
  using Block = std::array<Point, dimensions>;

  /// Calls `visit(a, b)` for each place in a block. The loop is unrolled, so that a block stays in registers.
  template <class Visit>
  static void for_each_pair(const Visit& visit) {
    [&]<int... k>(std::integer_sequence<int, k...>) {
      (visit(k / dimensions, k % dimensions), ...);
    }(std::make_integer_sequence<int, dimensions * dimensions>());
  }

  static double trace(const Block& block) {
    return block[0][0] + block[1][1] + (dimensions > 2 ? block.back().back() : 0);
  }

  /// Guesses the entries that a roller has cleared: inside a body, a block is symmetric.
  static Block filled_in(Block block) {
    int known = 0;
    for (int a = 0; a < dimensions; ++a) known += block[a][a] != 0 ? 1 : 0;
    const double mean = trace(block) / std::max(known, 1);
    for_each_pair([&](int a, int b) {
      if (block[a][b] == 0) block[a][b] = a == b ? mean : block[b][a];
    });
    return block;
  }

  bool is_roller(LocalIndex node) const { return fixed_[node] > 0 && fixed_[node] < dimensions; }

  template <class Visit>
  [[gnu::flatten]] void for_each_block(LocalIndex node, const Visit& visit) const {
    const Csr<T>& K = K_.block;
    const LocalIndex row = node * dimensions;
    const Offset length = K.length(row);
    const T* values = K.values().data() + K.begin(row);
    const LocalIndex* columns = K.indices().data() + K.begin(row);
    const auto block_at = [&](Offset k) {
      Block block;
      for_each_pair([&](int a, int b) { block[a][b] = std::real(values[k + a * length + b]); });
      return block;
    };
    if (!released_[node]) {
      for (Offset k = 0; k < length; k += dimensions) visit(columns[k] / dimensions, block_at(k));
      return;
    }
    for (Offset k = 0; k < length; k += dimensions) {
      const LocalIndex neighbour = columns[k] / dimensions;
      visit(neighbour, is_roller(node) || is_roller(neighbour) ? filled_in(block_at(k)) : block_at(k));
    }
  }

  void find_rollers(const MatrixData<T>& A) {
    fixed_ = filled<std::uint8_t>(halo_->extent(), 0);
    parallel_for(nodes_.owned(), [&](LocalIndex node) {
      for (int a = 0; a < dimensions; ++a) fixed_[node] += is_fixed(A, node * dimensions + a) ? 1 : 0;
    });
    halo_->scatter_forward(fixed_);
    released_ = filled<char>(nodes_.owned(), 0);
    if (std::ranges::none_of(fixed_, [](int count) { return count % dimensions != 0; })) return;
    for_each_row(offsets_, [&](LocalIndex node) {
      const LocalIndex row = node * dimensions;
      bool beside_roller = false;
      for (Offset k = K_.block.begin(row); k < K_.block.end(row); k += dimensions)
        beside_roller = beside_roller || is_roller(K_.block.index(k) / dimensions);
      released_[node] = beside_roller && fixed_[node] < dimensions ? 1 : 0;
    });
  }

  Matrix<double> make_traces() const {
    Pattern pattern{halo_->extent(), offsets_, HostVector<LocalIndex>(offsets_.back())};
    HostVector<double> values(offsets_.back());
    for_each_row(offsets_, [&](LocalIndex node) {
      Offset next = offsets_[node], diagonal = -1;
      double couplings = 0;
      for_each_block(node, [&](LocalIndex neighbour, const Block& block) {
        if (neighbour == node) diagonal = next;
        pattern.indices[next] = neighbour;
        // L must be definite, whatever was guessed.
        const bool guessed = neighbour != node && (is_roller(node) || is_roller(neighbour));
        const double value = guessed ? -std::abs(unit_ * trace(block)) : unit_ * trace(block);
        values[next++] = value;
        couplings += neighbour == node ? 0 : value;
      });
      if (released_[node] && diagonal >= 0) values[diagonal] = -couplings;
    });
    return to_matrix<double>(GhostedCsr<double>{nodes_, {std::move(pattern), std::move(values)}, halo_});
  }

  void find_translation() {
    HostVector<double> moves(nodes_.owned());
    parallel_for(nodes_.owned(), [&](LocalIndex node) { moves[node] = fixed_[node] < dimensions ? 1 : 0; });
    Vector<double> translation(nodes_, moves), reactions(nodes_);
    MatrixOperator<double>(*traces_, {.format = Format::csr}).apply(translation, reactions);
    if (largest_entry(reactions) > 1e3 * epsilon<T>) return;
    translation.scale(1 / translation.norm());
    translation_ = std::move(translation);
  }

  GhostedCsr<T> K_;
  Layout nodes_;
  double unit_;
  HostVector<Offset> offsets_;  ///< Of the nodes' blocks.
  std::shared_ptr<const Halo> halo_;
  HostVector<std::uint8_t> fixed_;  ///< How many of its displacements are, for each node and ghost.
  HostVector<char> released_;
  std::optional<Vector<double>> translation_;  ///< A unit vector, if nothing holds the body.
  std::optional<Matrix<double>> traces_;
};

Vector<double> applied(const Operator<double>& M, const Vector<double>& x) {
  Vector<double> y = Vector<double>::unset(x.layout(), x.columns());
  M.apply(x, y);
  return y;
}

template <int dimensions, class T>
RowData<double> recover(const LinearSystem<T>& system) {
  const MatrixProperties& properties = properties_of(system);
  const double sign = properties.negative_diagonals > properties.positive_diagonals ? -1 : 1;
  const Pencil<T, dimensions> pencil(system.matrix(), sign / properties.typical_row);
  SystemData<double> scalar{.layout = pencil.traces().layout(), .storage = storage_of(system), .nodes = {1}};
  scalar.storage.reorder = false;
  scalar.A = scalar.store(pencil.traces());
  const Json cycle = Json::object({{"type", "multigrid"}, {"coarsening", "aggregation"}});
  const std::unique_ptr<Preconditioner<double>> M = make_component(cycle, make_system(scalar));
  const PencilProducts products{.K = [&](const Vector<double>& v) { return pencil.forces(v); },
                                .L = [&](const Vector<double>& v) { return applied(*scalar.A, v); },
                                .M =
                                    [&](const Vector<double>& r) {
                                      Vector<double> balanced = r.clone();
                                      pencil.centre(balanced);
                                      Vector<double> z = applied(*M, balanced);
                                      pencil.centre(z);
                                      return z;
                                    }};
  // The eigenvalue is the energy of the rotations over that of their gradients: near zero for true ones, and
  // a third or more for most fields. A smooth start has a share of them that does not shrink with the mesh.
  const std::optional<Vector<double>> x = least_eigenvector(
      products, products.M(products.M(pencil.random_forces())), {.negligible = 0.004, .tolerable = 0.15});
  if (!x) return {};

  const std::vector<double> columns = x->to_host();
  HostVector<double> points(Offset{system.layout().owned()} * dimensions);
  parallel_for(system.layout().owned(), [&, count = scalar.layout.owned()](LocalIndex row) {
    for (int a = 0; a < dimensions; ++a)
      points[Offset{row} * dimensions + a] = columns[Offset{a} * count + row / dimensions];
  });
  return {dimensions, std::move(points)};
}

}  // namespace

template <class T>
RowData<double> recover_node_positions(const LinearSystem<T>& system, int dimensions) {
  if (dimensions < 2 || dimensions > most_dimensions || !looks_elastic(system.matrix(), dimensions))
    return {};
  try {
    return dimensions == 2 ? recover<2>(system) : recover<3>(system);
  } catch (const Breakdown&) {  // The traces are not like a Laplacian.
    return {};
  }
}

#define INSTANTIATE(T) template RowData<double> recover_node_positions(const LinearSystem<T>&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
