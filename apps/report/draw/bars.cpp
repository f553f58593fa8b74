#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/draw/charts.hpp"
#include "report/draw/svg.hpp"
#include "report/draw/text.hpp"

namespace linden::report {

std::string draw(const Bars& chart) {
  constexpr std::size_t most_bars = 40;
  constexpr double widest_name = 300, gap = 8;
  std::vector<Bars::Bar> bars = chart.bars;
  std::erase_if(bars, [](const Bars::Bar& bar) { return !std::isfinite(bar.length); });
  if (bars.empty()) return "";
  const std::size_t left_out = bars.size() - std::min(bars.size(), most_bars);
  bars.resize(bars.size() - left_out);
  const double row = std::clamp(260.0 / static_cast<double>(bars.size()), 24.0, 44.0), thickness = 0.64 * row;

  // On a logarithmic scale, bars start a decade below the shortest.
  double shortest = HUGE_VAL, low = 0, high = 0, names = 0, texts = 0;
  for (const Bars::Bar& bar : bars) shortest = bar.length > 0 ? std::min(shortest, bar.length) : shortest;
  for (Bars::Bar& bar : bars) {
    if (chart.logarithmic)
      bar.length = bar.length > 0 ? 1 + std::log10(bar.length) - std::log10(shortest) : 0;
    bar.name = shortened(bar.name, widest_name);
    low = std::min(low, bar.length);
    high = std::max(high, bar.length);
    names = std::max(names, gap + label_width(bar.name));
    texts = std::max(texts, label_width(bar.text));
  }
  const double left = names + gap, room = Svg::width - left - texts - gap;
  const auto across = [&](double length) {
    return left + (high > low ? (length - low) / (high - low) * room : 0);
  };

  Svg svg;
  double y = row / 2;
  for (const Bars::Bar& bar : bars) {
    const double begin = across(std::min(bar.length, 0.0)), end = across(std::max(bar.length, 0.0));
    svg.text(names, y, bar.name, Svg::Anchor::end, Svg::ink);
    svg.box(begin, y - thickness / 2, std::max(end - begin, 1.0), thickness, Svg::colour(bar.colour));
    svg.text(end + gap, y, bar.text, Svg::Anchor::start);
    y += row;
  }
  svg.line(across(0), 0, across(0), y - row / 2, Svg::faint_ink);
  if (left_out == 0) return svg.finish(y - row / 2);
  svg.text(left, y, fmt::format("and {} more", left_out), Svg::Anchor::start);
  return svg.finish(y + row / 2);
}

}  // namespace linden::report
