#include "solve/amg/coarsening/strength.hpp"

#include "comm/where.hpp"
#include "core/parallel.hpp"

namespace linden {
namespace {

/// `scale` multiplies the columns and the rows; its sign is that of the diagonal.
template <class T>
Strength weigh(const Csr<T>& A, std::span<const T> diagonal, const HostVector<double>& scale,
               const std::shared_ptr<const Halo>& halo, float threshold) {
  Strength strength{A.pattern(), halo, HostVector<std::uint8_t>(A.nonzeros()),
                    HostVector<float>(halo->extent()), threshold};
  for_each_range(split_rows_finely(A.offsets()), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    std::vector<float> couplings;
    const double* scales = scale.data();
    for (LocalIndex row = begin; row < end; ++row) {
      const LocalIndex length = A.length(row);
      const LocalIndex* columns = A.indices().data() + A.begin(row);
      const T* values = A.values().data() + A.begin(row);
      if (std::ssize(couplings) < length) couplings.resize(2 * length);
      float* coupling = couplings.data();
      const double own = std::real(diagonal[row]) < 0 ? scales[row] : -scales[row];
      float largest = 0, opposed = 0;
      double size = 0;
      for (LocalIndex k = 0; k < length; ++k) {  // The diagonal comes out negative, so weak.
        coupling[k] = static_cast<float>(own * std::real(values[k]) * scales[columns[k]]);
        largest = std::max(largest, coupling[k]);
        opposed = std::max(opposed, columns[k] == row ? 0 : -coupling[k]);
        size += std::abs(std::real(values[k]));
      }
      if (needs_no_coarse_grid(size, std::abs(std::real(diagonal[row]))) || !std::isnormal(largest))
        largest = 0;
      strength.largest[row] = largest;
      const float unit = largest > 0 ? full_weight / largest : 0;
      const float least = least_strong_weight(threshold, unit * opposed);
      std::uint8_t* weights = strength.weights.data() + A.begin(row);
      for (LocalIndex k = 0; k < length; ++k) {
        const float weight = unit * coupling[k];
        weights[k] = static_cast<std::uint8_t>(static_cast<int>(weight) & -static_cast<int>(weight >= least));
      }
    }
  });
  halo->scatter_forward(strength.largest);
  return strength;
}

/// An entry for each block: its norm, negated off the diagonal. `scale` multiplies A's rows and
/// columns first, since the unknowns of a node may have any units.
template <class T>
Csr<float> block_norms(const Csr<T>& A, const HostVector<double>& scale, int size) {
  Pattern pattern{A.columns() / size, HostVector<Offset>(A.rows() / size + 1),
                  HostVector<LocalIndex>(A.nonzeros() / (size * size))};
  parallel_for(A.rows() / size + 1,
               [&](LocalIndex node) { pattern.offsets[node] = A.begin(node * size) / (size * size); });
  HostVector<float> norms(pattern.indices.size());
  for_each_row(pattern.offsets, [&](LocalIndex node) {
    const LocalIndex row = node * size, length = A.length(row);
    for (Offset k = A.begin(row), to = pattern.offsets[node]; k < A.end(row); k += size, ++to) {
      double squares = 0;
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) {
          squares +=
              std::norm(scale[row + i] * Accumulator<T>(A.value(k + i * length + j)) * scale[A.index(k) + j]);
        }
      }
      pattern.indices[to] = A.index(k) / size;
      norms[to] = static_cast<float>(A.index(k) == row ? std::sqrt(squares) : -std::sqrt(squares));
    }
  });
  return {std::move(pattern), std::move(norms)};
}

}  // namespace

template <class T>
Strength find_strength(const GhostedCsr<T>& A, std::span<const T> diagonal, int block_size, Measure measure,
                       double threshold) {
  HostVector<double> scale(A.halo->extent());
  if (measure == Measure::symmetric) {
    parallel_for(A.block.rows(), [&](LocalIndex i) {
      scale[i] = diagonal[i] == T(0) ? 0 : 1 / std::sqrt(double{std::abs(diagonal[i])});
    });
    A.halo->scatter_forward(scale);
  } else {
    // Any one number would do that keeps the couplings within the range of a float.
    const double typical = diagonal.empty() ? 0 : std::abs(diagonal[diagonal.size() / 2]);
    scale = filled(A.halo->extent(), typical > 0 ? 1 / std::sqrt(typical) : 1);
  }
  if (block_size == 1) return weigh(A.block, diagonal, scale, A.halo, threshold);
  const Csr<float> nodes = block_norms(A.block, scale, block_size);
  return weigh<float>(nodes, linden::diagonal(nodes), filled(nodes.columns(), 1.0),
                      std::make_shared<const Halo>(A.halo->reblocked(block_size, 1)), threshold);
}

#define INSTANTIATE(T) \
  template Strength find_strength(const GhostedCsr<T>&, std::span<const T>, int, Measure, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
