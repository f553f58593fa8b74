#pragma once

#include "comm/communicator.hpp"
#include "mesh/geometry.hpp"
#include "report/draw/charts.hpp"

namespace linden::report {

/// A z-buffer for triangles, seen along z if they are all in one such plane, else from above a corner. Each
/// rank rasterizes its own triangles.
class Canvas {
 public:
  struct Corner {
    Point x;
    double value;  ///< From 0 to 1.
  };

  /// `extent` holds every corner of every rank.
  explicit Canvas(const meshing::Extent& extent);

  bool is_flat() const { return flat_; }
  double pixels() const { return static_cast<double>(pixels_.size()); }
  /// A line is drawn where two pieces meet.
  void paint(const Corner& a, const Corner& b, const Corner& c, std::uint16_t piece);
  /// Sets the picture's size, values and light. Collective.
  void develop(const Communicator& comm, Picture& picture);

 private:
  /// Across and down in pixels, and nearness from 0 to 1.
  Point project(const Point& x) const;

  bool flat_;
  std::array<Point, 3> axes_;
  Point centre_{};
  double zoom_ = 1, diameter_ = 1;
  int width_ = 1, height_ = 1;
  /// Nearness in the top bits, so that the largest number is the one to show; 0 where nothing was painted.
  std::vector<std::int64_t> pixels_;
};

}  // namespace linden::report
