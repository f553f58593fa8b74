#include "solve/config/registry.hpp"

#include <array>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "solve/interface/guard.hpp"

// clang-format off
#define METHODS(ROW) \
  ROW(cg)            \
  ROW(pipelined_cg)  \
  ROW(bicgstab)      \
  ROW(gmres)         \
  ROW(minres)        \
  ROW(refinement)

#define PRECONDITIONERS(ROW) \
  ROW(none)                  \
  ROW(jacobi)                \
  ROW(multigrid)             \
  ROW(ams)                   \
  ROW(block_jacobi)          \
  ROW(chebyshev)             \
  ROW(gauss_seidel)          \
  ROW(ilu0)                  \
  ROW(ic0)                   \
  ROW(ilut)                  \
  ROW(spai)                  \
  ROW(fieldsplit)            \
  ROW(schur)                 \
  ROW(cpr)                   \
  ROW(parts)                 \
  ROW(bordered)              \
  ROW(padded)                \
  ROW(downwind)              \
  ROW(schwarz)               \
  ROW(lu)                    \
  ROW(mumps)                 \
  ROW(dense_lu)              \
  ROW(inner)
// clang-format on

#define DECLARE_METHOD(name) extern const MethodKind name;
#define DECLARE_PRECONDITIONER(name) extern const PreconditionerKind name;
#define ADDRESS(name) &kinds::name,

namespace linden {

namespace kinds {
METHODS(DECLARE_METHOD)
PRECONDITIONERS(DECLARE_PRECONDITIONER)
}  // namespace kinds

std::span<const MethodKind* const> method_kinds() {
  static constexpr std::array all{METHODS(ADDRESS)};
  return all;
}

std::span<const PreconditionerKind* const> preconditioner_kinds() {
  static constexpr std::array all{PRECONDITIONERS(ADDRESS)};
  return all;
}

std::span<const Alias> method_aliases() {
  static constexpr auto all = std::to_array<Alias>({
      {"pcg", "cg"},
      {"fcg", "cg", R"({"flexible": true})"},
      {"pipecg", "pipelined_cg"},
      {"bcgs", "bicgstab"},
      {"fgmres", "gmres", R"({"flexible": true})"},
      {"richardson", "refinement"},
  });
  return all;
}

std::span<const Alias> preconditioner_aliases() {
  static constexpr auto all = std::to_array<Alias>({
      {"amg", "multigrid"},
      {"sor", "gauss_seidel", R"({"symmetric": false})"},
      {"ssor", "gauss_seidel"},
      {"ilu", "ilu0"},
      {"bilu", "ilu0", R"({"block_size": 0})"},
      {"icc", "ic0"},
      {"fsai", "spai", R"({"form": "factored"})"},
      {"asm", "schwarz", R"({"form": "additive"})"},
      {"ras", "schwarz", R"({"form": "restricted"})"},
      {"direct", "lu"},
      {"cholesky", "lu"},
      {"ldlt", "lu"},
      {"krylov", "inner"},
  });
  return all;
}

namespace {

/// Callers' preconditioners, by their names in lower case.
class CallerRegistry {
 public:
  static CallerRegistry& instance() {
    // Never destroyed, since a factory may belong to an interpreter that has ended by then.
    static auto* const registry = new CallerRegistry;
    return *registry;
  }

  template <class T>
  void set(const std::string& name, PreconditionerFactory<T> factory) {
    const std::scoped_lock lock(mutex_);
    std::swap(std::get<PreconditionerFactory<T>>(rows_[name]), factory);
    const auto& [for_double, for_float, for_complex] = rows_[name];
    if (!for_double && !for_float && !for_complex) rows_.erase(name);
  }

  template <class T>
  PreconditionerFactory<T> find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto row = rows_.find(name);
    return row == rows_.end() ? nullptr : std::get<PreconditionerFactory<T>>(row->second);
  }

