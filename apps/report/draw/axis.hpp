#pragma once

#include <span>
#include <string>
#include <vector>

namespace linden::report {

enum class Spacing {
  linear,
  whole,      ///< Linear, with marks at whole numbers.
  from_zero,  ///< Linear, and reaching zero.
  decades,
  octaves,  ///< Logarithmic, with marks at powers of two.
};

/// An axis range with round ends, and its tick marks.
class Scale {
 public:
  struct Mark {
    double place;
    std::string text;
  };

  Scale(Spacing spacing, std::span<const double> values);

  /// Whether the value can be plotted: it is finite, and on a logarithmic scale positive.
  bool takes(double value) const;
  /// The value's position along the axis, from 0 to 1.
  double place(double value) const { return (spaced(value) - low_) / (high_ - low_); }
  const std::vector<Mark>& marks() const { return marks_; }

 private:
  double spaced(double value) const;
  void mark_evenly();
  void mark_powers();

  Spacing spacing_;
  double low_ = 0, high_ = 1;
  std::vector<Mark> marks_;
};

}  // namespace linden::report
