#pragma once

// Products and vector operations on a batch.

#include "solve/batch/kernels/lanes.hpp"

namespace linden::kernels {

/// How a matrix's values are stored: once, for each system, or for each in single precision.
enum class BatchValues { shared, own, narrow };

/// Each system's values as floats, two to a row of the view.
template <class L>
struct NarrowRows {
  float* first;

  LINDEN_HOST_DEVICE NarrowRows(const BatchView& view, const BatchPlace& place)
      : first(reinterpret_cast<float*>(view.data + place.group * view.rows * batch_lanes) + place.lane) {}
  LINDEN_HOST_DEVICE typename L::Real operator[](Offset row) const {
    typename L::Real wide;
    for (int l = 0; l < L::width; ++l) reinterpret_cast<double*>(&wide)[l] = first[row * batch_lanes + l];
    return wide;
  }
  LINDEN_HOST_DEVICE void set(Offset row, const typename L::Real& value) const {
    for (int l = 0; l < L::width; ++l) first[row * batch_lanes + l] = static_cast<float>(lane(value, l));
  }
};

/// y = base + weight scales (b − A x), or without b, y = base + A x. Any of x, base and scales may be null.
template <BatchValues Storage>
struct BatchProduct {
  static constexpr bool shared = Storage == BatchValues::shared;
  LocalIndex items;  ///< Rows.
  const Offset* offsets;
  const LocalIndex* columns;
  BatchView values, scales, x, b, base, y;
  double weight;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    const LocalIndex row = place.item;
    typename L::Real sum{}, other{};  // Two chains hide the latency of an addition.
    if (x.data) {
      const auto a = entries<L>(place);
      const auto in = x.at<L>(place);
      const Offset end = offsets[row + 1];
      Offset k = offsets[row];
      for (; k + 1 < end; k += 2) {
        sum += a[k] * in[columns[k]];
        other += a[k + 1] * in[columns[k + 1]];
      }
      if (k < end) sum += a[k] * in[columns[k]];
      sum += other;
    }
    if (b.data) sum = b.at<L>(place)[row] - sum;
    if (scales.data) sum *= weight * scales.at<L, shared>(place)[row];
    if (base.data) sum += base.at<L>(place)[row];
    y.at<L>(place)[row] = sum;
  }

  template <class L>
  LINDEN_HOST_DEVICE auto entries(const BatchPlace& place) const {
    if constexpr (Storage == BatchValues::narrow) {
      return NarrowRows<L>(values, place);
    } else {
      return values.at<L, shared>(place);
    }
  }
};

/// One over the sum of each row's magnitudes, with the diagonal's sign. Times A, its eigenvalues are at most
/// one whatever the lane holds, so a smoother needs no estimate of them. If there is a `narrow`, the values
/// go there too.
template <bool Shared>
struct BatchRowScales {
  LocalIndex items;  ///< Rows.
  const Offset* offsets;
  const LocalIndex* columns;
  BatchView values, scales, narrow;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    const auto a = values.at<L, Shared>(place);
    typename L::Real sum{}, diagonal{};
    for (Offset k = offsets[place.item]; k < offsets[place.item + 1]; ++k) {
      sum += magnitude(a[k]);
      if (columns[k] == place.item) diagonal = a[k];
      if (narrow.data) NarrowRows<L>(narrow, place).set(k, a[k]);
    }
    scales.at<L, Shared>(place)[place.item] = 1.0 / (diagonal < 0.0 ? -sum : sum);
  }
};

/// y = a x + b y, where each system's a and b are its two `factors`. Zero times anything is zero, so that a
/// system that has stopped stays as it is.
struct BatchAxpby {
  LocalIndex items;  ///< Rows.
  BatchView factors, x, y;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    using Real = typename L::Real;
    const Real a = factors.at<L>(place)[0], b = factors.at<L>(place)[1], in = x.at<L>(place)[place.item];
    Real& out = y.at<L>(place)[place.item];
    out = a * (a == 0.0 ? Real{} : in) + b * (b == 0.0 ? Real{} : out);
  }
};

/// Sums of x y, or with no y of x, over runs of rows. Applied to its own result, it ends in one row.
struct BatchSums {
  static constexpr int run_length = 64;
  LocalIndex items;  ///< Runs.
  BatchView x, y, sums;

  LINDEN_HOST_DEVICE void operator()(LocalIndex index) const { run_one_lane(*this, index); }

  template <class L>
  LINDEN_HOST_DEVICE void run(const BatchPlace& place) const {
    const Offset begin = Offset{place.item} * run_length, end = smaller(begin + run_length, x.rows);
    const auto left = x.at<L>(place);
    typename L::Real sum{};
    if (y.data) {
      const auto right = y.at<L>(place);
      for (Offset row = begin; row < end; ++row) sum += left[row] * right[row];
    } else {
      for (Offset row = begin; row < end; ++row) sum += left[row];
    }
    sums.at<L>(place)[place.item] = sum;
  }
};

}  // namespace linden::kernels
