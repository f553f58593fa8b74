// A preconditioner of one's own: a few steps of the Jacobi iteration. It is handed to a solver, and then
// registered, so that a configuration can nest it.

#include <linden/linden.hpp>

#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

using linden::Matrix, linden::Vector;

Matrix<double> inverse_diagonal(const Matrix<double>& A) {
  const linden::Layout& layout = A.layout();
  std::vector<linden::Offset> offsets(layout.owned() + 1);
  std::vector<linden::GlobalIndex> columns(A.owned_nonzeros()), rows;
  std::vector<double> values(columns.size()), inverses;
  A.copy_rows(offsets, columns, values);
  for (int i = 0; i < layout.owned(); ++i) {
    for (linden::Offset k = offsets[i]; k < offsets[i + 1]; ++k) {
      if (columns[k] != layout.first() + i) continue;
      rows.push_back(columns[k]);
      inverses.push_back(1 / values[k]);
    }
  }
  return Matrix<double>::from_triplets(layout, layout, rows, rows, inverses);
}

class JacobiSteps final : public linden::Preconditioner<double> {
 public:
  explicit JacobiSteps(int steps) : steps_(steps) {}

  std::string name() const override { return "jacobi_steps"; }
  linden::Traits traits() const override { return {.symmetric = true, .depends_on_numbering = false}; }

  void apply(const Vector<double>& r, Vector<double>& z) const override {
    Vector<double> defect = r.clone(), correction = r.clone();
    inverse_diagonal_->apply(r, z);
    for (int step = 1; step < steps_; ++step) {  // z += D⁻¹ (r - A z)
      matrix_->apply(z, defect);
      defect.axpby(1, r, -1);
      inverse_diagonal_->apply(defect, correction);
      z.axpy(1, correction);
    }
  }

 private:
  void build(const linden::LinearSystem<double>& system, linden::Reuse /*reuse*/) override {
    matrix_ = system.matrix();
    inverse_diagonal_ = inverse_diagonal(*matrix_);
  }

  int steps_;
  std::optional<Matrix<double>> matrix_, inverse_diagonal_;
};

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);
  const linden::LinearSystem<double> system(linden::stencil<double>(ctx, 5, 40));
  const Vector<double> b(system.layout(), 1.0);
  Vector<double> x(system.layout(), 0.0);

  linden::LinearSolver<double> solver(system, ctx.options(), std::make_shared<JacobiSteps>(4));
  const linden::Result handed = solver.solve(b, x);

  linden::register_preconditioner<double>("jacobi_steps", [](const linden::Json& config) {
    return std::make_unique<JacobiSteps>(static_cast<int>(config.at("steps").integer()));
  });
  const linden::Json options = linden::Json::parse(R"({
    "preconditioner": {"type": "inner", "preconditioner": {"type": "jacobi_steps", "steps": 2}}
  })");
  x.fill(0);
  const linden::Result nested = linden::LinearSolver<double>(system, options).solve(b, x);

  ctx.out() << handed << '\n' << nested << '\n';
  return handed.converged() && nested.converged() ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
