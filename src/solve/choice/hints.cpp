#include "solve/choice/hints.hpp"

#include <array>

#include "solve/interface/edge_elements.hpp"
#include "sparse/entrywise.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

/// Whether A nearly annihilates the columns of G somewhere, as a curl-curl matrix does its gradients.
template <class T>
bool annihilates(const Matrix<T>& A, const Matrix<T>& G) {
  using W = Accumulator<T>;
  const Csr<T>& block = data_of(A).owned;
  // The share of |A| |G v| that is left of A G v in one row, for a random v.
  const auto remainder = [&](LocalIndex row, std::uint64_t seed) {
    W sum = 0;
    double size = 0;
    for (Offset k = block.begin(row); k < block.end(row); ++k) {
      W entry = 0;
      visit_row(data_of(G), G.column_layout().first(), block.index(k),
                [&](GlobalIndex node, W value) { entry += value * (noise(3 * node + seed) - 0.5); });
      sum += W(block.value(k)) * entry;
      size += std::abs(W(block.value(k)) * entry);
    }
    return size > 0 ? std::abs(sum) / size : 1;
  };
  std::array<double, 2> cancelling_and_all{};
  sample(block.rows(), 200, [&](LocalIndex row) {
    if (data_of(A).ghost.length(row) > 0 || block.length(row) <= 1) return;
    cancelling_and_all[0] +=
        std::max({remainder(row, 0), remainder(row, 1), remainder(row, 2)}) < 0.03 ? 1 : 0;
    ++cancelling_and_all[1];
  });
  comm_of(A.layout()).template all_reduce<double>(cancelling_and_all, Combine::sum);
  return cancelling_and_all[0] >= 0.02 * cancelling_and_all[1];
}

/// Whether coupled rows are far nearer each other than rows at random.
template <class T>
bool are_local(const Matrix<T>& A, const RowData<double>& points) {
  const Csr<T>& block = data_of(A).owned;
  const auto distance = [&](LocalIndex i, LocalIndex j) {
    double sum = 0;
    for (int axis = 0; axis < points.width; ++axis)
      sum += std::abs(points.row(i)[axis] - points.row(j)[axis]);
    return sum;
  };
  std::array<double, 2> coupled_and_random{};
  sample(block.rows(), 200, [&](LocalIndex row) {
    if (block.length(row) == 0) return;
    const auto pick = [&](Offset count) { return static_cast<LocalIndex>(mix(row + count) % count); };
    coupled_and_random[0] += distance(row, block.index(block.begin(row) + pick(block.length(row))));
    coupled_and_random[1] += distance(row, pick(block.rows()));
  });
  comm_of(A.layout()).template all_reduce<double>(coupled_and_random, Combine::sum);
  return coupled_and_random[0] < 0.6 * coupled_and_random[1];
}

}  // namespace

// The curl annihilates G, so the diagonal of A G Gᵀ is that of the mass term alone, and has its sign.
template <class T>
bool has_negative_mass(const Matrix<T>& A, const Matrix<T>& G) {
  using W = Accumulator<T>;
  const Csr<T>& block = data_of(A).owned;
  const GlobalIndex first_node = G.column_layout().first();
  GlobalIndex balance = 0;
  sample(block.rows(), 200, [&](LocalIndex row) {
    if (data_of(A).ghost.length(row) > 0 || block.length(row) <= 1) return;
    W mass = 0;
    double size = 0;
    visit_row(data_of(G), first_node, row, [&](GlobalIndex end, W own) {
      for (Offset k = block.begin(row); k < block.end(row); ++k) {
        visit_row(data_of(G), first_node, block.index(k), [&](GlobalIndex node, W other) {
          const W term = node == end ? W(block.value(k)) * other * conjugate(own) : W(0);
          mass += term;
          size += std::abs(term);
        });
      }
    });
    const double sign = std::real(block.at(row, row)) < 0 ? -1 : 1;
    const bool negative = -sign * std::real(mass) > std::abs(std::imag(mass)) + 1e3 * epsilon<T> * size;
    balance += negative ? 3 : -1;  // Beside a boundary the curl's terms do not cancel.
  });
  return comm_of(A.layout()).sum(balance) > 0;
}

template <class T>
std::vector<std::string> drop_false_hints(SystemData<T>& system) {
  std::vector<std::string> warnings;
  const auto& stored = system.P ? system.P : system.A;
  if (!stored) return warnings;
  const Matrix<T>& A = stored->matrix();
  const auto gradient = system.auxiliary.find(gradient_name);
  if (gradient != system.auxiliary.end() && !annihilates(A, gradient->second.matrix)) {
    warnings.emplace_back(
        "the gradient was set aside, since the matrix nowhere nearly annihilates it; its edges may be in "
        "another "
        "order or direction, or the mass term may outweigh the curl everywhere");
    system.auxiliary.erase(gradient);
  }
  // In a smaller matrix, every row is near every other.
  constexpr double least_rows_per_coupling = 20;
  const auto rows = static_cast<double>(system.layout.global()) / comm_of(system.layout).size();
  const bool large =
      rows * static_cast<double>(A.rows()) > least_rows_per_coupling * static_cast<double>(A.nonzeros());
  if (system.points && large && !are_local(A, system.points)) {
    warnings.emplace_back(
        "the coordinates were set aside, since coupled unknowns are no nearer each other than any others; "
        "the nodes "
        "may be in another order");
    system.points = {};
    for (const std::string_view name : interpolation_names) system.auxiliary.erase(std::string(name));
  }
  return warnings;
}

#define INSTANTIATE(T)                                                 \
  template bool has_negative_mass(const Matrix<T>&, const Matrix<T>&); \
  template std::vector<std::string> drop_false_hints(SystemData<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
