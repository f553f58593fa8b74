#include "solve/singular.hpp"

#include <fmt/core.h>

namespace linden {

template <class T>
Wide<T> ConstantNullSpace<T>::imbalance(const Vector<T>& b, double unit) const {
  if (!present_) return 0;
  return unit * dot(Vector<T>(b.layout(), T(1)), b) / std::sqrt(static_cast<double>(b.layout().global()));
}

template <class T>
bool ConstantNullSpace<T>::remove_from(Vector<T>& x) const {
  if (!present_) return false;
  const Vector<T> ones(x.layout(), T(1));
  axpy(T(-dot(ones, x) / static_cast<double>(x.layout().global())), ones, x);
  return true;
}

template <class T>
std::string ConstantNullSpace<T>::explain(Wide<T> imbalance, double b_norm, double unit, GlobalIndex rows) {
  const Wide<T> sum = imbalance / unit * std::sqrt(static_cast<double>(rows));
  const std::string text = is_complex<T> ? fmt::format("{:.6g}{:+.6g}i", std::real(sum), std::imag(sum))
                                         : fmt::format("{:.6g}", std::real(sum));
  return fmt::format(
      "every row of the matrix adds up to zero, so b must too, but its entries add up to {}; this imbalance "
      "is {:.1e} of ‖b‖. "
      "Balance the sources, or fix one unknown",
      text, std::abs(imbalance) / b_norm);
}

// The direct solver replaces a vanishing pivot with a tiny one, so a few steps of inverse iteration
// bring out a null vector if there is one.
template <class T>
std::optional<std::string> find_singularity(Problem<T>& problem, const Operator<T>& M, const Vector<T>& b,
                                            double residual) {
  Judge<T>& judge = problem.judge();
  Vector<T> v(b.layout()), w(b.layout());
  scale(1 / judge.largest_entry(b), b, w);
  problem.renumber(w, v);
  const Vector<T> direction = w.clone();
  for (int step = 0; step < 3; ++step) {
    M.apply(w, v);
    scale(1 / judge.largest_entry(v), v, w);
  }
  problem.system().fast()->apply(w, v);
  const Profile& profile = problem.profile();
  const bool annihilated = judge.largest_entry(v) <= std::sqrt(epsilon<T>) * 1e-2 * profile.typical_row;
  if (!annihilated && profile.empty_rows == 0) return std::nullopt;
  const std::string empty =
      profile.empty_rows > 0 ? fmt::format(" (empty rows: {})", profile.empty_rows) : "";
  // A Hermitian matrix's null vector is orthogonal to all that it can produce.
  const double along = std::abs(dot(w, direction)) / (norm(w) * norm(direction));
  const bool known = annihilated && profile.hermitian() && along > 1e-3 * residual;
  return fmt::format("the matrix is singular{} and b is not in its range: the imbalance is {} {:.1e} of ‖b‖",
                     empty, known ? "at least" : "at most", known ? std::min(along, residual) : residual);
}

#define INSTANTIATE(T)                                                                                    \
  template class ConstantNullSpace<T>;                                                                    \
  template std::optional<std::string> find_singularity(Problem<T>&, const Operator<T>&, const Vector<T>&, \
                                                       double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
