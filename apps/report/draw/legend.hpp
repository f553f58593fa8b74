#pragma once

#include "report/draw/svg.hpp"
#include "report/draw/text.hpp"

namespace linden::report {

/// Sets names one after another, in as many lines as they need.
class Legend {
 public:
  static constexpr double symbol_width = 22;
  struct Place {
    double x, y;
  };

  Legend(Svg& svg, double left, double top) : svg_(svg), left_(left), x_(left), y_(top + line / 2) {}

  /// Returns the left end of the room for the name's symbol.
  Place add(std::string_view name) {
    const std::string text = shortened(name, Svg::width - left_ - 2 * symbol_width);
    const double width = symbol_width + 6 + label_width(text);
    if (x_ > left_ && x_ + width > Svg::width) {
      x_ = left_;
      y_ += line;
    }
    const Place place{x_, y_};
    svg_.text(x_ + symbol_width + 6, y_, text, Svg::Anchor::start, Svg::ink);
    x_ += width + 10;
    return place;
  }

  double bottom() const { return x_ > left_ ? y_ + line / 2 : y_ - line / 2; }

 private:
  static constexpr double line = 19;
  Svg& svg_;
  double left_, x_, y_;
};

}  // namespace linden::report
