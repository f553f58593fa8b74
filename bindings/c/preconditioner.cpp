#include <string_view>

#include "c/arrays.hpp"
#include "c/callbacks.hpp"
#include "common/preconditioner_tree.hpp"

using namespace linden;
using bindings::PreconditionerTree;

struct linden_preconditioner : c::Handle {
  c::AnyScalar<PreconditionerTree> any;
  bool busy = false;
};

namespace {

/// Options, or a bare name. Collective.
Json parse_config(const Layout& ranks, const char* options) {
  c::require_array(ranks, "options", options, 1, 1);
  const std::string_view text = options;
  return text.find_first_of("={") == std::string_view::npos ? Json(text) : c::parse_options(ranks, options);
}

linden_status precondition(linden_preconditioner* preconditioner, bool transpose, const linden_vectors* r,
                           const linden_vectors* z) {
  return c::use("preconditioner", preconditioner, [&]<class T>(const PreconditionerTree<T>& tree) {
    const Layout& layout = preconditioner->layout;
    c::apply_to_operands<T>(tree.root(), layout, layout, transpose, {"r", "z"}, r, z);
  });
}

}  // namespace

linden_status linden_preconditioner_create(const linden_system* system, const char* options,
                                           linden_preconditioner** preconditioner) {
  const auto typed = [&]<class T>(const LinearSystem<T>& one) {
    return linden_preconditioner{{one.layout(), system->threads},
                                 PreconditionerTree<T>(one, parse_config(one.layout(), options))};
  };
  return c::create("system", system, "preconditioner", preconditioner,
                   [&] { return std::visit(typed, system->any); });
}

linden_status linden_preconditioner_update(linden_preconditioner* preconditioner,
                                           const linden_matrix* matrix) {
  return c::use("preconditioner", preconditioner, [&]<class T>(PreconditionerTree<T>& tree) {
    tree.update(c::object_of<Matrix, T>(preconditioner->layout, "matrix", matrix));
  });
}

linden_status linden_preconditioner_apply(linden_preconditioner* preconditioner, const linden_vectors* r,
                                          const linden_vectors* z) {
  return precondition(preconditioner, false, r, z);
}

linden_status linden_preconditioner_apply_transpose(linden_preconditioner* preconditioner,
                                                    const linden_vectors* r, const linden_vectors* z) {
  return precondition(preconditioner, true, r, z);
}

void linden_preconditioner_destroy(linden_preconditioner* preconditioner) { delete preconditioner; }

linden_status linden_register_preconditioner(const char* name, int scalar,
                                             const linden_callbacks* callbacks) {
  return c::with_callbacks(callbacks, [&](const auto& kept) {
    if (!name) c::refuse("name is NULL");
    c::scalar_name(scalar);
    if (callbacks) c::require_valid("callbacks", callbacks);
    c::with_scalar(scalar, [&]<class T>(T) {
      PreconditionerFactory<T> factory;
      if (kept) factory = [kept](const Json& config) { return c::make_own_preconditioner<T>(kept, config); };
      register_preconditioner<T>(name, std::move(factory));
    });
  });
}
