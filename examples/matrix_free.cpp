// Solves (K + u uᵀ) x = b. The sum is dense, so it is never formed; multigrid on the sparse K preconditions
// it.

#include <linden/linden.hpp>

#include <iostream>
#include <memory>
#include <string>
#include <utility>

using linden::Matrix, linden::Vector;

class RankOneUpdate final : public linden::Operator<double> {
 public:
  RankOneUpdate(Matrix<double> K, Vector<double> u) : sparse_(std::move(K)), u_(std::move(u)) {}

  const linden::Layout& domain() const override { return sparse_.layout(); }
  const linden::Layout& range() const override { return sparse_.layout(); }
  std::string name() const override { return "K + u u'"; }

  void apply(const Vector<double>& x, Vector<double>& y) const override {
    sparse_.apply(x, y);
    for (int j = 0; j < x.columns(); ++j) y.column(j).axpy(u_.dot(x.column(j)), u_);
  }

 private:
  Matrix<double> sparse_;
  Vector<double> u_;
};

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);
  const auto K = linden::stencil<double>(ctx, 5, 100);
  linden::LinearSystem<double> system(std::make_shared<RankOneUpdate>(K, Vector<double>(K.layout(), 0.01)));
  system.set_preconditioning_matrix(K);

  const Vector<double> b(K.layout(), 1.0);
  Vector<double> x(K.layout(), 0.0);
  const linden::Result result = linden::LinearSolver<double>(system, ctx.options()).solve(b, x);
  ctx.out() << result << '\n';
  return result.converged() && result.iterations < 40 ? 0 : 1;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
