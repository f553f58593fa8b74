// How `auto` decides; docs/solvers.md tells the same in words.

#include "solve/automatic.hpp"

#include <algorithm>

namespace linden {
namespace {

/// Up to here a direct solver takes milliseconds, whatever the pattern.
constexpr GlobalIndex tiny = 1000;
/// Up to here its cost can be worked out in a moment, so it is asked before weaker methods are tried.
constexpr GlobalIndex modest = 200000;
/// Below this, even a stencil's matrix may be mostly full.
constexpr GlobalIndex least_dense = 100;

Json with(std::string_view type, std::initializer_list<std::pair<std::string_view, Json>> options) {
  return Json::object(options).set("type", type);
}

bool is_one_of(const Json& component, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), type_of(component)) != names.end();
}

class Planner {
 public:
  Planner(const Profile& profile, bool in_blocks)
      : profile_(profile),
        in_blocks_(in_blocks),
        entries_(static_cast<double>(profile.nonzeros)),
        definite_(profile.hermitian() && profile.definite_diagonal()),
        kind_(definite_             ? "Hermitian with a diagonal of one sign"
              : profile.hermitian() ? "Hermitian but not definite"
                                    : "not Hermitian") {}

  /// Every plan that may suit the matrix, the quickest first and the surest last.
  std::vector<Plan> candidates() {
    const bool has_diagonal = profile_.zero_diagonals == profile_.empty_rows;
    if (is_dense()) add("gmres", "dense_lu", "the matrix is dense", 40, 20 / density());
    if (profile_.rows <= tiny) add_direct("the system is small");
    if (has_diagonal) add_jacobi();
    if (has_diagonal && is_elliptic()) add_multigrid();
    if (profile_.rows > tiny && profile_.rows <= modest) add_direct("a direct solver is affordable", 2e10);
    if (has_diagonal && is_elliptic()) add_stronger_multigrid();
    if (has_diagonal && !is_elliptic()) add_incomplete_factors();
    if (!has_diagonal && 2 * profile_.zero_diagonals <= profile_.rows) {
      add(long_gmres(), "schur", "zeros on the diagonal suggest a saddle point", 400, 80);
    }
    if (profile_.rows > modest) add_direct("a direct solver is affordable", 2e4 * entries_);
    add(long_gmres(), "ilut", "threshold ILU with pivoting suits most matrices", 600, 200);
    if (profile_.rows > tiny) add_direct("a direct solver fits in memory");
    add_last_resort();
    return std::move(plans_);
  }

  /// The methods to try with a preconditioner that the options name.
  std::vector<Plan> methods_for(const Json& preconditioner) {
    const bool keeps_symmetry = !is_one_of(preconditioner, {"ilut", "lu", "dense_lu", "schur"});
    if (definite_ && keeps_symmetry) {
      add("cg", preconditioner, "the matrix is " + kind_, 0, 0);
    } else if (!profile_.hermitian() && is_elliptic() && keeps_symmetry) {
      add("bicgstab", preconditioner, "the matrix is " + kind_, 0, 0);
    }
    add(long_gmres(), preconditioner, "GMRES suits any matrix and preconditioner", 0, 0);
    return std::move(plans_);
  }

 private:
  /// With so many entries, sparse factors would fill in all the same.
  bool is_dense() const { return profile_.rows >= least_dense && density() >= 0.25; }
  double density() const {
    return entries_ / static_cast<double>(profile_.rows) / static_cast<double>(profile_.rows);
  }

  /// Like diffusion, convection or elasticity: what multigrid is for.
  bool is_elliptic() const {
    const bool mostly_dominant = 2 * profile_.dominant_rows > profile_.rows;
    return profile_.definite_diagonal() &&
           (definite_ || mostly_dominant || profile_.positive_couplings < 0.3);
  }

  Json short_recurrence() const { return definite_ ? "cg" : "bicgstab"; }

