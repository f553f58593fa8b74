#include "sampling/run/worker.hpp"

#include "core/trace.hpp"

namespace linden::sampling {
namespace {

void add_fields(const Station& station, Offset nodes, std::span<const int> chosen,
                std::vector<NodalMoments>& to) {
  const std::vector<HostVector<double>> values = station.nodal_values();
  to.resize(values.size());
  for (std::size_t f = 0; f < values.size(); ++f) to[f].add(values[f], nodes, chosen);
}

}  // namespace

// A processor takes as many groups as stay in its own cache.
int Worker::capacity(int level) const {
  constexpr double cache_bytes = 400e3, most_groups = 32;
  const Level& given = orders_.levels[level];
  if (given.grain() == 1) return batch_lanes;
  const double bytes = given.bytes_per_sample();
  const double groups =
      executor_.is_host() ? std::min(cache_bytes / (batch_lanes * bytes), most_groups) : device_groups(bytes);
  return batch_lanes * std::max(1, static_cast<int>(std::min(groups, given.expected_samples / batch_lanes)));
}

void Worker::prepare(int level) {
  for (int needed = std::max(level - 1, 0); needed <= level; ++needed)
    stations_.try_emplace(needed, executor_, orders_.levels[needed], groups_for(capacity(needed)));
}

void Worker::run(const Span& task, double* records) {
  const int step = std::min(capacity(task.level), capacity(std::max(task.level - 1, 0)));
  for (std::int64_t done = 0; done < task.count; done += step) {
    run_batch({task.level, task.first + done, std::min<std::int64_t>(step, task.count - done)},
              records + done * Record::size(orders_.quantities));
  }
}

void Worker::run_batch(const Span& batch, double* records) {
  const trace::Span span(trace::Kind::phase, "a batch of samples", "level", batch.level);
  const int level = batch.level, count = static_cast<int>(batch.count),
            stride = Record::size(orders_.quantities);
  Station& fine = stations_.at(level);
  Station* coarse = level > 0 ? &stations_.at(level - 1) : nullptr;
  fine.draw(orders_.seed, orders_.first_refinements + level, batch.first, count, coarse);
  const std::vector<Outcome> outcomes = fine.evaluate(records + 1, stride);
  const std::vector<Outcome> partners =
      coarse ? coarse->evaluate(records + 1 + orders_.quantities, stride) : std::vector<Outcome>();

  std::vector<int> solved;
  for (int s = 0; s < count; ++s) {
    const Outcome& worse = coarse && outcomes[s].failure.empty() ? partners[s] : outcomes[s];
    double* record = records + Offset{s} * stride;
    if (worse.failure.empty()) {
      record[0] = outcomes[s].retried || worse.retried ? Record::retried : Record::solved;
      solved.push_back(s);
      continue;
    }
    std::fill_n(record, stride, 0.0);
    record[0] = Record::failed;
    if (failures.size() < Tally::most_failures_listed)
      failures.push_back({level, batch.first + s, worse.bad_input, worse.failure});
  }
  if (!orders_.nodal_moments) return;
  fields.resize(orders_.levels.size());
  add_fields(fine, orders_.levels[level].mesh.local_nodes(), solved, fields[level].fine);
  if (coarse) add_fields(*coarse, orders_.levels[level - 1].mesh.local_nodes(), solved, fields[level].coarse);
}

}  // namespace linden::sampling
