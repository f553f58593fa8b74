#include "fem/simulation/anderson.hpp"

#include <cmath>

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
  std::vector<std::vector<double>> L;
  std::vector<double> gamma;
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    std::vector<double> row(i + 1);
    double pivot = products_[i][0], right = dot(changes_[i].d, d);
    for (std::size_t j = 0; j < i; ++j) {
      row[j] = products_[j][i - j];
      for (std::size_t k = 0; k < j; ++k) row[j] -= row[k] * L[j][k];
      row[j] /= L[j][j];
      pivot -= row[j] * row[j];
      right -= row[j] * gamma[j];
    }
    if (!(pivot > least_pivot)) break;
    row[i] = std::sqrt(pivot);
    gamma.push_back(right / row[i]);
    L.push_back(std::move(row));
  }
  for (std::size_t i = gamma.size(); i-- > 0;) {
    gamma[i] /= L[i][i];
    for (std::size_t j = 0; j < i; ++j) gamma[j] -= L[i][j] * gamma[i];
  }
  return gamma;
}

}  // namespace linden
