#include "sampling/field/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "solve/amg/dense_inverse.hpp"

namespace linden::sampling {
namespace {

/// Every variance is computed exactly up to `always_exact_nodes`, and up to `affordable_nodes` if the
/// interpolation proves poor.
constexpr LocalIndex always_exact_nodes = 400, affordable_nodes = 3000;
constexpr double poor_error = 0.03;

double squared_distance(const NodeFeatures& a, const NodeFeatures& b) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

/// Interpolation by inverse multiquadrics, with a ridge for what the surroundings do not explain.
class Interpolant {
 public:
  void add(const NodeFeatures& anchor, double value) {
    anchors_.push_back(anchor);
    values_.push_back(value);
  }

  void fit() {
    const auto n = static_cast<LocalIndex>(anchors_.size());
    Pattern full{.columns = n};
    HostVector<double> gram;
    for (LocalIndex i = 0; i < n; ++i) {
      for (LocalIndex j = 0; j < n; ++j) {
        full.indices.push_back(j);
        gram.push_back(basis(anchors_[i], anchors_[j]) + (i == j ? ridge : 0));
      }
      full.offsets.push_back(std::ssize(gram));
    }
    const Csr<double> inverse = dense_inverse(Csr<double>(std::move(full), std::move(gram)));
    mean_ = std::accumulate(values_.begin(), values_.end(), 0.0) / n;
    weights_.assign(n, 0);
    for (LocalIndex i = 0; i < n; ++i) {
      for (LocalIndex j = 0; j < n; ++j) weights_[i] += inverse.at(i, j) * (values_[j] - mean_);
    }
  }

  double operator()(const NodeFeatures& at) const {
    double sum = mean_;
    for (std::size_t i = 0; i < weights_.size(); ++i) sum += weights_[i] * basis(anchors_[i], at);
    return sum;
  }

 private:
  static constexpr double ridge = 1e-7, reach = 0.8;
  static double basis(const NodeFeatures& a, const NodeFeatures& b) {
    return 1 / std::sqrt(1 + squared_distance(a, b) / (reach * reach));
  }

  std::vector<NodeFeatures> anchors_;
  std::vector<double> values_, weights_;
  double mean_ = 0;
};

/// Farthest-point sampling: picks the node that is least like those picked so far.
class FarthestNodes {
 public:
  explicit FarthestNodes(std::span<const NodeFeatures> all)
      : all_(all), gaps_(all.size(), std::numeric_limits<double>::infinity()) {}

  LocalIndex next() {
    // The first of those that tie, so that rounding does not decide among the mirror images in a box.
    const double widest = std::ranges::max(gaps_);
    const auto node =
        std::ranges::find_if(gaps_, [&](double gap) { return gap >= (1 - 1e-4) * widest - 1e-12; }) -
        gaps_.begin();
    parallel_for(std::ssize(all_),
                 [&](Offset i) { gaps_[i] = std::min(gaps_[i], squared_distance(all_[i], all_[node])); });
    return static_cast<LocalIndex>(node);
  }

 private:
  std::span<const NodeFeatures> all_;
  std::vector<double> gaps_;
};

NodalVariances at_every_node(LocalIndex nodes, const ExactVariances& exact) {
  NodalVariances found{HostVector<double>(nodes)};
  for (LocalIndex first = 0; first < nodes; first += anchors_at_once) {
    std::vector<LocalIndex> picked(std::min(anchors_at_once, nodes - first));
    std::iota(picked.begin(), picked.end(), first);
    std::copy_n(exact(picked).begin(), picked.size(), found.values.begin() + first);
  }
  return found;
}

}  // namespace

NodalVariances find_variances(LocalIndex nodes, double wanted_error,
                              const std::function<std::vector<NodeFeatures>()>& surroundings,
                              const ExactVariances& exact) {
  if (nodes <= always_exact_nodes) return at_every_node(nodes, exact);

  NodalVariances found{HostVector<double>(nodes)};
  const std::vector<NodeFeatures> all = surroundings();
  FarthestNodes farthest(all);
  Interpolant log_variance;
  std::vector<LocalIndex> picked(anchors_at_once);
  double earlier_error = 0;
  for (int anchors = 0; anchors < most_anchors; anchors += anchors_at_once) {
    std::ranges::generate(picked, [&] { return farthest.next(); });
    const std::vector<double> variances = exact(picked);
    earlier_error = std::exchange(found.error, 0);
    for (int k = 0; k < anchors_at_once; ++k) {
      const NodeFeatures& anchor = all[picked[k]];
      found.error = std::max(found.error, std::abs(variances[k] / std::exp(log_variance(anchor)) - 1));
      log_variance.add(anchor, std::log(variances[k]));
    }
    log_variance.fit();
    if (anchors > 0 && found.error <= wanted_error) break;
  }
  // An error that has not converged varies between sets of anchors, so the worse of the last two is reported.
  if (found.error > wanted_error) found.error = std::max(found.error, earlier_error);
  if (found.error > poor_error && nodes <= affordable_nodes) return at_every_node(nodes, exact);
  parallel_for(nodes, [&](LocalIndex node) { found.values[node] = std::exp(log_variance(all[node])); });
  return found;
}

}  // namespace linden::sampling
