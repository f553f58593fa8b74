#include "report/draw/canvas.hpp"

#include <cmath>

namespace linden::report {
namespace {

using meshing::cross;
using meshing::difference;
using meshing::dot;

// A pixel's bits, from the lowest.
constexpr int value_bits = 16, light_bits = 8, piece_bits = 16, nearness_bits = 22;
constexpr int light_shift = value_bits, piece_shift = light_shift + light_bits,
              nearness_shift = piece_shift + piece_bits;

constexpr std::int64_t largest(int bits) { return (std::int64_t{1} << bits) - 1; }
std::int64_t quantized(double share, int bits) {
  return share > 0 ? std::llround(std::min(share, 1.0) * static_cast<double>(largest(bits))) : 0;
}

Point unit(const Point& x) {
  const double length = std::hypot(x[0], x[1], x[2]);
  return {x[0] / length, x[1] / length, x[2] / length};
}

}  // namespace

Canvas::Canvas(const meshing::Extent& extent)
    : flat_(extent.upper[2] - extent.lower[2] <= 1e-9 * extent.longest_side()) {
  // Twice the size on the page, for smooth edges.
  constexpr double widest = 1110, tallest = 674, margin = 3;
  const Point towards = flat_ ? Point{0, 0, 1} : unit({0.62, -1, 0.62});
  const Point right = flat_ ? Point{1, 0, 0} : unit(cross({0, 0, 1}, towards));
  axes_ = {right, cross(right, towards), towards};
  const Point sides = difference(extent.upper, extent.lower);
  const auto span = [&](const Point& axis) {
    return dot(sides, {std::abs(axis[0]), std::abs(axis[1]), std::abs(axis[2])});
  };
  centre_ = extent.lower;
  meshing::add_scaled(centre_, 0.5, sides);
  diameter_ = std::hypot(sides[0], sides[1], sides[2]);
  zoom_ = std::min(widest / span(axes_[0]), tallest / span(axes_[1]));
  if (!std::isfinite(zoom_) || !std::isfinite(diameter_)) zoom_ = 0;
  if (zoom_ > 0) {
    width_ = static_cast<int>(zoom_ * span(axes_[0]) + 2 * margin);
    height_ = static_cast<int>(zoom_ * span(axes_[1]) + 2 * margin);
  }
  pixels_.resize(static_cast<std::size_t>(width_) * height_);
}

Point Canvas::project(const Point& x) const {
  const Point from_centre = difference(x, centre_);
  return {width_ / 2.0 + zoom_ * dot(from_centre, axes_[0]),
          height_ / 2.0 + zoom_ * dot(from_centre, axes_[1]), 0.5 + dot(from_centre, axes_[2]) / diameter_};
}

void Canvas::paint(const Corner& a, const Corner& b, const Corner& c, std::uint16_t piece) {
  const Point p = project(a.x), q = project(b.x), r = project(c.x);
  const auto area = [](const Point& s, const Point& t, const Point& u) {
    return (t[0] - s[0]) * (u[1] - s[1]) - (t[1] - s[1]) * (u[0] - s[0]);
  };
  const double whole = area(p, q, r);
  if (!(std::abs(whole) > 0) || std::isnan(a.value + b.value + c.value)) return;
  const auto covered = [&](int axis, double size) {
    const auto [low, high] = std::minmax({p[axis], q[axis], r[axis]});
    return std::pair<int, int>(std::clamp(std::ceil(low), 0.0, size),
                               std::clamp(std::floor(high), -1.0, size - 1));
  };
  const auto [left, right] = covered(0, width_);
  const auto [top, bottom] = covered(1, height_);
  if (left > right || top > bottom) return;

  // The shading is slight, since it falsifies the colours.
  const Point normal = unit(cross(unit(difference(b.x, a.x)), unit(difference(c.x, a.x))));
  const double light = flat_ ? 1 : 0.78 + 0.22 * std::abs(dot(normal, unit({0.2, -0.55, 0.8})));
  const std::int64_t same = std::int64_t{piece} << piece_shift | quantized(light, light_bits) << light_shift;
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      const Point here{static_cast<double>(x), static_cast<double>(y), 0};
      const Point weights{area(here, q, r) / whole, area(p, here, r) / whole, area(p, q, here) / whole};
      if (std::ranges::min(weights) < -1e-9) continue;
      const double nearness = flat_ ? 1 : dot(weights, {p[2], q[2], r[2]});
      std::int64_t& pixel = pixels_[y * width_ + x];
      pixel = std::max(pixel, (1 + quantized(nearness, nearness_bits)) << nearness_shift | same |
                                  quantized(dot(weights, {a.value, b.value, c.value}), value_bits));
    }
  }
}

void Canvas::develop(const Communicator& comm, Picture& picture) {
  comm.all_reduce(std::span(pixels_), Combine::max);
  picture.width = width_;
  picture.height = height_;
  picture.values.assign(pixels_.size(), NAN);
  picture.light.assign(pixels_.size(), 0);
  const auto piece = [&](std::size_t i) {
    return i < pixels_.size() && pixels_[i] != 0 ? pixels_[i] >> piece_shift & largest(piece_bits) : -1;
  };
  for (std::size_t i = 0; i < pixels_.size(); ++i) {
    if (pixels_[i] == 0) continue;
    const bool on_line = piece(i + 1) != piece(i) || piece(i + width_) != piece(i) || piece(i - 1) < 0 ||
                         piece(i - width_) < 0;
    const std::int64_t light = pixels_[i] >> light_shift & largest(light_bits);
    picture.values[i] = static_cast<float>(pixels_[i] & largest(value_bits)) / largest(value_bits);
    picture.light[i] = on_line ? light * 3 / 5 : light;
  }
}

}  // namespace linden::report
