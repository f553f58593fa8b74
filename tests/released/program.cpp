// Written against version 0.1.0. See README.md before changing it.
// NOLINTBEGIN: this is a user's program, and stays as it was written.

#include <linden/linden.hpp>

#include <cmath>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

using namespace linden;

#define EXPECT(condition) \
  if (!(condition)) throw std::logic_error("line " + std::to_string(__LINE__) + ": " #condition)

// Times (1, 2, 3) this matrix gives (2, 4, 10).
const std::vector<Offset> offsets{0, 2, 5, 7};
const std::vector<GlobalIndex> columns{0, 1, 0, 1, 2, 1, 2};
template <class T>
std::vector<T> values(T scale = 1) {
  return {T(4) * scale, -scale, -scale, T(4) * scale, -scale, -scale, T(4) * scale};
}

template <class T>
bool is_answer(const std::vector<T>& x, Real<T> scale = 1) {
  return std::abs(x[0] - scale) + std::abs(x[1] - 2 * scale) + std::abs(x[2] - 3 * scale) < 1e-3;
}

/// Solver is an abstract class, so users may derive from it.
template <class T>
struct CountingSolver final : Solver<T> {
  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    ++solves;
    return inner->solve(b, x, callback);
  }
  void update(const Matrix<T>& A) override { inner->update(A); }

  std::unique_ptr<Solver<T>> inner;
  int solves = 0;
};

template <class T>
void solves(const Layout& layout) {
  const Matrix<T> A(layout, offsets, columns, values<T>()), twice(layout, offsets, columns, values<T>(2));
  EXPECT(A.rows() == 3 && A.columns() == 3 && A.nonzeros() == 7 && A.column_layout() == A.layout());
  Vector<T> b(layout), x(layout, T(0));
  A.apply(Vector<T>(layout, std::vector<T>{1, 2, 3}), b);
  CountingSolver<T> solver;
  solver.inner = make_solver(A, Json::object({{"method", "cg"}, {"preconditioner", "jacobi"}}));
  const Result result = solver.solve(b, x, {});
  EXPECT(result.converged() && result.method == "cg + jacobi" && result.message.empty() &&
         is_answer(x.to_host()));
  EXPECT(std::ssize(result.history) == result.iterations + 1 && result.residual < 1e-5 &&
         result.backward_error < 1e-5);
  EXPECT(result.setup_seconds >= 0 && result.solve_seconds > 0);
  EXPECT(result.config.at("method").at("type").text() == "cg");
  solver.update(twice);
  EXPECT(solver.solve(b, x, {}).converged() && is_answer(x.to_host(), 0.5) && solver.solves == 2);

  SolverHints<T> hints{.preconditioning_matrix = A,
                       .coordinates = std::make_shared<Vector<double>>(layout, std::vector{0.0, 1.0, 2.0}),
                       .near_null_space = std::make_shared<Vector<T>>(layout, T(1))};
  hints.product = [&](const Vector<T>& in, Vector<T>& out) { twice.apply(in, out); };
  x = Vector<T>(layout, T(0));
  EXPECT(make_solver(A, {}, hints)->solve(b, x).converged() && is_answer(x.to_host(), 0.5));

  const DenseLu<T> lu(layout, std::vector<T>{4, -1, 0, -1, 4, -1, 0, -1, 4});
  EXPECT(!lu.zero_pivot() && lu.solve(b, x).converged() && lu.solve(b, x, 1e-3).converged() &&
         is_answer(x.to_host()));
}

template <class T>
void stores(const Context& context) {
  write_matrix("released_matrix.mtx", stencil<T>(context, 5, 4));
  const Matrix<T> A = read_matrix<T>(context, "released_matrix.mtx",
                                     {.symmetry = "auto", .index_base = "auto", .table = "auto"});
  Vector<T> x = Vector<T>::unset(A.layout(), 2);
  A.apply(Vector<T>(A.layout(), T(1), 2), x);
  EXPECT(x.columns() == 2 && x.data()[x.stride()] == T(2) && x.column(1).data() == x.data() + x.stride());
  write_vector("released_vector.npy", x.clone());
  EXPECT(read_vector<T>(A.layout(), "released_vector.npy").to_host() == x.to_host());
}

template <class T>
void serves_a_host_code(const Context& context) {
  const std::vector<int> owners{0, 0, 0};
  const Decomposition labelled =
      Decomposition::labelled(context, owners, std::vector<GlobalIndex>{10, 20, 30});
  EXPECT(labelled.layout().global() == 3 && labelled.global_indices()[2] == 2);
  HostSystem<T> system(Decomposition(context, owners, std::vector<Neighbour>{}),
                       HostOptions<T>{.solver = Json::parse(R"({"method": "gmres"})"),
                                      .rows = Assembly::complete,
                                      .right_hand_side = Assembly::partial,
                                      .dirichlet = {2},
                                      .device_vectors = false,
                                      .product = nullptr,
                                      .hints = {}});
  system.set_pattern(offsets, std::vector<LocalIndex>(columns.begin(), columns.end()));
  system.set_values(values<T>());
  std::vector<T> x{0, 0, 3}, correction(3);
  EXPECT(system.solve(std::vector<T>{2, 4, 0}, x).converged() && is_answer(x) && system.matrix().rows() == 3);
  EXPECT(system.correct(std::vector<T>{3, 3, 9}, correction).converged());
  EXPECT(std::abs(correction[0] - T(1)) < 1e-3 && correction[2] == T(0));
}

