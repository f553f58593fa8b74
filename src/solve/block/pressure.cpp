#include "solve/block/pressure.hpp"

#include "sparse/matrix_data.hpp"
#include "sparse/sample.hpp"

namespace linden {

template <class T>
PressurePlace find_pressure(const Matrix<T>& A, int size) {
  const Csr<T>& block = data_of(A).owned;
  // For each place, the sum of |a - b| / (a + b) over pairs of opposite couplings, and then their number.
  std::vector<double> sums(2 * size, 0);
  const auto size_of = [&](LocalIndex row, LocalIndex column) {
    return double{std::abs(block.at(row, column))};
  };
  sample(block.rows() / size, 200, [&](LocalIndex cell) {
    const LocalIndex first = cell * size;
    for (LocalIndex row = first; row < first + size; ++row) {
      for (Offset k = block.begin(row); k < std::min(block.end(row), block.begin(row) + 200); ++k) {
        const LocalIndex place = block.index(k) % size, other = block.index(k) - place;
        const double forth = std::abs(block.value(k)), back = size_of(other + row - first, first + place);
        if (other == first || forth + back == 0) continue;
        sums[place] += std::abs(forth - back) / (forth + back);
        sums[size + place] += 1;
      }
    }
  });
  comm_of(A.layout()).template all_reduce<double>(sums, Combine::sum);
  std::vector<double> one_sided(size);
  for (int place = 0; place < size; ++place)
    one_sided[place] = sums[size + place] > 0 ? sums[place] / sums[size + place] : 1;
  const auto least = std::ranges::min_element(one_sided);
  const bool others_are_upwind =
      std::ranges::count_if(one_sided, [](double share) { return share > 0.5; }) == size - 1;
  return {static_cast<int>(least - one_sided.begin()), *least < 0.25 && others_are_upwind};
}

#define INSTANTIATE(T) template PressurePlace find_pressure(const Matrix<T>&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
