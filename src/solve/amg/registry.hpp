#pragma once

// Coarsenings and smoothers by name. To add one: write its file, ending in a `CoarseningKind` or a
// `SmootherKind`, and add a row to its table in registry.cpp.

#include <tuple>

#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/smoothers/smoother.hpp"

namespace linden {

/// A name, and how to make a `Base<T>` from an `Input<T>` for each scalar.
template <template <class> class Base, template <class> class Input>
struct MultigridKind {
  template <class T>
  using Factory = std::unique_ptr<Base<T>> (*)(const Input<T>&);

  template <template <class> class Derived>
  static constexpr MultigridKind of(std::string_view name) {
    return {
        name,
        {construct<Derived, double>, construct<Derived, float>, construct<Derived, std::complex<double>>}};
  }

  template <template <class> class Derived, class T>
  static std::unique_ptr<Base<T>> construct(const Input<T>& input) {
    return std::make_unique<Derived<T>>(input);
  }

  template <class T>
  std::unique_ptr<Base<T>> make(const Input<T>& input) const {
    return std::get<Factory<T>>(factories)(input);
  }

  std::string_view name;
  std::tuple<Factory<double>, Factory<float>, Factory<std::complex<double>>> factories;
};

using CoarseningKind = MultigridKind<Coarsening, CoarseningInput>;
using SmootherKind = MultigridKind<Smoother, SmootherInput>;

namespace coarsenings {
extern const CoarseningKind aggregation, classical;
}

std::string_view coarsening_name(const MultigridOptions& options);

/// The coarsening that `options` name. Collective.
template <class T>
std::unique_ptr<Coarsening<T>> make_coarsening(const LinearSystem<T>& system,
                                               const MultigridOptions& options);

/// `name` is in the table, or is "auto".
const SmootherKind& smoother_kind(std::string_view name, bool hermitian);

}  // namespace linden
