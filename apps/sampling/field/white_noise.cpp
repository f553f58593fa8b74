#include "sampling/field/white_noise.hpp"

#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "dense/small.hpp"
#include "fem/assembly/block_quadrature.hpp"
#include "fem/assembly/rules.hpp"
#include "mesh/geometry.hpp"
#include "sampling/column_builder.hpp"

namespace linden::sampling {
namespace {

using meshing::add_scaled, meshing::difference;

/// The end nodes of a 1-D mesh, from left to right, so that every level has them in the same order.
std::vector<LocalIndex> end_nodes(const Mesh& mesh) {
  std::vector<LocalIndex> ends;
  for (const FaceBlock& block : mesh.faces) {
    if (mesh.dimension == 1 && !block.interior)
      ends.insert(ends.end(), block.nodes.begin(), block.nodes.end());
  }
  std::ranges::sort(ends, {}, [&](LocalIndex node) { return std::pair(mesh.coordinates[node], node); });
  return ends;
}

/// Writes a cell's columns, from `at` on, and returns its basis.
LinearBasis integrate_cell(const BlockQuadrature& quadrature, LocalIndex cell, Offset at,
                           ColumnBuilder& loads) {
  const std::span<const LocalIndex> nodes = quadrature.block()[cell];
  const int dimension = quadrature.mesh().dimension;
  const int width = quadrature.block().width();
  const std::vector<MappedPoint> points = quadrature.points(cell);
  LinearBasis basis;
  for (const MappedPoint& point : points) basis.add_moments(point.weight, point.position());
  basis.factorize(dimension);

  std::array<double, max_element_nodes> integrals{};
  std::array<Point, max_element_nodes> moments{};
  for (const MappedPoint& point : points) {
    const Point linear = basis.divide(difference(point.position(), basis.centre), dimension);
    for (int a = 0; a < width; ++a) {
      const double weight = point.weight * point.shapes[a].value;
      integrals[a] += weight;
      add_scaled(moments[a], weight, linear);
    }
  }
  for (int a = 0; a < width; ++a) {
    int rank = 0;  // Among the sorted nodes, since a column lists its rows in order.
    for (int b = 0; b < width; ++b) rank += std::pair(nodes[b], b) < std::pair(nodes[a], a);
    loads.put(at + rank, nodes[a], integrals[a] / std::sqrt(basis.size));
    for (int d = 0; d < dimension; ++d) loads.put(at + (d + 1) * width + rank, nodes[a], moments[a][d]);
  }
  return basis;
}

}  // namespace

// Welford's update, since a cell may be small beside its distance from the origin.
void LinearBasis::add_moments(double weight, const Point& x) {
  const Point offset = difference(x, centre);
  const double share = weight / (size + weight);
  for (int d = 0; d < 3; ++d) add_scaled(factor[d], size * share * offset[d], offset);
  add_scaled(centre, share, offset);
  size += weight;
}

void LinearBasis::factorize(int dimension) {
  const auto R = [&](int i, int j) -> double& { return factor[j][i]; };
  // The floor is what rounding leaves of a sliver's thickness.
  cholesky(dimension, R, [](double pivot, double diagonal) { return std::max(pivot, 1e-15 * diagonal); });
  for (int i = 0; i < dimension; ++i) std::fill(factor[i].begin() + dimension, factor[i].end(), 0);
}

Point LinearBasis::divide(Point x, int dimension) const {
  forward_substitute(dimension, [&](int i, int j) { return factor[j][i]; }, x.data());
  return x;
}

WhiteNoise::WhiteNoise(const Mesh& mesh) : dimension_(mesh.dimension) {
  ColumnBuilder loads(mesh.local_nodes());
  for (const CellBlock& block : mesh.cells) {
    const BlockQuadrature quadrature(mesh, block, assembly_degree(block.type, false), false);
    const Offset start = loads.extend(Offset{block.size()} * (dimension_ + 1), block.width());
    const std::size_t first = cells_.size();
    cells_.resize(first + block.size());
    parallel_for(block.size(), [&](LocalIndex cell) {
      cells_[first + cell] =
          integrate_cell(quadrature, cell, start + Offset{cell} * (dimension_ + 1) * block.width(), loads);
    });
  }
  for (const LocalIndex node : end_nodes(mesh)) loads.put(loads.extend(1, 1), node, 1);
  loads_ = loads.finish();
}

double WhiteNoise::mean_cell_size() const {
  const auto add = [](double sum, const LinearBasis& cell) { return sum + cell.size; };
  return std::accumulate(cells_.begin(), cells_.end(), 0.0, add) / static_cast<double>(cells_.size());
}

Csr<double> WhiteNoise::to_loads(double end_weight) const {
  if (size() == first_end()) return loads_;
  HostVector<double> values(loads_.values().begin(), loads_.values().end());
  for (Offset k = 0; k < loads_.nonzeros(); ++k) values[k] *= loads_.index(k) < first_end() ? 1 : end_weight;
  return {loads_.pattern(), std::move(values)};
}

// The parents' bases are found from their children, so that the rows are orthonormal on curved cells too.
Csr<double> WhiteNoise::to_coarser(std::span<const LocalIndex> parents) const {
  const int width = dimension_ + 1;
  std::vector<LinearBasis> coarse(std::ranges::max(parents) + 1);
  for (std::size_t c = 0; c < cells_.size(); ++c) {
    LinearBasis& parent = coarse[parents[c]];
    parent.add_moments(cells_[c].size, cells_[c].centre);
    for (int i = 0; i < dimension_; ++i) {
      for (int j = 0; j < dimension_; ++j)
        parent.factor[i][j] += meshing::dot(cells_[c].factor[i], cells_[c].factor[j]);
    }
  }
  for (LinearBasis& parent : coarse) parent.factorize(dimension_);

  const LocalIndex coarse_end = static_cast<LocalIndex>(coarse.size()) * width, ends = size() - first_end();
  ColumnBuilder shares(coarse_end + ends);
  for (std::size_t c = 0; c < cells_.size(); ++c) {
    const LinearBasis &child = cells_[c], &parent = coarse[parents[c]];
    const LocalIndex row = parents[c] * width;
    const auto put_linear = [&](Offset at, double scale, const Point& moments) {
      const Point part = parent.divide(moments, dimension_);
      for (int d = 0; d < dimension_; ++d) shares.put(at + d, row + 1 + d, scale * part[d]);
    };
    const Offset at = shares.extend(1, width);
    shares.put(at, row, std::sqrt(child.size / parent.size));
    put_linear(at + 1, std::sqrt(child.size), difference(child.centre, parent.centre));
    for (int d = 0; d < dimension_; ++d)
      put_linear(shares.extend(1, dimension_), 1,
                 {child.factor[0][d], child.factor[1][d], child.factor[2][d]});
  }
  for (LocalIndex end = 0; end < ends; ++end) shares.put(shares.extend(1, 1), coarse_end + end, 1);
  return shares.finish();
}

}  // namespace linden::sampling
