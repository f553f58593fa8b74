#include "bench/scaling/sweep.hpp"

#include <cmath>

#include "sparse/properties.hpp"

namespace linden::bench {
namespace {

bool suits_cg(Stencil /*stencil*/) { return true; }

template <class T>
bool suits_cg(const Matrix<T>& A) {
  const MatrixProperties found = properties_of(A);
  return found.hermitian() && found.definite_diagonal();
}

}  // namespace

double Curve::efficiency(const ScalingPoint& point) const {
  const auto rate = [](const ScalingPoint& one) { return one.flops / one.seconds / one.ranks; };
  return rate(point) / rate(points.front());
}

std::vector<Curve> empty_curves(const Subject& subject, const StudyPlan& plan) {
  const bool definite = std::visit([](const auto& one) { return suits_cg(one); }, subject);
  std::vector<Curve> curves;
  for (const Scaling scaling : plan.scalings) {
    for (int storage = 0; storage < std::ssize(plan.storages); ++storage) {
      for (const Operation operation : plan.operations) {
        if (operation == Operation::cg && !definite) continue;
        if (needs_a_grid(operation) && !std::holds_alternative<Stencil>(subject)) continue;
        for (const auto order : plan.orders) {
          curves.push_back({scaling, operation, order, storage});
          if (operation == Operation::assembly) break;  // It exchanges no halo.
        }
      }
    }
  }
  return curves;
}

Stencil sized(Stencil stencil, const StudyPlan& plan, Scaling scaling, int ranks) {
  if (scaling == Scaling::strong) return stencil;
  const double growth = std::pow(1.0 * ranks / plan.ranks.front(), 1.0 / stencil.dimensions());
  return {stencil.points, std::llround(growth * static_cast<double>(stencil.side))};
}

GlobalIndex sized(GlobalIndex rows, const StudyPlan& plan, Scaling scaling, int ranks) {
  return scaling == Scaling::strong ? rows : rows * ranks / plan.ranks.back();
}

}  // namespace linden::bench
