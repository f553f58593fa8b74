#include "solve/driver/scaling/magnitudes.hpp"

#include <bit>
#include <limits>

#include "core/parallel.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden {
namespace {

constexpr double none = -std::numeric_limits<double>::infinity();

/// Within 0.01, from the number's own exponent and a parabola through its mantissa.
double rough_log2(double size) {
  if (!std::isnormal(size)) return size == 0 ? none : std::log2(size);
  const auto bits = std::bit_cast<std::int64_t>(size);
  const double mantissa = 0x1p-52 * static_cast<double>(bits & ((std::int64_t{1} << 52) - 1));
  return static_cast<double>((bits >> 52) - 1023) + mantissa * (1.3466 - 0.3466 * mantissa);
}

/// One for each thread, or fewer if they would hold more numbers than the matrix.
std::vector<Magnitudes::Window> windows_of(const Pattern& A) {
  for (int parts = parts_for(A.offsets.back());; parts /= 2) {
    std::vector<Magnitudes::Window> windows(parts);
    for_each_range(split_rows(A.offsets, parts), [&](int part, LocalIndex begin, LocalIndex end) {
      LocalIndex first = A.columns, last = 0;
      for (LocalIndex i = begin; i < end; ++i) {
        if (A.row(i).empty()) continue;
        first = std::min(first, A.row(i).front());
        last = std::max(last, A.row(i).back() + 1);
      }
      windows[part] = {begin, end, std::min(first, last), last};
    });
    Offset size = 0;
    for (const Magnitudes::Window& window : windows) size += window.last - window.first;
    if (parts == 1 || size <= A.offsets.back()) return windows;
  }
}

}  // namespace

template <class T>
Magnitudes::Magnitudes(const Matrix<T>& matrix) {
  const GhostedCsr<T> ghosted = to_ghosted(matrix);
  const Csr<T>& A = ghosted.block;
  pattern_ = A.pattern();
  halo_ = ghosted.halo;
  entries_.resize(A.nonzeros());
  diagonal_.resize(A.rows());
  couples_.resize(A.rows());
  for_each_row(A.offsets(), [&](LocalIndex i) {
    double diagonal = 0, largest = 0;
    for (Offset k = A.begin(i), end = A.end(i); k < end; ++k) {
      double size = std::abs(A.value(k));
      if (A.index(k) == i) std::swap(size, diagonal);
      entries_[k] = static_cast<float>(rough_log2(size));
      largest = std::max(largest, size);
    }
    diagonal_[i] = diagonal > 0 ? std::log2(diagonal) : none;
    couples_[i] = largest > 0 ? 1 : 0;
  });
  windows_ = windows_of(*pattern_);
  diagonal_ = extended(std::move(diagonal_));
}

HostVector<double> Magnitudes::extended(HostVector<double> owned) const {
  owned.resize(halo_->extent());
  halo_->scatter_forward(owned);
  return owned;
}

Exponents Magnitudes::largest_couplings(const Exponents& scales) const {
  HostVector<float> columns(halo_->extent());
  parallel_for(rows(), [&](LocalIndex j) { columns[j] = static_cast<float>(scales.columns[j]); });
  halo_->scatter_forward(columns);
  Exponents largest{HostVector<double>(rows()), HostVector<double>(halo_->extent())};
  std::vector<HostVector<float>> in_windows(windows_.size());
  for_each_part(std::ssize(windows_), [&](int part) {
    const auto [begin, end, first, last] = windows_[part];
    in_windows[part].assign(last - first, static_cast<float>(none));
    float* in_column = in_windows[part].data();
    const LocalIndex* indices = pattern_->indices.data();
    const float *entries = entries_.data(), *column_scales = columns.data();
    for (LocalIndex i = begin; i < end; ++i) {
      const auto row_scale = static_cast<float>(scales.rows[i]);
      auto in_row = static_cast<float>(none);
      for (Offset k = pattern_->offsets[i], stop = pattern_->offsets[i + 1]; k < stop; ++k) {
        const LocalIndex j = indices[k];
        const float entry = entries[k] + (row_scale + column_scales[j]);
        in_row = std::max(in_row, entry);
        in_column[j - first] = std::max(in_column[j - first], entry);
      }
      largest.rows[i] = in_row;
    }
  });
  const int parts = parts_for(halo_->extent());
  for_each_part(parts, [&](int part) {
    const auto begin = static_cast<LocalIndex>(Offset{halo_->extent()} * part / parts);
    const auto end = static_cast<LocalIndex>(Offset{halo_->extent()} * (part + 1) / parts);
    std::fill(largest.columns.begin() + begin, largest.columns.begin() + end, none);
    for (std::size_t w = 0; w < windows_.size(); ++w) {
      const LocalIndex first = windows_[w].first, stop = std::min(end, windows_[w].last);
      for (LocalIndex j = std::max(begin, first); j < stop; ++j)
        largest.columns[j] = std::max<double>(largest.columns[j], in_windows[w][j - first]);
    }
  });
  halo_->scatter_reverse(largest.columns, [](double& own, double theirs) { own = std::max(own, theirs); });
  largest.columns.resize(rows());
  return largest;
}

Exponents Magnitudes::means(const Exponents& scales) const {
  const HostVector<double> columns = extended(scales.columns);
  Exponents means{HostVector<double>(rows()), filled(halo_->extent(), 0.0)};
  HostVector<double> counts = means.columns;
  for (LocalIndex i = 0; i < rows(); ++i) {
    double sum = 0, count = 0;
    for (Offset k = pattern_->offsets[i]; k < pattern_->offsets[i + 1]; ++k) {
      const LocalIndex j = pattern_->indices[k];
      const double entry = scales.rows[i] + (j == i ? diagonal_[i] : entries_[k]) + columns[j];
      if (!std::isfinite(entry)) continue;
      sum += entry;
      ++count;
      means.columns[j] += entry;
      ++counts[j];
    }
    means.rows[i] = sum / std::max(count, 1.0);
  }
  for (HostVector<double>* sums : {&means.columns, &counts})
    halo_->scatter_reverse(*sums, [](double& own, double theirs) { own += theirs; });
  means.columns.resize(rows());
  for (LocalIndex j = 0; j < rows(); ++j) means.columns[j] /= std::max(counts[j], 1.0);
  return means;
}

ConnectedParts Magnitudes::parts() const {
  return connected_parts(*pattern_, *halo_, [&](LocalIndex row, Offset k) {
    return std::isfinite(entries_[k] + diagonal_[row] + diagonal_[pattern_->indices[k]]);
  });
}

// Damped power iteration with |D⁻¹ (A - D)|, whose Perron vector is what diffusion nearly annihilates.
void Magnitudes::level(HostVector<double>& columns) const {
  constexpr int sweeps = 8;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const HostVector<double> before = extended(columns);
    for_each_row(pattern_->offsets, [&](LocalIndex i) {
      double share = 0;
      for (Offset k = pattern_->offsets[i]; k < pattern_->offsets[i + 1]; ++k) {
        const LocalIndex j = pattern_->indices[k];
        if (j != i) share += std::exp2(entries_[k] + before[j] - diagonal_[i] - before[i]);
      }
      columns[i] += std::log2((1 + 2 * share) / 3);
    });
  }
}

#define INSTANTIATE(T) template Magnitudes::Magnitudes(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
