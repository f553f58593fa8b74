#include "comm/where.hpp"
#include "solve/registry.hpp"

namespace linden {
namespace {

struct CgOptions {
  bool flexible = false;
  void describe(OptionReader& v) {
    v("flexible", flexible, "Allow a varying preconditioner, for one more dot product per step");
  }
};

/// Conjugate gradients (Hestenes and Stiefel 1952; flexible form: Notay 2000). A and M must be
/// Hermitian, and both positive or both negative definite. The host waits once a step.
/// On several ranks, r'r travels with the next r'Mr unless the step may be the last.
template <class T>
class Cg final : public Method<T> {
 public:
  Cg(const Layout& layout, const CgOptions& options) : layout_(layout), flexible_(options.flexible) {}

  Outcome iterate(const Operator<T>& A, const Operator<T>& M, Vector<T>& r, Vector<T>& x,
                  Monitor& monitor) override {
    double r_norm = monitor.initial(), curvature = 0, rate = 0;
    bool ahead = false;
    for (int k = 0; !monitor.done(k, r_norm); ++k) {
      if (!ahead) M.apply_dot(r, z, rho);
      if (k == 0) {
        std::swap(z, p);
      } else if (flexible_) {
        dot(q, z, qz);
        xpby(z, -(qz / pAp), p);
      } else {
        xpby(z, rho / rho_old, p);
      }
      A.apply_dot(p, q, pAp);
      rr.start(0, kernels::Advance<T>{rho / pAp, p.data(), q.data(), x.data(), r.data()});
      std::swap(rho, rho_old);
      ahead = comm_of(layout_).size() > 1 && rate * rate * r_norm > monitor.target();
      if (ahead) {
        rho.carry(rr);
        M.apply_dot(r, z, rho);
      } else {
        rr.finish(1);
      }
      if (k == 0) curvature = std::copysign(1.0, pAp.real());
      if (!std::isfinite(pAp.real())) return monitor.breakdown("the matrix or the preconditioner overflowed");
      if (!(curvature * pAp.real() > 0))
        return monitor.breakdown("p'Ap showed that the matrix is not definite");
      if (!(std::abs(rho_old.real()) > 0))
        return monitor.breakdown("r'Mr showed that the preconditioner is not definite");
      rate = std::sqrt(rr.real()) / r_norm;
      r_norm = std::sqrt(rr.real());
    }
    return monitor.outcome();
  }

 private:
  Layout layout_;
  bool flexible_;
  Vector<T> z{layout_}, p{layout_}, q{layout_};
  Totals<T> rho{layout_, 2}, rho_old{layout_, 2}, pAp{layout_}, qz{layout_}, rr{layout_};
};

}  // namespace

namespace kinds {
extern const MethodKind cg =
    MethodKind::of<Cg, CgOptions>("cg", "Conjugate gradients, for Hermitian definite matrices");
}

}  // namespace linden
