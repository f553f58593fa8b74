// The pages of `bench roofline` and `bench scaling`.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/pages/pages.hpp"

namespace linden::report {
namespace {

/// Products in several formats are told apart by the format's first word.
std::string name_of(Value kernel) {
  const std::string name = kernel["kernel"].text(), detail = kernel["detail"].text();
  return name == "spmv" ? fmt::format("spmv ({})", detail.substr(0, detail.find_first_of(" ,"))) : name;
}

Plot roofline(Value json, const std::string& precision) {
  Plot plot{{"flops for each byte", Spacing::decades}, {"Gflop/s", Spacing::decades}};
  double least = 0.1, most = 10;
  for (const Value kernel : json["kernels"].items()) {
    const double intensity = kernel["intensity"].number();
    if (kernel["precision"].text() != precision || !(intensity > 0)) continue;
    Series& series = plot.named(name_of(kernel));
    series.style = Series::Style::dots;
    series.points.push_back({intensity, kernel["gflops"].number()});
    least = std::min(least, intensity), most = std::max(most, intensity);
  }
  for (const Value roof : json["roofs"].items()) most = std::max(most, roof["ridge"].number());
  least = std::pow(10, std::floor(std::log10(least))), most = std::pow(10, std::floor(std::log10(most)) + 1);
  for (const Value roof : json["roofs"].items()) {
    if (roof["precision"].text() != precision) continue;
    const bool own = roof["memory"].text() == "own";
    const double peak = roof["gflops"].number(), ridge = roof["ridge"].number();
    plot.series.push_back(
        {own ? "roof" : "roof from host memory",
         {{least, peak * std::min(least / ridge, 1.0)}, {std::max(ridge, least), peak}, {most, peak}},
         own ? Series::Style::plain : Series::Style::dashed,
         7});
  }
  return plot;
}

/// The curves of one scaling, operation and storage. A matrix has a colour, and an order a style.
void add_scaling(const std::vector<Value>& curves, const std::string& title, bool predicted, Page& page) {
  const bool weak = curves[0]["scaling"].text() == "weak";
  const Plot::Axis ranks{predicted ? "GPUs" : "ranks", Spacing::octaves};
  const std::string known = predicted ? "predicted " : "";
  Plot speed{ranks, {known + (weak ? "Gflop/s" : "seconds"), Spacing::decades}};
  Plot efficiency{ranks, {known + "efficiency, %", Spacing::from_zero}};
  int colour = -1;
  bool all_fit = true;
  for (std::string matrix; const Value curve : curves) {
    const bool first = std::exchange(matrix, curve["matrix"].text()) != curve["matrix"].text();
    const Series blank{matrix + ", " + curve["order"].text(),
                       {},
                       first ? Series::Style::solid : Series::Style::dashed,
                       first ? ++colour : colour};
    Series &speeds = speed.series.emplace_back(blank), &shares = efficiency.series.emplace_back(blank);
    for (const Value point : curve["points"].items()) {
      speeds.points.push_back({point["ranks"].number(), point[weak ? "gflops" : "seconds"].number()});
      shares.points.push_back({point["ranks"].number(), 100 * point["efficiency"].number()});
      all_fit = all_fit && (!point["fits"] || point["fits"].is_true());
    }
  }
  page.add_figure(title, draw(speed),
                  std::string(weak ? "Twice the nonzeros, over the time of" : "Of") +
                      " one product or iteration." +
                      (all_fit ? "" : " Some of these would not fit the GPUs' memory; see the summary."));
  page.add_figure(title + ": efficiency", draw(efficiency), "Relative to the first point.");
}

}  // namespace

void bench_roofline_page(const Run& run, Page& page) {
  const Value json = &run.json;
  if (json["backend"].text() == "emulated") page.add_notice("These are the emulator's speeds, not a GPU's.");
  add_facts(json, {"backend", "threads"}, page);
  for (const Value roof : json["roofs"].items()) {
    if (roof["memory"].text() != "own") continue;
    const std::string precision = roof["precision"].text();
    if (precision == "double")
      page.add_fact("bandwidth", with_unit(roof["bytes_per_second"].number(), "B/s"));
    page.add_fact("peak in " + precision, with_unit(1e9 * roof["gflops"].number(), "flop/s"));
    page.add_figure("Roofline in " + precision + " precision", draw(roofline(json, precision)),
                    "A kernel above the roof kept some of its data in cache.");
  }
  Bars shares;
  for (const Value kernel : json["kernels"].items()) {
    const double share = kernel["roofline_fraction"].number();
    shares.bars.push_back({name_of(kernel) + ", " + kernel["precision"].text(), share, percent(share),
                           kernel["bound"].text() == "memory" ? 0 : 1});
  }
  page.add_figure("Share of the roof", draw(shares),
                  "Blue is bound by memory, and red by arithmetic. Above 100%, data stayed in cache.");
}

void bench_scaling_page(const Run& run, Page& page) {
  const Value json = &run.json;
  const bool predicted = json["predicted"].is_true();
  if (predicted)
    page.add_notice("Every figure on this page is a prediction for " + json["machine_name"].text() +
                    ", not a measurement.");
  add_facts(json, {"backend", "ranks", "threads"}, page);
  const auto title = [](Value curve) {
    return fmt::format("{} scaling of {}{}", curve["scaling"].text() == "weak" ? "Weak" : "Strong",
                       curve["operation"].text(), curve["storage"].text() == "csr" ? ", in CSR" : "");
  };
  for (std::vector<Value> left = json["curves"].items(); !left.empty();) {
    const std::string first = title(left[0]);
    const auto others =
        std::stable_partition(left.begin(), left.end(), [&](Value curve) { return title(curve) == first; });
    add_scaling({left.begin(), others}, first, predicted, page);
    left.erase(left.begin(), others);
  }
}

}  // namespace linden::report
