#pragma once

#include <string>
#include <string_view>

namespace linden::report {

/// A drawing that needs no style sheet, so it can stand alone. Lengths are in pixels, and y runs down.
class Svg {
 public:
  static constexpr double width = 560;
  static constexpr std::string_view ink = "#1f2a30", faint_ink = "#5b6770", rule = "#e3e7e9";
  enum class Anchor { start, middle, end };

  /// Colours that stay apart for readers who confuse red and green; they repeat after eight.
  static std::string_view colour(std::size_t index);

  void line(double x1, double y1, double x2, double y2, std::string_view stroke);
  /// `steps` is SVG's path data.
  void curve(std::string_view steps, std::string_view stroke, bool dashed);
  void dot(double x, double y, std::string_view stroke, int radius, bool hollow, std::string_view tip);
  void box(double x, double y, double w, double h, std::string_view fill);
  /// `y` is the middle of the line.
  void text(double x, double y, std::string_view words, Anchor anchor, std::string_view fill = faint_ink);
  /// Centred, and read from below.
  void upright_text(double x, double y, std::string_view words);
  void image(double x, double y, double w, double h, std::string_view png, bool blocky);

  std::string finish(double height) const;

 private:
  std::string body_;
};

}  // namespace linden::report
