#include "solve/krylov/basis.hpp"

#include <algorithm>

#include "solve/krylov/kernels.hpp"

namespace linden {
namespace {

using kernels::basis_block;

template <class Numbers>
double sum_of_squares(const Numbers& numbers) {
  double sum = 0;
  for (const auto number : numbers) sum += std::norm(number);
  return sum;
}

}  // namespace

template <class T>
Basis<T>::Basis(const Layout& layout, int capacity)
    : layout_(layout), sums_(layout, capacity + basis_block<T>) {}

template <class T>
Vector<T>& Basis<T>::operator[](int j) {
  while (j >= std::ssize(vectors_)) vectors_.emplace_back(layout_);
  return vectors_[j];
}

// A block that is not full repeats its last vector, which costs no memory traffic.
template <class T>
double Basis<T>::project(int k, Coefficients& h) {
  for (int first = 0; first <= k; first += basis_block<T>) {
    kernels::BlockDot<T> kernel{.w = vectors_[k].data()};
    for (int j = 0; j < basis_block<T>; ++j) kernel.v[j] = vectors_[std::min(first + j, k)].data();
    sums_.start(first, kernel);
  }
  sums_.finish(k + 1);
  h.resize(k);
  for (int j = 0; j < k; ++j) h[j] = sums_[j];
  return sums_.real(k);
}

template <class T>
void Basis<T>::accumulate(double keep, double factor, std::span<const Accumulator<T>> c, Vector<T>& w) {
  const int count = static_cast<int>(c.size());
  for (int first = 0; first < count; first += basis_block<T>, keep = 1) {
    kernels::BlockAxpy<T> kernel{
        .keep = static_cast<Real<T>>(keep), .start = (keep == 0 ? vectors_[0] : w).data(), .w = w.data()};
    for (int j = 0; j < basis_block<T>; ++j) {
      kernel.c[j] = first + j < count ? T(factor * c[first + j]) : T(0);
      kernel.v[j] = vectors_[std::min(first + j, count - 1)].data();
    }
    sums_.start(0, kernel);
  }
}

// Classical Gram-Schmidt magnifies the loss of orthogonality by as much as it shortens the vector.
// It is repeated, which is enough, only once the product of those factors could matter.
template <class T>
void Basis<T>::orthonormalise(int k, Coefficients& h) {
  constexpr double tolerable = 1e-3;
  Vector<T>& w = vectors_[k];
  if (k == 1) loss_ = epsilon<T>;
  const double before = project(k, h), negligible = 4 * epsilon<T> * std::sqrt(before);
  const double growth = std::sqrt(before / std::max(before - sum_of_squares(h), 0.0));
  loss_ *= growth;
  accumulate(1, -1, h, w);
  double length = 0;
  if (loss_ * growth < tolerable) {  // The estimate of the growth is only as good as the basis.
    sums_.finish(1);
    length = std::sqrt(sums_.real());
    if (length > negligible) scale(1 / length, w, w);
  } else {
    const double between = project(k, correction_);
    length = std::sqrt(std::max(between - sum_of_squares(correction_), 0.0));
    if (length > negligible) accumulate(1 / length, -1 / length, correction_, w);
    for (int j = 0; j < k; ++j) h[j] += correction_[j];
  }
  h.push_back(length > negligible ? length : 0);
}

#define INSTANTIATE(T) template class Basis<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