  /// With as long a basis as about the matrix's own bytes allow, within bounds.
  Json long_gmres() const {
    const double allowed = 2e7 / static_cast<double>(profile_.rows + 1);
    return with("gmres", {{"restart", static_cast<int>(std::clamp(allowed, 30.0, 100.0))}});
  }

  void add(const Json& method, const Json& preconditioner, std::string reason, int patience,
           double bytes_per_entry) {
    plans_.push_back({method, preconditioner, std::move(reason), patience, bytes_per_entry * entries_});
  }

  void add_direct(std::string reason, double most_flops = Plan().most_flops) {
    add("gmres", "lu", std::move(reason), 40, 0);
    plans_.back().most_flops = most_flops;
  }

  // A hierarchy costs as much as some sixty Jacobi steps, and a wrong guess here only fifteen.
  void add_jacobi() {
    if (profile_.constant_energy >= 0.05) {
      add(short_recurrence(), "jacobi", "the matrix is " + kind_ + ", and its diagonal carries enough weight",
          60, 0);
    } else if (profile_.network) {
      add(short_recurrence(), "jacobi",
          "the matrix is " + kind_ + ", with the graph of a network and not of a mesh", 300, 0);
    }
  }

  void add_multigrid() {
    const std::string like = in_blocks_             ? "elasticity"
                             : profile_.hermitian() ? "diffusion"
                                                    : "convection and diffusion";
    add(short_recurrence(), "multigrid", "the matrix is " + kind_ + ", like " + like, definite_ ? 200 : 60,
        30);
  }

  void add_stronger_multigrid() {
    const std::string_view coarsening = in_blocks_ ? "aggregation" : definite_ ? "classical" : "pairwise";
    add(definite_ ? "cg" : long_gmres(),
        with("multigrid", {{"coarsening", coarsening}, {"smoother", "gauss_seidel"}, {"precision", "full"}}),
        "a stronger multigrid may do", 500, 100);
  }

  void add_incomplete_factors() {
    add(long_gmres(), "ilu0", "the matrix is " + kind_ + " and unlike diffusion", 200, 40);
  }

  void add_last_resort() {
    const Json method = profile_.hermitian() ? "minres" : long_gmres();
    add(method, with("jacobi", {{"absolute", profile_.hermitian()}}), "this needs the least memory", 2500, 0);
  }

  const Profile& profile_;
  bool in_blocks_;
  double entries_;
  bool definite_;
  std::string kind_;
  std::vector<Plan> plans_;
};

/// The candidates whose preconditioners the named method can use.
std::vector<Plan> with_method(std::vector<Plan> plans, const Json& method, const Profile& profile) {
  const bool symmetric_only = is_one_of(method, {"cg", "pipelined_cg", "minres"});
  std::erase_if(plans, [&](const Plan& plan) {
    if (is_one_of(plan.preconditioner, {"ilut", "ilu0", "schur"})) return symmetric_only;
    return is_one_of(plan.preconditioner, {"lu", "dense_lu"}) && symmetric_only &&
           (type_of(method) == "minres" || !profile.definite_diagonal());
  });
  for (Plan& plan : plans) plan.method = method;
  return plans;
}

}  // namespace

std::vector<Plan> make_plans(const Profile& profile, bool in_blocks, const SolverOptions& options) {
  const bool any_method = type_of(options.method) == "auto",
             any_preconditioner = type_of(options.preconditioner) == "auto";
  Planner planner(profile, in_blocks);
  std::vector<Plan> plans{{options.method, options.preconditioner}};
  if (any_preconditioner) {
    plans = any_method ? planner.candidates() : with_method(planner.candidates(), options.method, profile);
  } else if (any_method) {
    plans = planner.methods_for(options.preconditioner);
  }
  for (Plan& plan : plans) {
    plan.method = resolve_method(plan.method, "method");
    plan.preconditioner = resolve_preconditioner(plan.preconditioner, "preconditioner");
  }
  return plans;
}

}  // namespace linden
