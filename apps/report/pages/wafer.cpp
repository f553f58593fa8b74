// The pages of the `wafer` commands.

#include <fmt/core.h>

#include "report/pages/pages.hpp"

namespace linden::report {
namespace {

constexpr const char* simulated =
    "The wafer is simulated: every time on this page is modelled, not measured.";

/// Starting the program and delivering the result happen once, and would dwarf the rest.
Json working_steps(const JsonEntry& cost) {
  Json steps = Json::object();
  for (const JsonEntry& step : cost["modelled_seconds"].items()) {
    if (step.key() != "start" && step.key() != "deliver") steps.set(step.key(), step.number_or_nan());
  }
  return steps;
}

void add_comparison(const JsonEntry& json, Page& page) {
  Bars chart{.logarithmic = true};
  const auto add = [&](const char* name, double seconds, int colour) {
    if (seconds > 0) chart.bars.push_back({name, seconds, with_unit(seconds, "s"), colour});
  };
  const auto add_cost = [&](const char* name, const JsonEntry& cost, int colour) {
    const Json steps = working_steps(cost);
    add(name, total_time(JsonEntry(steps)), colour);
  };
  add_cost(json["repeat"] ? "first product" : "this solve", json, 1);
  add_cost("a further product", json["repeat"], 1);
  add_cost("host pipeline", json["host_pipeline"], 0);
  add_cost("host pipeline, A loaded", json["host_pipeline_loaded"], 0);
  add("a GPU's bound", json["modelled_gpu_seconds"].number_or_nan(), 7);
  page.add_figure("Modelled time, compared", draw(chart),
                  "On a logarithmic scale. The GPU's is its bandwidth bound for the products alone.");
}

}  // namespace

void wafer_page(const Run& run, Page& page) {
  const JsonEntry json(run.json);
  page.add_notice(simulated);
  add_facts(json, {"nonzeros", "grid", "pipeline", "method", "iterations"}, page);
  page.add_fact("true residual", number_text(json["residual"].number_or_nan(), 3));
  page.add_fact("modelled cycles", displayed(json["cycles"]));
  page.add_fact("over the host link", with_unit(json["host_link_bytes"].number_or_nan(), "B"));
  page.add_fact("memory of the fullest PE", percent(json["peak_pe_bytes"].number_or_nan() /
                                                    json["machine"]["memory_bytes"].number_or_nan()));
  page.add_figure("The wafer's load", draw(run.exhibits.load), run.exhibits.load.note);
  const Json steps = working_steps(json);
  page.add_figure("Modelled time by step", draw(time_bars(JsonEntry(steps))),
                  "Without the start and the delivery.");
  add_comparison(json, page);
}

void wafer_sweep_page(const Run& run, Page& page) {
  const JsonEntry json(run.json);
  page.add_notice(simulated);
  for (const JsonEntry& series : json["series"].items()) {
    Plot time{{"PEs", Spacing::decades}, {"modelled µs for a product", Spacing::decades}};
    Plot efficiency{{"PEs", Spacing::decades}, {"modelled efficiency, %", Spacing::from_zero}};
    for (const JsonEntry& point : series["points"].items()) {
      const double pes = point["pes"].number_or_nan();
      for (const std::string pipeline : {"fabric", "host"}) {
        const JsonEntry trial = point[pipeline];
        time.named(pipeline + " pipeline")
            .points.push_back({pes, 1e6 * trial["modelled_product_seconds"].number_or_nan()});
        for (const std::string part : {"product", "compute"}) {
          Series& line = efficiency.named(fmt::format("{}, {}", pipeline, part));
          line.points.push_back({pes, 100 * trial["efficiency"][part].number_or_nan()});
          line.colour = pipeline == "host";
          line.style = part == "compute" ? Series::Style::dashed : Series::Style::solid;
        }
      }
      time.named("a GPU's bound")
          .points.push_back({pes, 1e6 * point["modelled_gpu_seconds"].number_or_nan()});
    }
    page.add_figure(displayed(series["name"]) + ": time", draw(time),
                    "A grid that the matrix does not fit has no point.");
    page.add_figure(displayed(series["name"]) + ": efficiency", draw(efficiency),
                    "Relative to the first grid that fits.");
  }
  if (!json["cg"]["fits"].is_true()) return;
  const Json steps = working_steps(json["cg"]);
  page.add_figure("100 iterations of CG on " + displayed(json["cg"]["matrix"]),
                  draw(time_bars(JsonEntry(steps))),
                  "Modelled time by step, without the start and the delivery.");
  add_comparison(json["cg"], page);
}

}  // namespace linden::report
