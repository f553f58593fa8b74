#include "mesh/buckets.hpp"
#include "mesh/whole.hpp"

namespace linden::meshing {
namespace {

/// The place along the curve of a point whose coordinates have `63 / axes` bits, or 31 (Skilling 2004).
template <int axes>
std::uint64_t hilbert_index(std::array<std::uint32_t, 3> x) {
  constexpr int bits = std::min(63 / axes, 31);
  for (int bit = bits - 1; axes > 1 && bit > 0; --bit) {
    const std::uint32_t below = (1U << bit) - 1;
    for (int d = 0; d < axes; ++d) {
      const std::uint32_t set = 0U - (x[d] >> bit & 1), swapped = (x[0] ^ x[d]) & below & ~set;
      x[0] ^= (below & set) | swapped;
      x[d] ^= swapped;
    }
  }
  std::uint64_t index = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    for (int d = 0; d < axes; ++d) index = index << 1 | (x[d] >> bit & 1);
  }
  // So far it is a Gray code.
  for (int shift = 1; axes > 1 && shift < 64; shift *= 2) index ^= index >> shift;
  return index << (64 - axes * bits);
}

}  // namespace

HostVector<std::uint64_t> hilbert_keys(std::span<const Point> points, std::span<const LocalIndex> chosen,
                                       const Extent& bounds) {
  const double side = bounds.longest_side();
  if (!(side > 0) || side == Extent::far) return filled<std::uint64_t>(std::ssize(points), 0);
  const Point extent = difference(bounds.upper, bounds.lower);
  const int axes = extent[2] > 1e-6 * side ? 3 : extent[1] > 1e-6 * side ? 2 : 1;
  const double steps = axes == 3 ? 0x1p21 - 1 : 0x1p31 - 1;
  const auto index = axes == 3 ? hilbert_index<3> : axes == 2 ? hilbert_index<2> : hilbert_index<1>;

  HostVector<std::uint64_t> keys(points.size());
  parallel_for(std::ssize(chosen), [&](Offset k) {
    std::array<std::uint32_t, 3> x{};
    for (int d = 0; d < axes; ++d)
      x[d] = static_cast<std::uint32_t>((points[chosen[k]][d] - bounds.lower[d]) / side * steps);
    keys[chosen[k]] = index(x);
  });
  return keys;
}

HostVector<LocalIndex> hilbert_order(std::span<const Point> points, std::span<const LocalIndex> chosen,
                                     const Extent& bounds) {
  const HostVector<std::uint64_t> keys = hilbert_keys(points, chosen, bounds);
  constexpr int leading_bits = 15;
  Buckets<LocalIndex> sorted(1 << leading_bits, [&](const auto& put) {
    for (const LocalIndex point : chosen)
      put(static_cast<LocalIndex>(keys[point] >> (64 - leading_bits)), point);
  });
  for_each_row(sorted.offsets, [&](LocalIndex bucket) {
    std::ranges::sort(sorted[bucket], {}, [&](LocalIndex point) { return std::pair(keys[point], point); });
  });
  return std::move(sorted.items);
}

}  // namespace linden::meshing
