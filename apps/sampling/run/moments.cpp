#include "sampling/run/moments.hpp"

#include "solve/batch/batch.hpp"

namespace linden::sampling {
namespace {

/// Adds a set of samples with the mean and squares that `part(node)` gives.
template <class Part>
void combine(NodalMoments& total, Offset rows, double count, const Part& part) {
  if (count == 0) return;
  total.mean.resize(rows, 0);
  total.squares.resize(rows, 0);
  const double share = count / (total.count + count);
  for (Offset node = 0; node < rows; ++node) {
    const auto [mean, squares] = part(node);
    const double change = mean - total.mean[node];
    total.mean[node] += share * change;
    total.squares[node] += squares + total.count * share * change * change;
  }
  total.count += count;
}

}  // namespace

void NodalMoments::add(std::span<const double> batch, Offset rows, std::span<const int> chosen) {
  std::vector<const double*> samples;
  for (const int sample : chosen) samples.push_back(&batch[batch_index(rows, sample, 0)]);
  const auto size = static_cast<double>(samples.size());
  combine(*this, rows, size, [&](Offset node) {
    double sum = 0, deviations = 0;
    for (const double* sample : samples) sum += sample[node * batch_lanes];
    const double centre = sum / size;
    for (const double* sample : samples)
      deviations += (sample[node * batch_lanes] - centre) * (sample[node * batch_lanes] - centre);
    return std::pair(centre, deviations);
  });
}

void NodalMoments::merge(const NodalMoments& other) {
  combine(*this, std::ssize(other.mean), other.count,
          [&](Offset node) { return std::pair(other.mean[node], other.squares[node]); });
}

void NodalMoments::merge_ranks(const Communicator& comm) {
  const double all = comm.sum(count);
  if (comm.size() == 1 || all == 0) return;
  const std::size_t rows = comm.max(mean.size());
  mean.resize(rows, 0);
  squares.resize(rows, 0);
  HostVector<double> centre = mean;
  for (double& value : centre) value *= count / all;
  comm.all_reduce(std::span(centre), Combine::sum);
  for (std::size_t node = 0; node < rows; ++node)
    squares[node] += count * (mean[node] - centre[node]) * (mean[node] - centre[node]);
  comm.all_reduce(std::span(squares), Combine::sum);
  mean = std::move(centre);
  count = all;
}

}  // namespace linden::sampling
