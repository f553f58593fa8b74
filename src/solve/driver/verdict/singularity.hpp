#pragma once

// What is left to do after a direct solver has failed: least squares, on the first rank.

#include <optional>
#include <string>

#include "solve/driver/scaling/scaling.hpp"

namespace linden {

/// A x = b in the sense of least squares. Every call is collective, and gives up if the factors would not
/// fit.
template <class T>
class LeastSquaresFit {
 public:
  /// `scaling` equilibrates A, and may be null.
  LeastSquaresFit(const Matrix<T>& A, const Vector<T>& b, std::shared_ptr<const Scaling> scaling)
      : A_(A), b_(b), scaling_(std::move(scaling)) {}

  /// For the equilibrated system, which has the same solutions if there are any, and gives them more
  /// accurately.
  std::optional<Vector<T>> equilibrated() const { return fit(scaling_.get()); }
  /// Makes the caller's own ‖b - A x‖ least. Nothing if that is the same.
  std::optional<Vector<T>> as_given() const { return scaling_ ? fit(nullptr) : std::nullopt; }
  /// A refined direct solve in the caller's units, with its estimated error, for a matrix that the scaling
  /// may have spoilt.
  std::optional<std::pair<Vector<T>, double>> factored_as_given() const;
  /// Whether a left null vector proves that there is no solution.
  bool proves_inconsistency() const;
  /// Names an empty or unmatched row; empty if there is none.
  std::string structural_cause() const;

 private:
  std::optional<Vector<T>> fit(const Scaling* scaling) const;

  const Matrix<T>& A_;
  const Vector<T>& b_;
  std::shared_ptr<const Scaling> scaling_;
};

}  // namespace linden
