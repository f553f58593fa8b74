#include "solve/direct/refinement.hpp"

#include "solve/direct/residual.hpp"

namespace linden::direct {
namespace {

/// One right-hand side. Residuals have the factorization's row scales, so no row's units outweigh another's.
template <class W>
class Column {
 public:
  Column(const Csr<W>& A, std::span<const double> row_scale, std::span<const W> b)
      : A_(A), n_(A.rows()), row_scale_(row_scale), b_(b), x_(filled(n_, W(0))), r_(n_) {
    parallel_for(n_, [&](LocalIndex i) { r_[i] = row_scale_[i] * b[i]; });
    b_norm_ = r_norm_ = two_norm(r_);
    error_ = b_norm_ == 0 ? 0 : 1;
  }

  const HostVector<W>& x() const { return x_; }
  double backward_error() const { return error_; }
  /// A huge x for a singular matrix has a small backward error too, but leaves the residual large.
  bool is_solved(double goal) const { return error_ <= goal && r_norm_ <= 1e-3 * b_norm_; }

  /// The residual in the caller's rows, at a size that single precision holds.
  void next_right_hand_side(std::span<W> out) {
    if (!trial_.image.empty()) accelerate();
    parallel_for(n_, [&](LocalIndex i) { out[i] = r_[i] / r_norm_ / row_scale_[i]; });
  }

  void add_correction(std::span<const W> solved) {
    trial_ = {HostVector<W>(n_), std::exchange(r_, HostVector<W>(n_))};
    parallel_for(n_, [&](LocalIndex i) { x_[i] += trial_.step[i] = r_norm_ * solved[i]; });
    const ResidualNorms norms = residual<W>(A_, b_, x_, r_, row_scale_);
    r_norm_ = norms.norm;
    error_ = share(norms.norm, norms.size);
  }

 private:
  struct Direction {
    HostVector<W> step, image;  ///< image = A step
  };

  W dot(const HostVector<W>& u, const HostVector<W>& v) const {
    return ordered_sum<W>(n_, [&](Offset i) { return conjugate(u[i]) * v[i]; });
  }

  /// Adds the last step to the directions, whose images are orthonormal, and minimises the residual over
  /// them.
  void accelerate() {
    Direction& last = directions_.emplace_back(std::exchange(trial_, {}));
    parallel_for(n_, [&](LocalIndex i) { last.image[i] -= r_[i]; });
    for (const Direction& earlier : std::span(directions_).first(directions_.size() - 1)) {
      const W overlap = dot(earlier.image, last.image);
      parallel_for(n_, [&](LocalIndex i) {
        last.step[i] -= overlap * earlier.step[i];
        last.image[i] -= overlap * earlier.image[i];
      });
    }
    const double length = two_norm(last.image);
    parallel_for(n_, [&](LocalIndex i) {
      last.step[i] /= length;
      last.image[i] /= length;
    });
    for (const Direction& direction : directions_) {
      const W weight = dot(direction.image, r_);
      parallel_for(n_, [&](LocalIndex i) {
        x_[i] += weight * direction.step[i];
        r_[i] -= weight * direction.image[i];
      });
    }
    // The residual may have vanished, and only the true one can tell whether x is right.
    if (const double left = two_norm(r_); left > 0) r_norm_ = left;
  }

  const Csr<W>& A_;
  LocalIndex n_;
  std::span<const double> row_scale_;
  std::span<const W> b_;
  HostVector<W> x_, r_;
  double b_norm_, r_norm_, error_;
  Direction trial_;  ///< The last step, with the residual before it in place of its image.
  std::vector<Direction> directions_;
};

}  // namespace

template <class W>
std::optional<int> refine(const Csr<W>& A, const Factorization<W>& factors, std::span<W> b, double goal,
                          int most_steps) {
  const Offset n = A.rows();
  std::vector<Column<W>> columns;
  columns.reserve(b.size() / n);
  for (Offset j = 0; j < std::ssize(b) / n; ++j)
    columns.emplace_back(A, factors.scales().row_scale, column_of(b, n, j));
  HostVector<W> block(b.size());
  double first_error = 1;
  for (int steps = 0;; ++steps) {
    std::vector<Column<W>*> active;
    double error = 0;
    for (Column<W>& column : columns) {
      if (column.is_solved(goal)) continue;
      active.push_back(&column);
      error = std::max(error, column.backward_error());
    }
    if (active.empty()) {
      for (Offset j = 0; j < std::ssize(columns); ++j) std::ranges::copy(columns[j].x(), b.begin() + j * n);
      return steps;
    }
    // The first step says nothing of the rate, and the acceleration needs a few to show its own.
    constexpr int steps_to_judge = 4;
    if (steps == 1) first_error = error;
    const auto final_error = [&] {
      return first_error * std::pow(error / first_error, (most_steps - 1.0) / (steps - 1));
    };
    if (steps >= most_steps || !std::isfinite(error) || (steps >= steps_to_judge && !(final_error() <= goal)))
      return std::nullopt;

    for (Offset k = 0; k < std::ssize(active); ++k) active[k]->next_right_hand_side(column_of(block, n, k));
    factors.solve(std::span(block).first(active.size() * n));
    for (Offset k = 0; k < std::ssize(active); ++k) active[k]->add_correction(column_of(block, n, k));
  }
}

#define INSTANTIATE(W) \
  template std::optional<int> refine(const Csr<W>&, const Factorization<W>&, std::span<W>, double, int);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace linden::direct
