#pragma once

// Methods and preconditioners by name. To add one: write its file, ending in a `Kind` made with
// `MethodKind::of` or `PreconditionerKind::of`, and add that to the list in registry.cpp.

#include <memory>
#include <span>
#include <tuple>

#include "solve/method.hpp"
#include "solve/preconditioner.hpp"

namespace linden {

/// For a component that has no options.
struct NoOptions {
  void describe(OptionReader& /*v*/) {}
};

/// How to make a `Made<T>` from a `From<T>`, for each scalar.
template <template <class> class Made, template <class> class From>
struct Kind {
  template <class T>
  using Factory = std::unique_ptr<Made<T>> (*)(const From<T>&, OptionReader&);

  template <template <class> class Component, class Options>
  static constexpr Kind of(std::string_view name, std::string_view summary) {
    return {name,
            summary,
            [](OptionReader& reader) { Options().describe(reader); },
            {make<Component, Options, double>, make<Component, Options, float>,
             make<Component, Options, std::complex<double>>}};
  }

  template <template <class> class Component, class Options, class T>
  static std::unique_ptr<Made<T>> make(const From<T>& from, OptionReader& reader) {
    Options options;
    options.describe(reader);
    return std::make_unique<Component<T>>(from, options);
  }

  std::string_view name, summary;
  void (*describe)(OptionReader&);
  std::tuple<Factory<double>, Factory<float>, Factory<std::complex<double>>> factories;
};

template <class>
using LayoutOf = Layout;
using MethodKind = Kind<Method, LayoutOf>;
using PreconditionerKind = Kind<Preconditioner, System>;

std::span<const MethodKind* const> method_kinds();
std::span<const PreconditionerKind* const> preconditioner_kinds();

/// From a name, or an object with `type` and options, to an object with every option. "auto" stays.
Json resolve_method(const Json& given, const std::string& path);
Json resolve_preconditioner(const Json& given, const std::string& path);

/// The name in a component's configuration.
const std::string& type_of(const Json& component);

/// Whether a preconditioner's options speak of rows by the caller's numbers.
bool depends_on_numbering(const Json& preconditioner);

/// `config` is a name or an object, and not "auto".
template <class T>
std::unique_ptr<Method<T>> make_method(const Layout& layout, const Json& config);
template <class T>
std::unique_ptr<Preconditioner<T>> make_preconditioner(const System<T>& system, const Json& config);

}  // namespace linden