template <class... T>
void works_in(const Context& context) {
  (solves<T>(Layout(context, 3)), ...);
  (stores<T>(context), ...);
  (serves_a_host_code<T>(context), ...);
}

void ends_early(const Context& context) {
  const Matrix<double> A = stencil<double>(context, 5, 12);
  const Vector<double> b(A.layout(), 1.0);
  Vector<double> x(A.layout(), 0.0);
  Json options = context.options();
  const Result stopped =
      make_solver(A, options)->solve(b, x, [](int iteration, double) { return iteration < 2; });
  EXPECT(stopped.status == Status::stopped && stopped.iterations == 2);
  std::ostringstream printed;
  printed << make_solver(A, options.assign("max_iterations=1"))->solve(b, x);
  EXPECT(printed.str().find(to_string(Status::max_iterations)) != std::string::npos);
  EXPECT(to_string(Status::stagnated) == "stagnated" && to_string(Status::breakdown) == "breakdown");
  EXPECT(to_string(Status::diverged) == "diverged" && to_string(Status::singular) == "singular");
  try {
    make_solver(A, Json::parse("{\n\"tolerence\": 1}", "mine.json"));
    EXPECT(false);
  } catch (const InputError& error) {
    EXPECT(std::string_view(error.what()).starts_with("mine.json:2"));
  }
  static_assert(std::derived_from<InputError, Error> && std::derived_from<ResourceError, Error>);
}

void solves_a_batch(const Context& context) {
  const Layout layout = Layout::even(context, 3);
  EXPECT(layout.owned() == 3 && layout.first() == 0 && layout.owns(2) && layout.owner(2) == 0);
  EXPECT(layout.starts()[1] == 3 && !layout.on_device());
  const std::vector<Matrix<double>> matrices{{layout, offsets, columns, values(1.0)},
                                             {layout, offsets, columns, values(2.0)}};
  const Vector<double> b(layout, std::vector<double>{2, 4, 10, 2, 4, 10}, 2);
  Vector<double> x(layout, 0.0, 2);
  BatchSolver solver(matrices[0], Json::object({{"tolerance", 1e-9}}));
  EXPECT(solver.solve(b, x)[1].converged() && is_answer(x.column(1).to_host()));
  const auto [status, iterations, residual, alone] = solver.solve(matrices, b, x)[1];
  EXPECT(status == Status::converged && iterations >= 0 && residual <= 1e-9 && !alone);
  EXPECT(is_answer(x.column(1).to_host(), 0.5));
}

void simulates(const Context& context) {
  std::ofstream("released_case.json") << R"({"mesh": {"box": {"cells": [4]}}, "equation": {"diffusion": 1},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 2}}, "probes": {"middle": [0.5]}})";
  const SimulationOptions options{.output = "", .warn = [](std::string_view) {}, .progress = {}};
  const SimulationResult result = simulate(context, read_case(context, "released_case.json"), options);
  EXPECT(result.converged() && std::abs(result.report.at("probes").at("middle").number() - 1) < 1e-7);
}

void handles_json() {
  Json json = Json::parse("\xef\xbb\xbf{\"a\": [1, 2.5, True,], /* Mine. */ \"m\": \"gmres\"}", "f");
  const std::vector<Json>& items = json.at("a").items();
  EXPECT(items[0].integer() == 1 && items[1].is_number() && items[2].boolean() &&
         items[2].type() == Json::Type::boolean);
  EXPECT(json.at("a").key() == "a" && json.at("a").origin() == "f:1" && !json.find("b"));
  json.set("a", Json::array().append(7)).set("m.restart", 5);
  EXPECT(json.dump() == R"({"a":[7],"m":{"type":"gmres","restart":5}})");
}

}  // namespace

int main() try {
  const char* const words[]{"program", "--backend", "cpu",   "--threads",          "1",
                            "--set",   "method=cg", "--set", "preconditioner=none"};
  const Context context(9, words);
  EXPECT(context.rank() == 0 && context.ranks() == 1 && context.threads() == 1);
  works_in<double, float, std::complex<double>>(
      Context(ContextOptions{.backend = "reference", .threads = 1}));
  ends_early(context);
  solves_a_batch(context);
  simulates(context);
  handles_json();
  context.out() << "The C++ interface of 0.1.0 holds.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
// NOLINTEND
