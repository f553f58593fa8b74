#include <fmt/core.h>

#include "report/pages/pages.hpp"

namespace linden::report {
namespace {

/// What each level adds to a moment of the first few quantities.
Plot differences(const JsonEntry& levels, const char* moment, const char* axis) {
  constexpr std::size_t most_quantities = 8;
  Plot plot{{"refinements", Spacing::whole}, {axis, Spacing::decades}};
  for (const JsonEntry& level : levels.items()) {
    std::vector<JsonEntry> quantities = level["quantities"].items();
    quantities.resize(std::min(quantities.size(), most_quantities));
    for (const JsonEntry& quantity : quantities)
      plot.named(quantity.key())
          .points.push_back({level["refine"].number_or_nan(), std::abs(quantity[moment].number_or_nan())});
  }
  return plot;
}

}  // namespace

void sample_page(const Run& run, Page& page) {
  const JsonEntry json(run.json);
  const JsonEntry levels = json["levels"];
  constexpr int most_facts = 3;
  for (int facts = 0; const JsonEntry& quantity : json["quantities"].items()) {
    if (quantity["mean"] && facts++ < most_facts) {
      page.add_fact(quantity.key() + ": mean ± standard error",
                    number_text(quantity["mean"].number_or_nan(), 5) + " ± " +
                        number_text(quantity["standard_error"].number_or_nan(), 2));
    }
  }
  Bars samples{.logarithmic = true}, times;
  double all = 0;
  for (const JsonEntry& level : levels.items()) {
    const std::string name = displayed(level["nodes"]) + " nodes";
    const double count = level["samples"].number_or_nan(), seconds = level["seconds"].number_or_nan();
    samples.bars.push_back({name, count, displayed(level["samples"]), 2});
    times.bars.push_back(
        {name, seconds,
         fmt::format("{}, {} each", with_unit(seconds, "s"), with_unit(seconds / count, "s"))});
    all += count;
  }
  page.add_fact("samples", number_text(all));
  page.add_fact("time", with_unit(json["seconds"].number_or_nan(), "s"));
  if (samples.bars.size() > 1) {
    page.add_figure(
        "Variance by level", draw(differences(levels, "variance", "variance")),
        "Of the quantity on the first level, then of its change from the level before. The faster "
        "this falls, the fewer fine samples are needed.");
    page.add_figure("Mean by level", draw(differences(levels, "mean", "size of the mean")),
                    "Likewise. The last changes show the bias that the finest mesh leaves.");
  }
  page.add_figure("Samples by level", draw(samples), "On a logarithmic scale.");
  page.add_figure("Time by level", draw(times), "Summed over the workers.");
  page.add_table("Quantities", json["quantities"]);
  page.add_table("Failed samples", json["failures"]);
}

}  // namespace linden::report
