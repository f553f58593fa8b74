// The pages of `bench spmv`, `bench assembly` and `bench solver`.

#include <fmt/core.h>

#include <algorithm>

#include "report/pages/pages.hpp"

namespace linden::report {

void bench_spmv_page(const Run& run, Page& page) {
  const Value json = &run.json;
  const double seconds = json["seconds"].number(), rate = json["bytes"].number() / seconds,
               roof = json["roof_bytes_per_second"].number();
  add_facts(json, {"format"}, page);
  page.add_fact("best product", with_unit(seconds, "s"));
  page.add_fact("rate", with_unit(1e9 * json["gflops"].number(), "flop/s"));
  page.add_fact("of the memory roof", percent(json["roofline_fraction"].number()));
  page.add_fact("set-up, in products", number_text(json["setup_seconds"].number() / seconds, 2));
  page.add_figure(
      "Memory traffic",
      draw(Bars{{{"this product", rate, with_unit(rate, "B/s")},
                 {"measured roof", roof, with_unit(roof, "B/s"), 7}}}),
      fmt::format("One product moves {}.{}", with_unit(json["bytes"].number(), "B"),
                  rate > roof ? " It passes the roof because its data stay at least partly in cache." : ""));
}

void bench_assembly_page(const Run& run, Page& page) {
  const Value json = &run.json;
  add_facts(json, {"backend", "ranks", "threads"}, page);
  Plot sizes{{"cells", Spacing::decades}, {"million cells a second", Spacing::from_zero}};
  std::vector<std::pair<std::string, Bars>> sweeps;
  for (const Value one : json["runs"].items()) {
    const double cells = one["cells"].number(), rate = cells / one["seconds"].number() / 1e6;
    const std::string pack = one["pack"].number() > 0 ? "pack " + one["pack"].text() : "auto pack";
    const Bars::Bar bar{fmt::format("{}, {}, {}", one["lanes"].text(), pack, one["scatter"].text()), rate,
                        number_text(rate, 3)};
    // The first run on a mesh has the defaults; any that follow vary them.
    std::vector<Series::Point>& points = sizes.named(one["element"].text()).points;
    if (points.empty() || points.back().x != cells) {
      points.push_back({cells, rate});
      sweeps.emplace_back(fmt::format("{} cells of {}", one["cells"].text(), one["element"].text()),
                          Bars{{bar}});
      sweeps.back().second.bars[0].colour = 1;
    } else {
      sweeps.back().second.bars.push_back(bar);
    }
  }
  page.add_figure("Assembly by size", draw(sizes), "With the default lanes, pack and scatter.");

  Bars solves;
  for (const Value solve : json["solves"].items()) {
    const double seconds = solve["seconds"]["total"].number();
    solves.bars.push_back(
        {fmt::format("{} {}, {}", solve["cells"].text(), solve["element"].text(), solve["solver"].text()),
         seconds,
         with_unit(seconds, "s") +
             (solve["status"].text() == "converged" ? "" : ", " + solve["status"].text()),
         solve["solver"].text() == "auto" ? 1 : 0});
  }
  page.add_figure("From mesh to solution", draw(solves), "For u = 2x + 3y.");
  for (const auto& [title, chart] : sweeps) {
    if (chart.bars.size() > 1)
      page.add_figure(title, draw(chart), "Million cells a second; the default is first.");
  }
}

void bench_solver_page(const Run& run, Page& page) {
  const Value json = &run.json;
  std::vector<Value> entrants = json["runs"].items();
  const Value best = json["best"] ? entrants.at(static_cast<std::size_t>(json["best"].number())) : nullptr;
  page.add_fact("best", best["name"].text());
  add_facts(best, {"method", "iterations"}, page);
  page.add_fact("time", with_unit(best["seconds"]["total"].number(), "s"));
  add_facts(json, {"rows"}, page);

  const auto converged = [](Value one) { return one["status"].text() == "converged"; };
  std::ranges::stable_sort(
      entrants, {}, [&](Value one) { return converged(one) ? one["seconds"]["total"].number() : HUGE_VAL; });
  constexpr std::size_t most_curves = 7;
  Bars times{.logarithmic = true};
  Plot plot{{"iteration", Spacing::whole}, {"relative residual", Spacing::decades}};
  for (const Value one : entrants) {
    const double seconds = converged(one) ? one["seconds"]["total"].number() : 0;
    times.bars.push_back({one["name"].text(), seconds,
                          converged(one) ? with_unit(seconds, "s") : as_name(one["status"].text()),
                          one["name"].text() == best["name"].text()});
    if (plot.series.size() == most_curves) continue;
    std::vector<double> history;
    for (const Value residual : one["history"].items()) history.push_back(residual.number());
    plot.series.push_back(convergence_curve(one["name"].text(), history, one["residual"].number()));
    plot.level = {"tolerance", one["config"]["tolerance"].number()};
  }
  page.add_figure("Time to the answer", draw(times),
                  json["solves"].number() > 1
                      ? "One set-up and " + json["solves"].text() + " solves, on a logarithmic scale."
                      : "Set-up and solve, on a logarithmic scale.");
  page.add_figure("Convergence", draw(plot), "Of the quickest, by each method's own estimate.");
}

}  // namespace linden::report
