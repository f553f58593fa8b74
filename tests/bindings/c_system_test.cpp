// The C interface's systems, callbacks and options for one solve.

#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "bindings/c_support.hpp"

namespace linden::test {
namespace {

#define ASSERT_OK(call) ASSERT_EQ(call, LINDEN_OK) << linden_last_error()

constexpr int rows = 40;

/// Columns of `rows` numbers, with a gap after each.
struct Columns {
  explicit Columns(double value = 0, int count = 1, int height = rows)
      : numbers(count * (height + 3), value), view{sizeof view, numbers.data(), height, count, height + 3} {}

  double& at(int row, int column = 0) { return numbers[column * view.stride + row]; }
  testing::AssertionResult are(double wanted) {
    for (int k = 0; k < view.rows * view.columns; ++k) {
      const double value = at(k % view.rows, k / view.rows);
      if (!(std::abs(value - wanted) < 1e-6)) return testing::AssertionFailure() << k << " is " << value;
    }
    return testing::AssertionSuccess();
  }

  std::vector<double> numbers;
  linden_vectors view;
};

/// y = factor x, as callbacks. It fails as it is told to, on the last rank.
struct Scaling {
  linden_callbacks callbacks() {
    return {.size = sizeof(linden_callbacks),
            .name = "scaling",
            .user = this,
            .apply = apply,
            .release = [](void* user) { ++static_cast<Scaling*>(user)->releases; }};
  }

  static int apply(void* user, const linden_vectors* x, const linden_vectors* y) {
    const Scaling& self = *static_cast<Scaling*>(user);
    const bool last = world().rank() == world().size() - 1;
    for (int k = 0; k < x->rows * x->columns; ++k) {
      const auto i = k % x->rows, j = k / x->rows;
      const double value = static_cast<const double*>(x->data)[j * x->stride + i];
      static_cast<double*>(y->data)[j * y->stride + i] = last && self.spoilt ? NAN : self.factor * value;
    }
    return last ? self.code : 0;
  }

  double factor = 0.25;
  int code = 0, releases = 0;
  bool spoilt = false;
};

/// A chain that is not symmetric, as a matrix and as a system.
class CSystem : public testing::Test {
 protected:
  void SetUp() override { use_backend("cpu"); }
  void TearDown() override { destroy(); }

  void use_backend(const std::string& name) {
    destroy();
    context = context_with(("backend=" + name).c_str());
    for (std::size_t k = 0; k < chain.values.size(); ++k) {
      if (chain.columns[k] < chain.row_indices[k]) chain.values[k] = -2;
    }
    ASSERT_OK(chain.import(context.get()));
    ASSERT_OK(linden_system_create(A(), &system));
  }
  void destroy() {
    linden_solver_destroy(std::exchange(solver, nullptr));
    linden_system_destroy(std::exchange(system, nullptr));
  }

  linden_matrix* A() const { return chain.matrix.get(); }
  linden_status set_up(const char* options, const linden_callbacks* own = nullptr) {
    linden_solver_destroy(solver);
    return linden_solver_create_for_system(system, options, own, &solver);
  }
  /// Solves from zero for right-hand sides whose solutions are all ones.
  linden_status solve(linden_solve_options options = {}) {
    Columns b(0, 3);
    const Columns ones(1, 3);
    EXPECT_EQ(
        (options.transpose ? linden_matrix_apply_transpose : linden_matrix_apply)(A(), &ones.view, &b.view),
        LINDEN_OK);
    std::ranges::fill(x.numbers, 0);
    options.size = sizeof options;
    return linden_solve_vectors(solver, &b.view, &x.view, &options, &result);
  }
  /// The even rows, and the first `odd` of the odd ones.
  linden_status set_fields(std::int64_t odd = rows / 2) {
    std::vector<int> listed(rows);
    for (int k = 0; k < rows; ++k) listed[k] = rows * world().rank() + 2 * k % rows + 2 * k / rows;
    const std::array names{"even", "odd"};
    const std::array<std::int64_t, 2> counts{rows / 2, odd};
    return linden_system_set_fields(system, 2, names.data(), counts.data(), listed.data(), nullptr, 0);
  }

