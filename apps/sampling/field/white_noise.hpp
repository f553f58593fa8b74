#pragma once

// White noise on a cell is d + 1 standard normal numbers: its integrals with the cell's orthonormal linear
// functions. A parent's numbers follow from its children's, so two levels can share their noise and each
// still has exactly its own law. With a constant alone, the levels' results would differ at first order. In
// one dimension each end has a number too, for the noise beyond it.

#include "mesh/mesh.hpp"
#include "sparse/csr.hpp"

namespace linden::sampling {

/// The functions 1 / √size and factor⁻¹ (x − centre), which are orthonormal on a cell.
struct LinearBasis {
  double size = 0;
  Point centre{};
  std::array<Point, 3> factor{};  ///< The second moments about the centre, until `factorize`.

  void add_moments(double weight, const Point& x);
  /// Cholesky's, in the lower triangle.
  void factorize(int dimension);
  /// factor⁻¹ x
  Point divide(Point x, int dimension) const;
};

class WhiteNoise {
 public:
  explicit WhiteNoise(const Mesh& mesh);

  LocalIndex size() const { return loads_.columns(); }
  double mean_cell_size() const;
  /// From the numbers to the noise's integral with each shape function. An end's counts `end_weight` times.
  Csr<double> to_loads(double end_weight) const;
  /// From the numbers to those of the coarser mesh, given each cell's parent there.
  Csr<double> to_coarser(std::span<const LocalIndex> parents) const;

 private:
  LocalIndex first_end() const { return static_cast<LocalIndex>(cells_.size()) * (dimension_ + 1); }

  int dimension_;
  std::vector<LinearBasis> cells_;
  Csr<double> loads_;
};

}  // namespace linden::sampling
