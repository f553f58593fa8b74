#include "solve/choice/patch.hpp"

#include <array>
#include <unordered_map>

#include "sparse/entrywise.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

using Numbers = std::vector<double>;

/// A small real symmetric matrix with a unit diagonal, which is not stored.
struct Patch {
  struct Coupling {
    int row, column;
    double value;
  };
  int rows = 0;
  std::vector<Coupling> couplings;  ///< Of one triangle.

  void apply(const Numbers& x, Numbers& y) const {
    y = x;
    for (const auto& [row, column, value] : couplings) {
      y[row] += value * x[column];
      y[column] += value * x[row];
    }
  }
};

double dot(const Numbers& x, const Numbers& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

/// By inverse iteration with a few steps of CG, so from above. Not positive if the patch is not definite.
double least_eigenvalue(const Patch& A) {
  constexpr int rounds = 3, steps = 25;
  Numbers x(A.rows), r, p, q;
  for (int i = 0; i < A.rows; ++i) x[i] = noise(i) - 0.5;
  for (int round = 0; round < rounds; ++round) {
    p = r = std::exchange(x, Numbers(A.rows));
    const double enough = 1e-4 * dot(r, r);
    for (int step = 0; step < steps && dot(r, r) > enough; ++step) {
      A.apply(p, q);
      const double rho = dot(r, r), curvature = dot(p, q);
      if (!(curvature > 0)) return curvature / dot(p, p);
      for (int i = 0; i < A.rows; ++i) {
        x[i] += rho / curvature * p[i];
        r[i] -= rho / curvature * q[i];
      }
      const double beta = dot(r, r) / rho;
      for (int i = 0; i < A.rows; ++i) p[i] = r[i] + beta * p[i];
    }
  }
  A.apply(x, q);
  return dot(x, q) / dot(x, x);
}

/// The rows nearest to `root`: A's own couplings among them, and the graph Laplacian's.
template <class T>
std::array<Patch, 2> patches_around(const Csr<T>& A, LocalIndex root) {
  constexpr std::size_t most_rows = 200;
  constexpr Offset longest_row = 1000;
  std::vector<LocalIndex> rows{root};
  std::unordered_map<LocalIndex, int> place{{root, 0}};
  Numbers scales;
  std::array<Patch, 2> patches;
  for (int i = 0; i < std::ssize(rows); ++i) {
    const LocalIndex row = rows[i];
    const double diagonal = std::real(A.at(row, row));
    scales.push_back(diagonal == 0 ? 0 : 1 / std::sqrt(std::abs(diagonal)));
    for (Offset k = A.begin(row); k < std::min(A.end(row), A.begin(row) + longest_row); ++k) {
      if (A.value(k) == T(0)) continue;
      const auto found = place.find(A.index(k));
      if (found == place.end() && rows.size() < most_rows) {
        place.emplace(A.index(k), rows.size());
        rows.push_back(A.index(k));
      } else if (found != place.end() && found->second < i) {
        const int j = found->second;
        const double degrees = std::sqrt((A.length(row) - 1.0) * (A.length(rows[j]) - 1.0));
        patches[0].couplings.push_back(
            {i, j, std::copysign(scales[i], diagonal) * std::real(A.value(k)) * scales[j]});
        patches[1].couplings.push_back({i, j, -1 / std::max(degrees, 1.0)});
      }
    }
  }
  patches[0].rows = patches[1].rows = static_cast<int>(rows.size());
  return patches;
}

}  // namespace

template <class T>
PatchSpectrum probe_patches(const Matrix<T>& A) {
  // A patch costs about as much as an SpMV with this many entries.
  constexpr Offset entries_per_patch = 500'000;
  constexpr double rounding = 1e-6, largest_ratio = 1e4;
  const Csr<T>& block = data_of(A).owned;
  enum Sum { logarithms, patches, indefinite, sums };
  std::array<double, sums> sum{};
  const auto count = static_cast<LocalIndex>(std::clamp<Offset>(block.nonzeros() / entries_per_patch, 2, 7));
  sample(block.rows(), count, [&](LocalIndex root) {
    while (root + 1 < block.rows() && block.length(root) <= 1) ++root;
    const auto [own, laplacian] = patches_around(block, root);
    if (own.couplings.empty()) return;
    const double least = least_eigenvalue(own), reference = least_eigenvalue(laplacian);
    sum[indefinite] += least < -rounding ? 1 : 0;
    if (!(reference > rounding)) return;  // The patch is a whole disconnected part.
    sum[logarithms] += std::log(reference / std::max(least, reference / largest_ratio));
    ++sum[patches];
  });
  comm_of(A.layout()).template all_reduce<double>(sum, Combine::sum);
  return {std::exp(sum[logarithms] / std::max(sum[patches], 1.0)), sum[indefinite] > 0};
}

#define INSTANTIATE(T) template PatchSpectrum probe_patches(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
