#include "solve/automatic.hpp"

namespace linden {

std::vector<Plan> make_plans(const Profile& profile, const SolverOptions& options) {
  Plan plan{options.method, options.preconditioner, ""};
  if (type_of(plan.method) == "auto") {
    plan.method =
        resolve_method(profile.hermitian() && profile.definite_diagonal() ? "cg" : "bicgstab", "method");
  }
  if (type_of(plan.preconditioner) == "auto")
    plan.preconditioner = resolve_preconditioner("jacobi", "preconditioner");
  return {plan};
}

}  // namespace linden