  std::vector<std::string> names() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> all;
    all.reserve(rows_.size());
    for (const auto& row : rows_) all.push_back(row.first);
    return all;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::tuple<PreconditionerFactory<double>, PreconditionerFactory<float>,
                                   PreconditionerFactory<std::complex<double>>>>
      rows_;
};

/// `given` as an object, with an alias replaced by what it stands for.
Json without_alias(const Json& given, std::span<const Alias> aliases) {
  Json object = given.type() == Json::Type::object ? given : Json::object({{"type", given}});
  const auto alias = std::ranges::find(aliases, lower_case(trimmed(type_of(object))), &Alias::name);
  if (alias == aliases.end()) return object;
  object.set("type", alias->kind);
  const Json implied = Json::parse(alias->options);
  for (const Json& option : implied.items()) {
    if (!object.find(option.key())) object.set(option.key(), option);
  }
  return object;
}

/// Reads a component's `type`, and leaves its other options to its kind.
template <class K>
struct Selection {
  Selection(std::span<const K* const> kinds, std::span<const Alias> aliases,
            const std::vector<std::string>& callers, const Json& given, const std::string& path)
      : object(without_alias(given, aliases)), reader(object, path) {
    std::vector<std::string_view> names{"auto"};
    for (const K* each : kinds) names.push_back(each->name);
    names.insert(names.end(), callers.begin(), callers.end());
    if (!object.find("type") && !object.items().empty()) {
      fail("{}{}{} has options but no type; set one{}", object.origin(), object.origin().empty() ? "" : ": ",
           path, suggestion("", std::span(names).subspan(1)));
    }
    const int choice = reader.choose("type", 0, names, "");
    if (choice > std::ssize(kinds)) {
      callers_name = names[choice];
    } else if (choice > 0) {
      kind = kinds[choice - 1];
    }
  }

  Json resolve() {
    if (!callers_name.empty()) return object;  // Its factory checks the options.
    if (kind) kind->describe(reader);
    const Json resolved = reader.finish();
    return kind ? resolved : Json("auto");
  }

  const K& built_in() const {
    if (!kind) fail("\"auto\" is not allowed for a component inside another or on its own; name one");
    return *kind;
  }

  template <class T, class... Arguments>
  auto make(const Arguments&... arguments) {
    return std::get<typename K::template Factory<T>>(built_in().factories)(arguments..., reader);
  }

  Json object;
  OptionReader reader;
  const K* kind = nullptr;  ///< Null for "auto" and for a caller's.
  std::string callers_name;
};

Selection<MethodKind> select_method(const Json& given, const std::string& path = "method") {
  return {method_kinds(), method_aliases(), {}, given, path};
}

Selection<PreconditionerKind> select_preconditioner(const Json& given,
                                                    const std::string& path = "preconditioner") {
  return {preconditioner_kinds(), preconditioner_aliases(), CallerRegistry::instance().names(), given, path};
}

}  // namespace

Json resolve_method(const Json& given, const std::string& path) {
  return select_method(given, path).resolve();
}

Json resolve_preconditioner(const Json& given, const std::string& path) {
  return select_preconditioner(given, path).resolve();
}

const std::string& type_of(const Json& component) {
  const Json* type = component.find("type");
  return (type ? *type : component).text();
}

MethodTraits method_traits(const Json& config) { return select_method(config).built_in().traits; }

template <class T>
std::unique_ptr<Method<T>> make_method(const Layout& layout, const Json& config) {
  return select_method(config).make<T>(layout);
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_component(const Json& config) {
  Selection<PreconditionerKind> selection = select_preconditioner(config);
  const std::string& name = selection.callers_name;
  if (name.empty()) return selection.make<T>();
  const PreconditionerFactory<T> factory = CallerRegistry::instance().find<T>(name);
  if (!factory)
    fail("the preconditioner \"{}\" is registered, but not for this system's type of scalar", name);
  return guarded(factory, selection.object, name);
}

template <class T>
void register_preconditioner(const std::string& name, PreconditionerFactory<T> factory) {
  const std::string key = lower_case(trimmed(name));
  if (key.empty() || key.find('/') != std::string::npos)
    fail("a preconditioner cannot be registered as \"{}\"; give a name with no slash", name);
  if (key == "auto" || std::ranges::count(preconditioner_kinds(), key, &PreconditionerKind::name) > 0 ||
      std::ranges::count(preconditioner_aliases(), key, &Alias::name) > 0)
    fail("\"{}\" is the name of one of Linden's preconditioners; register yours under another", name);
  CallerRegistry::instance().set(key, std::move(factory));
}

#define INSTANTIATE(T)                                                            \
  template std::unique_ptr<Method<T>> make_method<T>(const Layout&, const Json&); \
  template std::unique_ptr<Preconditioner<T>> make_component<T>(const Json&);     \
  template void register_preconditioner<T>(const std::string&, PreconditionerFactory<T>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