  Scaling scaling;
  Owned<linden_context> context{nullptr, linden_context_destroy};
  Chain<> chain;
  linden_system* system = nullptr;
  linden_solver* solver = nullptr;
  Columns x{0, 3};
  linden_result result{};
};

TEST_F(CSystem, MultipliesWithARectangularMatrixAndItsTranspose) {
  // Row i sums the entries 2i and 2i + 1.
  std::vector<int> i, j;
  for (int k = 0; k < rows; ++k) {
    j.push_back(rows * world().rank() + k);
    i.push_back(j.back() / 2);
  }
  const std::vector values(rows, 3.0);
  linden_matrix* R = nullptr;
  ASSERT_OK(linden_matrix_from_triplets_rectangular(context.get(), rows / 2, rows, rows, i.data(), j.data(),
                                                    values.data(), 0, &R));
  Columns fine(1, 2), coarse(0, 2, rows / 2);
  ASSERT_OK(linden_matrix_apply(R, &fine.view, &coarse.view));
  EXPECT_TRUE(coarse.are(6));
  ASSERT_OK(linden_matrix_apply_transpose(R, &coarse.view, &fine.view));
  EXPECT_TRUE(fine.are(18));
  EXPECT_EQ(fine.at(rows), 1) << "the gap is the caller's";
  EXPECT_TRUE(refused(linden_matrix_apply(R, &coarse.view, &fine.view), "x has 20 rows"));
  fine.view.size = 0;
  EXPECT_TRUE(refused(linden_matrix_apply(R, &fine.view, &coarse.view), "x->size is 0"));
  linden_system* refused_system = nullptr;
  EXPECT_TRUE(refused(linden_system_create(R, &refused_system), "square"));
  linden_matrix_destroy(R);
}

TEST_F(CSystem, OptionsHoldForOneSolve) {
  ASSERT_OK(set_up("method=gmres preconditioner=jacobi"));
  ASSERT_OK(solve({.tolerance = 1e-2}));
  const std::int64_t loose = result.iterations;
  ASSERT_OK(solve());
  EXPECT_GT(result.iterations, loose);
  EXPECT_TRUE(x.are(1));
  ASSERT_OK(solve({.transpose = LINDEN_TRANSPOSE}));
  EXPECT_TRUE(x.are(1));
  EXPECT_EQ(solve({.max_iterations = 2}), LINDEN_NOT_CONVERGED);
  EXPECT_STREQ(result.status, "max_iterations");
  EXPECT_EQ(solve({.monitor = [](void*, int iteration, double) { return int{iteration == 2}; }}),
            LINDEN_NOT_CONVERGED);
  EXPECT_STREQ(result.status, "stopped");
  EXPECT_TRUE(refused(solve({.tolerance = NAN}), "options->tolerance is nan"));
  EXPECT_TRUE(refused(solve({.transpose = 3}), "no linden_transpose"));
  const auto reenter = [](void* user, int, double) {
    return int{!refused(linden_solver_update(static_cast<linden_solver*>(user), nullptr), "own callback")};
  };
  ASSERT_OK(solve({.monitor = reenter, .user = solver}));
}

TEST_F(CSystem, TakesACallersOperatorAndNewValuesToPreconditionWith) {
  linden_callbacks op{.size = sizeof op, .name = "mine", .user = A()};
  op.apply = [](void* user, const linden_vectors* in, const linden_vectors* out) -> int {
    return linden_matrix_apply(static_cast<linden_matrix*>(user), in, out);
  };
  destroy();
  ASSERT_OK(linden_system_create_matrix_free(context.get(), rows, LINDEN_SCALAR_DOUBLE, &op, &system));
  ASSERT_OK(set_up(nullptr));
  ASSERT_OK(solve());
  EXPECT_TRUE(x.are(1));
  EXPECT_TRUE(refused(solve({.transpose = LINDEN_ADJOINT}), "no apply_transpose"));
  EXPECT_TRUE(refused(set_up("preconditioner=jacobi"), "preconditioning matrix"));

  Chain<> nearby;
  ASSERT_OK(nearby.import(context.get()));
  ASSERT_OK(linden_system_set_preconditioning_matrix(system, nearby.matrix.get()));
  ASSERT_OK(set_up("preconditioner=lu"));
  ASSERT_OK(solve());
  EXPECT_GT(result.iterations, 3);
  ASSERT_OK(linden_matrix_set_values(nearby.matrix.get(), std::ssize(chain.values), chain.values.data(), 0));
  ASSERT_OK(linden_system_set_preconditioning_matrix(system, nearby.matrix.get()));
  ASSERT_OK(linden_solver_update_system(solver, system));
  ASSERT_OK(solve());
  EXPECT_LE(result.iterations, 2);
}

TEST_F(CSystem, NamesACallersPreconditionerThatFails) {
  for (const char* backend : {"cpu", "emulated"}) {
    use_backend(backend);
    scaling = {};
    linden_callbacks own = scaling.callbacks();
    ASSERT_OK(set_up(nullptr, &own));
    ASSERT_OK(solve());
    EXPECT_TRUE(x.are(1));
    scaling.code = 5;
    EXPECT_TRUE(refused(solve(), "\"scaling\": apply returned 5"));
    scaling = {.spoilt = true};
    EXPECT_EQ(solve(), LINDEN_NOT_CONVERGED);
    EXPECT_STREQ(result.status, "breakdown");
    EXPECT_NE(std::string(linden_last_error()).find("scaling"), std::string::npos);
    EXPECT_EQ(scaling.releases, 0);
    own.apply = nullptr;
    EXPECT_TRUE(refused(set_up(nullptr, &own), "preconditioner->apply is NULL"));
    EXPECT_EQ(scaling.releases, 2) << "once by the solver, and once by the refusal";
  }
}

TEST_F(CSystem, NestsARegisteredPreconditionerInAFieldSplit) {
  static int instances;
  linden_callbacks own = scaling.callbacks();
  own.create = [](void* /*user*/, const char* options, void** instance) {
    if (std::string_view(options).find("key") == std::string_view::npos) return 1;
    *instance = new Scaling;
    ++instances;
    return 0;
  };
  own.destroy = [](void* instance) {
    delete static_cast<Scaling*>(instance);
    --instances;
  };
  own.setup = [](void* /*user*/, const linden_system* block, int /*same_pattern*/) -> int {
    EXPECT_EQ(linden_system_rows(block), rows / 2);
    linden_matrix* mass = nullptr;
    const linden_status status = linden_system_matrix(block, "mass", &mass);
    linden_matrix_destroy(mass);
    return status;
  };
  ASSERT_OK(linden_register_preconditioner("mine", LINDEN_SCALAR_DOUBLE, &own));
  EXPECT_TRUE(refused(set_fields(rows / 2 - 1), "row 39 (counting from 0) is in no field"));
  ASSERT_OK(set_fields());
  const char* options =
      R"({"preconditioner": {"type": "fieldsplit", "blocks": {"even": "jacobi", "odd": {"type": "mine", "key": 1}}}})";
  EXPECT_TRUE(
      refused(set_up(options), "setup returned 2, after: the system has no auxiliary matrix \"mass\""));

  Chain<> mass(0, rows / 2);
  ASSERT_OK(mass.import(context.get()));
  ASSERT_OK(linden_system_set_auxiliary(system, "mass", mass.matrix.get(), "odd"));
  ASSERT_OK(set_up(options));
  ASSERT_OK(solve());
  EXPECT_TRUE(x.are(1));
  EXPECT_TRUE(refused(set_up("preconditioner=mine"), "create returned 1"));
  ASSERT_OK(linden_register_preconditioner("mine", LINDEN_SCALAR_DOUBLE, nullptr));
  EXPECT_TRUE(refused(set_up(options), "mine"));
  EXPECT_EQ(instances, 0);
  EXPECT_EQ(scaling.releases, 1);
}

TEST_F(CSystem, LendsItsPreconditionersToACallersLoop) {
  Columns r, z, ones(1);
  ASSERT_OK(linden_matrix_apply(A(), &ones.view, &r.view));
  ASSERT_OK(set_up("preconditioner=lu"));
  ASSERT_OK(linden_solver_precondition(solver, &r.view, &z.view));
  EXPECT_TRUE(z.are(1));

  linden_preconditioner* M = nullptr;
  EXPECT_TRUE(refused(linden_preconditioner_create(system, "jacoby", &M), "jacobi"));
  ASSERT_OK(linden_preconditioner_create(system, "lu", &M));
  ASSERT_OK(linden_matrix_apply_transpose(A(), &ones.view, &r.view));
  ASSERT_OK(linden_preconditioner_apply_transpose(M, &r.view, &z.view));
  EXPECT_TRUE(z.are(1));
  ASSERT_OK(linden_solver_precondition_transpose(solver, &r.view, &z.view));
  EXPECT_TRUE(z.are(1));
  ASSERT_OK(linden_matrix_apply(A(), &ones.view, &r.view));
  for (double& value : chain.values) value *= 2;
  ASSERT_OK(linden_matrix_set_values(A(), std::ssize(chain.values), chain.values.data(), 0));
  ASSERT_OK(linden_preconditioner_update(M, A()));
  ASSERT_OK(linden_preconditioner_apply(M, &r.view, &z.view));
  EXPECT_TRUE(z.are(0.5));
  linden_preconditioner_destroy(M);
}

TEST_F(CSystem, ChecksTheSpacesThatItIsGiven) {
  const Columns ones(1), spoilt(NAN), short_ones(1, 1, rows - 1);
  EXPECT_TRUE(refused(linden_system_set_near_null_space(system, &short_ones.view), "vectors has 39 rows"));
  EXPECT_TRUE(refused(linden_system_set_null_space(system, &spoilt.view), "the null space"));
  EXPECT_TRUE(refused(linden_system_set_block_size(system, 7), "block size"));
  ASSERT_OK(linden_system_set_near_null_space(system, &ones.view));
  ASSERT_OK(linden_system_set_coordinates(system, rows / 2, 2, ones.numbers.data()));
  ASSERT_OK(set_up("preconditioner=multigrid"));
  ASSERT_OK(solve());
  EXPECT_TRUE(x.are(1));
}

}  // namespace
}  // namespace linden::test
