#include "solve/registry.hpp"

#include <array>

#include "core/fail.hpp"

namespace linden {

namespace kinds {
extern const MethodKind cg, pipelined_cg, bicgstab, gmres, minres, refinement;
extern const PreconditionerKind none, jacobi, block_jacobi, chebyshev, gauss_seidel, ilu0, ic0, ilut, spai,
    schur, schwarz, lu, dense_lu, multigrid, inner;
}  // namespace kinds

std::span<const MethodKind* const> method_kinds() {
  static constexpr std::array all{&kinds::cg,    &kinds::pipelined_cg, &kinds::bicgstab,
                                  &kinds::gmres, &kinds::minres,       &kinds::refinement};
  return all;
}

std::span<const PreconditionerKind* const> preconditioner_kinds() {
  static constexpr std::array all{
      &kinds::none,         &kinds::jacobi,  &kinds::multigrid, &kinds::block_jacobi, &kinds::chebyshev,
      &kinds::gauss_seidel, &kinds::ilu0,    &kinds::ic0,       &kinds::ilut,         &kinds::spai,
      &kinds::schur,        &kinds::schwarz, &kinds::lu,        &kinds::dense_lu,     &kinds::inner};
  return all;
}

namespace {

/// Reads a component's `type`, leaving its other options to the kind; `kind` is null for "auto".
template <class K>
struct Selection {
  Selection(std::span<const K* const> kinds, const Json& given, const std::string& path)
      : object(given.type() == Json::Type::object ? given : Json::object({{"type", given}})),
        reader(object, path) {
    std::vector<std::string_view> names{"auto"};
    for (const K* each : kinds) names.push_back(each->name);
    if (!object.find("type") && !object.items().empty()) {
      fail("{}{}{} has options but no type; set one{}", object.origin(), object.origin().empty() ? "" : ": ",
           path, suggestion("", std::span(names).subspan(1)));
    }
    const int choice = reader.choose("type", 0, names, "");
    if (choice > 0) kind = kinds[choice - 1];
  }

  Json resolve() {
    if (kind) kind->describe(reader);
    const Json resolved = reader.finish();
    return kind ? resolved : Json("auto");
  }

  template <class T, class From>
  auto make(const From& from) {
    if (!kind) fail("\"auto\" is not allowed for a component inside another; name one");
    return std::get<typename K::template Factory<T>>(kind->factories)(from, reader);
  }

  Json object;
  OptionReader reader;
  const K* kind = nullptr;
};

}  // namespace

Json resolve_method(const Json& given, const std::string& path) {
  return Selection(method_kinds(), given, path).resolve();
}

Json resolve_preconditioner(const Json& given, const std::string& path) {
  return Selection(preconditioner_kinds(), given, path).resolve();
}

const std::string& type_of(const Json& component) {
  const Json* type = component.find("type");
  return (type ? *type : component).text();
}

bool depends_on_numbering(const Json& preconditioner) {
  const Json* local = preconditioner.find("local");
  return local ? depends_on_numbering(*local)
               : type_of(preconditioner) == "schur" || type_of(preconditioner) == "block_jacobi";
}

template <class T>
std::unique_ptr<Method<T>> make_method(const Layout& layout, const Json& config) {
  return Selection(method_kinds(), config, "method").template make<T>(layout);
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_preconditioner(const System<T>& system, const Json& config) {
  return Selection(preconditioner_kinds(), config, "preconditioner").template make<T>(system);
}

#define INSTANTIATE(T)                                                            \
  template std::unique_ptr<Method<T>> make_method<T>(const Layout&, const Json&); \
  template std::unique_ptr<Preconditioner<T>> make_preconditioner(const System<T>&, const Json&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
