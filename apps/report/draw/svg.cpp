#include "report/draw/svg.hpp"

#include <fmt/core.h>

#include <array>

#include "report/draw/text.hpp"

namespace linden::report {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view three = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < three.size(); ++i)
      bits |= static_cast<unsigned char>(three[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= three.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

std::string_view Svg::colour(std::size_t index) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                               "#e69f00", "#56b4e9", "#5b4a8a", "#7a7a7a"};
  return colours.at(index % colours.size());
}

void Svg::line(double x1, double y1, double x2, double y2, std::string_view stroke) {
  body_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", x1, y1, x2, y2, stroke);
}

void Svg::curve(std::string_view steps, std::string_view stroke, bool dashed) {
  body_ += fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-linejoin="round"{}/>)",
                       steps, stroke, dashed ? R"( stroke-dasharray="6 4")" : "");
}

void Svg::dot(double x, double y, std::string_view stroke, int radius, bool hollow, std::string_view tip) {
  body_ += fmt::format(
      R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" stroke="{}" fill="{}"><title>{}</title></circle>)", x, y,
      radius, stroke, hollow ? "#fff" : stroke, escaped(tip));
}

void Svg::box(double x, double y, double w, double h, std::string_view fill) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x, y, w,
                       h, fill);
}

void Svg::text(double x, double y, std::string_view words, Anchor anchor, std::string_view fill) {
  constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)", x, y + 4,
                       anchors.at(static_cast<std::size_t>(anchor)), fill, escaped(words));
}

void Svg::upright_text(double x, double y, std::string_view words) {
  body_ += fmt::format(R"svg(<g transform="rotate(-90 {:.1f} {:.1f})">)svg", x, y);
  text(x, y, words, Anchor::middle, ink);
  body_ += "</g>";
}

void Svg::image(double x, double y, double w, double h, std::string_view png, bool blocky) {
  body_ +=
      fmt::format(R"(<image x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" preserveAspectRatio="none")"
                  R"({} href="data:image/png;base64,{}"/>)",
                  x, y, w, h, blocky ? R"( style="image-rendering:pixelated")" : "", base64(png));
}

std::string Svg::finish(double height) const {
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {:.0f}" )"
                     R"(font-family="system-ui, sans-serif" font-size="12">{}</svg>)",
                     width, height, body_);
}

}  // namespace linden::report
