// Linden's Factorization as a contestant; see direct.hpp. With the setting `unrefined` it is the
// preconditioner `lu`, which only substitutes, as the peers do.

#include <linden/linden.hpp>

#include <optional>

#include "direct.hpp"

namespace {

using namespace linden;

template <class T>
class Linden {
 public:
  explicit Linden(const race::Settings& settings)
      : lu_(settings.contains("unrefined") ? make_preconditioner<T>("lu") : nullptr) {}

  void take(const race::Matrix<T>& A) {
    if (!pattern_) {
      const Layout layout(context_, A.rows());
      pattern_ = SparsityPattern::from_csr(layout, layout, A.offsets, A.columns);
    }
    A_.emplace(*pattern_, A.values);
  }

  void analyse() {
    if (!lu_) factors_ = Factorization<T>::analyse(*A_);
  }
  void factor() { lu_ ? lu_->setup(LinearSystem<T>(*A_)) : factors_->factor(); }
  void refactor() { lu_ ? lu_->setup(LinearSystem<T>(*A_), Reuse::pattern) : factors_->refactor(*A_); }
  void solve(std::vector<T>& b, std::vector<T>& x, int columns) {
    const Vector<T> in = Vector<T>::view(A_->layout(), b.data(), columns);
    Vector<T> out = Vector<T>::view(A_->layout(), x.data(), columns);
    if (lu_) return lu_->apply(in, out);
    factors_->solve(in, out);
  }

  double entries() const { return lu_ ? 0 : factors_->cost().entries; }
  std::string version() const { return "Linden"; }

 private:
  Context context_ = Context::alone({.backend = "cpu"});
  std::unique_ptr<Preconditioner<T>> lu_;
  std::optional<SparsityPattern> pattern_;
  std::optional<Matrix<T>> A_;
  std::optional<Factorization<T>> factors_;
};

}  // namespace

int main(int argc, char** argv) { return race::contestant_main<Linden>(argc, argv); }
