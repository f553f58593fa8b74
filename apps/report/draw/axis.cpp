#include "report/draw/axis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "report/draw/text.hpp"

namespace linden::report {
namespace {

constexpr double most_intervals = 7;

bool is_logarithmic(Spacing spacing) { return spacing == Spacing::decades || spacing == Spacing::octaves; }

std::string power_of_ten(int exponent) {
  constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char c : std::to_string(exponent)) text += c == '-' ? "⁻" : digits.at(c - '0');
  return text;
}

}  // namespace

Scale::Scale(Spacing spacing, std::span<const double> values) : spacing_(spacing) {
  bool any = spacing == Spacing::from_zero;
  high_ = 0;
  for (const double value : values) {
    if (!takes(value)) continue;
    low_ = any ? std::min(low_, spaced(value)) : spaced(value);
    high_ = any ? std::max(high_, spaced(value)) : spaced(value);
    any = true;
  }
  if (is_logarithmic(spacing)) {
    mark_powers();
  } else {
    mark_evenly();
  }
}

bool Scale::takes(double value) const {
  // The limit leaves room for differences and for rounding outwards.
  return is_logarithmic(spacing_) ? value > 0 && std::isfinite(value) : std::abs(value) < 1e300;
}

double Scale::spaced(double value) const {
  return spacing_ == Spacing::decades   ? std::log10(value)
         : spacing_ == Spacing::octaves ? std::log2(value)
                                        : value;
}

void Scale::mark_evenly() {
  const double size = std::max(std::abs(low_), std::abs(high_));
  if (high_ - low_ <= std::max(1e-9 * size, 1e-300)) {
    high_ += size > 1e-290 ? size / 10 : 1;
    low_ -= size > 1e-290 ? size / 10 : 0;
  }
  const double least = (high_ - low_) / (most_intervals - 1),
               decade = std::pow(10, std::floor(std::log10(least)));
  double step = decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
  if (spacing_ == Spacing::whole) step = std::max(step, 1.0);
  const double first = std::floor(low_ / step + 1e-6);
  const int intervals = std::max(1, static_cast<int>(std::ceil(high_ / step - 1e-6) - first));
  low_ = first * step;
  high_ = (first + intervals) * step;
  const int digits = 2 + static_cast<int>(std::log10(std::abs(first) + intervals));
  for (int i = 0; i <= intervals; ++i)
    marks_.push_back({1.0 * i / intervals, number_text((first + i) * step, digits)});
}

void Scale::mark_powers() {
  const int first = static_cast<int>(std::floor(low_ + 1e-9));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(high_ - 1e-9)));
  low_ = first;
  high_ = last;
  const int step = static_cast<int>(std::ceil((last - first) / (most_intervals + 2)));
  const bool decades = spacing_ == Spacing::decades, few = last - first <= 2;
  const bool plain = !decades || few || (first >= -3 && last <= 4);
  for (int power = first; power <= last; ++power) {
    if (power % step != 0) continue;
    const double value = std::pow(decades ? 10 : 2, power);
    marks_.push_back({(power - low_) / (high_ - low_), plain ? number_text(value) : power_of_ten(power)});
    if (!decades || !few || power == last) continue;
    for (const double between : {2 * value, 5 * value}) {
      if (takes(between)) marks_.push_back({place(between), number_text(between)});
    }
  }
}

}  // namespace linden::report
