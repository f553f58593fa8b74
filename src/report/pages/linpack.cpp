#include <fmt/core.h>

#include <algorithm>

#include "report/pages/pages.hpp"

namespace linden::report {
namespace {

std::string gflops_text(Value rate) { return with_unit(1e9 * rate.number(), "flop/s"); }

std::string name_of(Value one) {
  const std::vector<Value> grid = one["grid"].items();
  return fmt::format("N {}, NB {}, {} × {}", one["size"].text(), one["block"].text(), grid.at(0).text(),
                     grid.at(1).text());
}

}  // namespace

void linpack_page(const Run& run, Page& page) {
  const Value json = &run.json, losses = json["loss_gflops"];
  const bool mixed = !json["hpl_result"].is_true();
  if (mixed) page.add_notice("This run factored in single precision and refined: it is not an HPL result.");
  if (json["workers"]["slowed_cores"].number() > 0) page.add_notice("Some cores were slowed on purpose.");
  const std::vector<Value> runs = json["runs"].items();
  if (runs.empty()) return;
  const Value best = std::ranges::max(
      runs, {}, [](Value one) { return std::pair(one["passed"].is_true(), one["gflops"].number()); });
  page.add_fact("rate", gflops_text(best["gflops"]));
  add_facts(best, {"size", "block"}, page);
  page.add_fact("time", with_unit(best["seconds"].number(), "s"));
  page.add_fact("scaled residual", best["residual"].text());
  page.add_fact("DGEMM", gflops_text(json["dgemm_gflops"]));

  Bars steps, rates, shares;
  for (const Value step : losses.items()) {
    steps.bars.push_back({as_name(step.key()), step.number(),
                          gflops_text(step) + ", " + percent(step.number() / losses["peak"].number()),
                          step.key() == "linpack"});
  }
  page.add_figure("From the peak to the result", draw(steps),
                  std::string("Each bar adds one cause of loss, for the fastest run.") +
                      (mixed ? " The rates are of single precision." : ""));
  for (const Value one : runs) {
    const bool passed = one["passed"].is_true();
    rates.bars.push_back({name_of(one), one["gflops"].number(),
                          gflops_text(one["gflops"]) + (passed ? "" : ", failed"), passed ? 0 : 7});
  }
  if (runs.size() > 1) page.add_figure("The runs", draw(rates));
  for (const Value share : json["shares"]["ranks"].items())
    shares.bars.push_back(
        {fmt::format("rank {}", shares.bars.size()), share.number(), percent(share.number()), 2});
  if (shares.bars.size() > 1) page.add_figure("Shares of the matrix", draw(shares), "By each rank's speed.");
  Bars trials;
  for (const Value trial : json["trials"].items()) {
    const double seconds = trial["predicted_seconds"].number();
    trials.bars.push_back({name_of(trial), seconds, with_unit(seconds, "s")});
  }
  page.add_figure("Trials of block and grid", draw(trials),
                  "The time that each predicted for the full size.");
  page.add_table("Runs", json["runs"]);
}

}  // namespace linden::report
