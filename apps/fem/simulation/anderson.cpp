#include "fem/simulation/anderson.hpp"

#include <algorithm>
#include <cmath>

#include "dense/small.hpp"
#include "sparse/vector_math.hpp"

namespace linden {

void Anderson::advance(const Vector<double>& d, Vector<double>& u) {
  axpy(1.0, d, u);
  if (depth_ == 0) return;
  remember(d, u);
  const std::vector<double> gamma = weights(d);
  for (std::size_t i = 0; i < gamma.size(); ++i) axpy(-gamma[i], changes_[i].g, u);
}

void Anderson::forget() {
  last_.reset();
  changes_.clear();
  products_.clear();
}

void Anderson::remember(const Vector<double>& d, const Vector<double>& g) {
  std::optional<Change> change = std::exchange(last_, Change{d.clone(), g.clone()});
  if (!change) return;
  axpy(-1.0, d, change->d);
  const double length = norm(change->d);
  if (!std::isnormal(length)) return;
  scale(-1 / length, change->d, change->d);
  axpby(1 / length, g, -1 / length, change->g);

  changes_.push_front(std::move(*change));
  products_.emplace_front();
  if (changes_.size() > depth_) {
    changes_.pop_back();
    products_.pop_back();
  }
  for (const Change& other : changes_) products_.front().push_back(dot(changes_.front().d, other.d));
}

// Least squares by Cholesky's factors of the products. It stops at the first change that the newer ones
// nearly span, which keeps the normal equations well conditioned.
std::vector<double> Anderson::weights(const Vector<double>& d) const {
  constexpr double least_pivot = 1e-8;
  const auto n = static_cast<int>(changes_.size());
  std::vector<double> factor(changes_.size() * changes_.size());
  const auto R = [&](int i, int j) -> double& { return factor[i * n + j]; };
  for (int i = 0; i < n; ++i) std::ranges::copy_n(products_[i].begin(), n - i, &R(i, i));
  cholesky(n, R, [](double pivot, double /*diagonal*/) { return pivot > least_pivot ? pivot : 0; });
  std::vector<double> gamma;
  for (int i = 0; i < n && R(i, i) > 0; ++i) gamma.push_back(dot(changes_[i].d, d));
  const auto rank = static_cast<int>(gamma.size());
  forward_substitute(rank, R, gamma.data());
  back_substitute(rank, R, gamma.data());
  return gamma;
}

}  // namespace linden
