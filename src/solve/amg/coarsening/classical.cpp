#include "solve/amg/coarsening/prolongators.hpp"
#include "solve/amg/coarsening/rules.hpp"
#include "solve/amg/registry.hpp"

namespace linden {
namespace {

/// Classical (Ruge-Stüben) AMG: a PMIS splitting with extended+i interpolation.
template <class T>
class Classical final : public Coarsening<T> {
 public:
  explicit Classical(const CoarseningInput<T>& input) : options_(input.options) {}

  GhostedCsr<T> prolongator(const GhostedCsr<T>& A, const LevelScaling<T>& scaling) override {
    const Strength strength =
        find_strength<T>(A, scaling.diagonal, 1, Measure::directed, strength_threshold(options_));
    const CoarseNodes coarse =
        number_coarse_nodes(split_pmis(strength), *strength.halo, options_.coarse_rows);
    return extended_interpolation(A, strength, coarse, interpolation_entries_per_row);
  }

  std::string summary() const override { return "classical"; }

 private:
  MultigridOptions options_;
};

}  // namespace

namespace coarsenings {
extern const CoarseningKind classical = CoarseningKind::of<Classical>("classical");
}

}  // namespace linden
