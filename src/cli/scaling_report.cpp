#include "cli/scaling_report.hpp"

#include <fmt/core.h>

#include <map>

#include "cli/energy_report.hpp"
#include "cli/figure.hpp"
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

Json describe(const Curve& curve, const ScalingPoint& point) {
  Json json = Json::object({{"ranks", point.ranks},
                            {"rows", point.rows},
                            {"nonzeros", point.nonzeros},
                            {"neighbours", point.neighbours},
                            {"halo_bytes", point.halo_bytes},
                            {"seconds", point.seconds},
                            {"gflops", gflops(point)},
                            {"efficiency", curve.efficiency(point)}});
  if (!point.prediction)
    return json.set("joules", joules_json(point.energy, static_cast<double>(point.rows)));
  return json.set("kernel_seconds", point.prediction->kernel_seconds)
      .set("jitter_seconds", point.prediction->jitter_seconds)
      .set("fits", point.prediction->fits);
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
  for (const Curve* previous = nullptr; const Curve* curve : curves) {
    const bool leads = !previous || previous->operation != curve->operation;
    const auto cells = [&](std::string_view time, std::string_view rate, std::string_view efficiency) {
      return leads ? fmt::format(" |{:>10}{:>9}{:>6}", time, rate, efficiency) : fmt::format("{:>10}", time);
    };
    heading +=
        cells(leads ? name_of(curve->operation, bench::operation_names) : name_of(curve->order, order_names),
              "Gflop/s", "eff.");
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
