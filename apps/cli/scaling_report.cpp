#include "cli/scaling_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "bench/scaling/known_error.hpp"
#include "cli/energy_report.hpp"
#include "cli/invocation.hpp"

namespace linden::cli {
namespace {

using bench::Curve;
using bench::ScalingPoint;

template <class E, std::size_t N>
std::string_view name_of(E value, const std::array<std::string_view, N>& names) {
  return names[static_cast<int>(value)];
}

double gflops(const ScalingPoint& point) { return point.flops / point.seconds / 1e9; }
bool is_predicted(const Curve& curve) { return curve.points.front().prediction.has_value(); }

Json describe(const bench::KnownError& error) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  return Json::object({{"simulated", error.simulated},
                       {"published", or_null(error.published)},
                       {"strong_limit", or_null(error.strong_limit)}});
}

/// The worst of the known errors, for a column of times.
std::string error_label(bench::Operation operation) {
  const bench::KnownError error = bench::known_error(operation);
  return fmt::format("{:.0f}%", 100 * std::max(error.simulated, error.published.value_or(0)));
}

std::string error_notes(const Curve& curve) {
  const bench::KnownError error = bench::known_error(curve.operation);
  std::string text = fmt::format("known error of {}: {:.0f}% against a simulation of Linden",
                                 name_of(curve.operation, bench::operation_names), 100 * error.simulated);
  if (error.published)
    text += fmt::format(", {:.0f}% against published runs of Ginkgo", 100 * *error.published);
  if (error.strong_limit && curve.scaling == bench::Scaling::strong)
    text +=
        fmt::format("; Ginkgo's published runs stopped gaining on 1/{:g} of the GPUs", *error.strong_limit);
  return text + '\n';
}

Json describe(const Curve& curve, const ScalingPoint& point) {
  Json json = Json::object({{"ranks", point.ranks},
                            {"rows", point.rows},
                            {"nonzeros", point.nonzeros},
                            {"neighbours", point.neighbours},
                            {"halo_bytes", point.halo_bytes},
                            {"seconds", point.seconds},
                            {"gflops", gflops(point)},
                            {"efficiency", curve.efficiency(point)}});
  if (point.setup_seconds) json.set("setup_seconds", *point.setup_seconds);
  if (!point.prediction)
    return json.set("joules", joules_json(point.energy, static_cast<double>(point.rows)));
  return json.set("kernel_seconds", point.prediction->kernel_seconds)
      .set("jitter_seconds", point.prediction->jitter_seconds)
      .set("fits", point.prediction->fits)
      .set("known_error", describe(bench::known_error(curve.operation)));
}

Json describe(const std::string& matrix, const Curve& curve, std::string_view storage) {
  const std::string_view scaling = name_of(curve.scaling, scaling_names),
                         operation = name_of(curve.operation, bench::operation_names),
                         order = name_of(curve.order, order_names);
  Json points = Json::array();
  for (const ScalingPoint& point : curve.points) points.append(describe(curve, point));
  return Json::object({{"label", fmt::format("{}, {} scaling of {}, {}, {}{}", matrix, scaling, operation,
                                             curve.format, order, is_predicted(curve) ? " (predicted)" : "")},
                       {"predicted", is_predicted(curve)},
                       {"matrix", matrix},
                       {"scaling", scaling},
                       {"operation", operation},
                       {"order", order},
                       {"storage", storage},
                       {"format", curve.format},
                       {"points", points}});
}

/// A line for each count of ranks. An operation's first order has all its figures, and the other its time.
std::string table(const std::string& matrix, const std::vector<const Curve*>& curves) {
  const Curve& first = *curves.front();
  std::string heading = fmt::format("{:>6}{:>14}", is_predicted(first) ? "GPUs" : "ranks", "rows");
  std::map<int, std::string> lines;
  for (const Curve* curve : curves) {
    for (const ScalingPoint& point : curve->points)
      lines.try_emplace(point.ranks, fmt::format("{:>6}{:>14}", point.ranks, point.rows));
  }
  bool all_fit = true;
  std::string errors = fmt::format("{:>20}", "known error"), notes;
  for (const Curve* previous = nullptr; const Curve* curve : curves) {
    const bool leads = !previous || previous->operation != curve->operation;
    const auto cells = [&](std::string_view time, std::string_view rate, std::string_view efficiency) {
      return leads ? fmt::format(" |{:>10}{:>9}{:>6}", time, rate, efficiency) : fmt::format("{:>10}", time);
    };
    heading +=
        cells(leads ? name_of(curve->operation, bench::operation_names) : name_of(curve->order, order_names),
              "Gflop/s", "eff.");
    errors += cells(error_label(curve->operation), "", "");
    if (leads) notes += error_notes(*curve);
    for (auto& [ranks, line] : lines) {
      const auto point = std::ranges::find(curve->points, ranks, &ScalingPoint::ranks);
      if (point == curve->points.end()) {
        line += cells("-", "-", "-");
        continue;
      }
      const bool fits = !point->prediction || point->prediction->fits;
      all_fit = all_fit && fits;
      line += cells((fits ? "" : "*") + duration(point->seconds), figure(gflops(*point)),
                    fmt::format("{:.0f}%", 100 * curve->efficiency(*point)));
    }
    previous = curve;
  }
  std::string text =
      fmt::format("\n{} {} scaling of {}, stored as {}, {} exchange\n{}\n",
                  is_predicted(first) ? "PREDICTED" : "Measured", name_of(first.scaling, scaling_names),
                  matrix, first.format, name_of(first.order, order_names), heading);
  for (const auto& [ranks, line] : lines) text += line + '\n';
  if (is_predicted(first)) text += errors + '\n' + notes;
  if (!all_fit) text += "* would not fit in the GPUs' memory\n";
  const ScalingPoint& last = first.points.back();
  if (last.energy.processors || last.energy.devices) {
    text +=
        fmt::format("energy of one {} on {}: {}\n", name_of(first.operation, bench::operation_names),
                    counted(last.ranks, "rank"), joules_text(last.energy, static_cast<double>(last.rows)));
  }
  return text;
}

}  // namespace

void report_curves(const std::string& matrix, const std::vector<Curve>& curves,
                   const std::vector<std::string_view>& storages, Json& json, std::string& text) {
  std::map<std::pair<bench::Scaling, int>, std::vector<const Curve*>> tables;
  for (const Curve& curve : curves) {
    if (curve.points.empty()) continue;
    json.append(describe(matrix, curve, storages[curve.storage]));
    tables[{curve.scaling, curve.storage}].push_back(&curve);
  }
  for (const auto& [key, members] : tables) text += table(matrix, members);
}

}  // namespace linden::cli
