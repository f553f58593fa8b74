#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.hpp"
#include "report/draw/charts.hpp"
#include "report/draw/legend.hpp"

namespace linden::report {
namespace {

using Palette = Picture::Palette;
using Rgb = std::array<int, 3>;

/// Colours come in steps, whose borders are contour lines.
constexpr int bands = 24;

Rgb band_colour(Palette palette, int band) {
  // Both change steadily in lightness, so they read in grey too.
  constexpr std::array<Rgb, 6> heat{
      {{24, 44, 97}, {84, 62, 150}, {160, 70, 146}, {222, 96, 98}, {248, 162, 66}, {250, 236, 140}}};
  constexpr std::array<Rgb, 6> ink{
      {{158, 202, 228}, {108, 172, 214}, {60, 140, 196}, {20, 108, 172}, {10, 76, 138}, {8, 44, 96}}};
  const std::array<Rgb, 6>& stops = palette == Palette::heat ? heat : ink;
  const double place = 5.0 * band / (bands - 1);
  const int below = std::min(static_cast<int>(place), 4);
  Rgb colour{};
  for (int c = 0; c < 3; ++c)
    colour[c] = static_cast<int>(std::lerp(stops.at(below)[c], stops.at(below + 1)[c], place - below));
  return colour;
}

Rgb name_colour(std::size_t index) {
  const int bits = std::stoi(std::string(Svg::colour(index).substr(1)), nullptr, 16);
  const auto paler = [](int channel) { return (2 * channel + 255) / 3; };
  return {paler(bits >> 16), paler(bits >> 8 & 255), paler(bits & 255)};
}

std::string css(const Rgb& colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
}

/// Eight bits each of red, green, blue and opacity. Pixels with no value are transparent.
std::vector<png_byte> rgba_pixels(const Picture& picture) {
  const bool named = picture.palette == Palette::names;
  std::vector<Rgb> colours(named ? picture.names.size() : bands);
  for (int i = 0; i < colours.size(); ++i)
    colours[i] = named ? name_colour(i) : band_colour(picture.palette, i);
  const int last = static_cast<int>(colours.size()) - 1;

  std::vector<png_byte> pixels(4 * picture.values.size());
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const float value = picture.values[i];
    if (std::isnan(value)) continue;
    const int light = picture.light.empty() ? 255 : picture.light[i];
    const Rgb& colour = colours[std::clamp(static_cast<int>(value * (last + 1)), 0, last)];
    for (int c = 0; c < 3; ++c) pixels[4 * i + c] = static_cast<png_byte>(colour[c] * light / 255);
    pixels[4 * i + 3] = 255;
  }
  return pixels;
}

std::string png(const Picture& picture) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width),
                  .height = static_cast<png_uint_32>(picture.height),
                  .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (!png_image_write_to_memory(&image, bytes.data(), &size, /*convert_to_8_bit=*/0,
                                 rgba_pixels(picture).data(),
                                 /*row_stride=*/0, /*colormap=*/nullptr))
    fail<ResourceError>("a picture could not be written as PNG: {}", +image.message);
  bytes.resize(size);
  return bytes;
}

/// Returns the y of the bar's lower end.
double draw_colour_bar(const Picture& picture, double top, Svg& svg) {
  constexpr double left = 100, step = (Svg::width - 2 * left) / bands, thickness = 10;
  const double least = picture.least, most = picture.most;
  if (!(most > least)) {
    svg.text(Svg::width / 2, top + 8, picture.quantity + ": " + number_text(most, 6), Svg::Anchor::middle,
             Svg::ink);
    return top + 18;
  }
  for (int band = 0; band < bands; ++band)
    svg.box(left + band * step, top, step + 0.5, thickness, css(band_colour(picture.palette, band)));
  const double size = std::max(std::abs(least), std::abs(most));
  const int digits = std::min(3 + static_cast<int>(std::log10(size / (most - least)) + 0.31), 10);
  const bool whole = picture.palette == Palette::ink && most - least >= 16;
  for (const double place : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const double value =
        picture.logarithmic ? least * std::pow(most / least, place) : std::lerp(least, most, place);
    const bool negligible = !picture.logarithmic && std::abs(value) < 1e-4 * size;
    svg.text(left + place * bands * step, top + thickness + 11,
             number_text(negligible ? 0
                         : whole    ? std::round(value)
                                    : value,
                         digits),
             Svg::Anchor::middle);
  }
  svg.text(Svg::width / 2, top + thickness + 29, shortened(picture.quantity, Svg::width), Svg::Anchor::middle,
           Svg::ink);
  return top + thickness + 39;
}

double draw_names(const Picture& picture, double top, Svg& svg) {
  constexpr std::size_t most_names = 8;  // Beyond that, colours repeat.
  if (picture.names.size() > most_names) return top;
  Legend legend(svg, 20, top);
  for (std::size_t i = 0; i < picture.names.size(); ++i) {
    const auto [x, y] = legend.add(picture.names[i]);
    svg.box(x, y - 6, Legend::symbol_width, 12, css(name_colour(i)));
  }
  return legend.bottom();
}

}  // namespace

std::string draw(const Picture& picture) {
  if (std::ranges::all_of(picture.values, [](float value) { return std::isnan(value); })) return "";
  const bool blocky = picture.light.empty();
  const double tallest = blocky ? 270 : 340, thinnest = 12, top = 4;
  const double zoom = std::min((Svg::width - 2) / picture.width, tallest / picture.height);
  const double width = std::max(zoom * picture.width, thinnest),
               height = std::max(zoom * picture.height, thinnest);
  const double left = (Svg::width - width) / 2, below = top + height + 14;
  Svg svg;
  if (blocky) {
    svg.box(left - 1, top - 1, width + 2, height + 2, "#b9c2c7");
    svg.box(left, top, width, height, "#fff");
  }
  svg.image(left, top, width, height, png(picture), blocky);
  return svg.finish(picture.palette == Palette::names ? draw_names(picture, below, svg)
                                                      : draw_colour_bar(picture, below, svg));
}

}  // namespace linden::report
