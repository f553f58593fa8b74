// CHOLMOD as a contestant, for definite matrices; see direct.hpp. It picks AMD or METIS itself, unless the
// setting is `minimum_degree`.

#include <suitesparse/cholmod.h>

#include "direct.hpp"

namespace {

template <class T>
class Cholmod {
 public:
  explicit Cholmod(const race::Settings& settings) {
    cholmod_start(&common_);
    if (!settings.contains("minimum_degree")) return;
    common_.nmethods = 1;
    common_.method[0].ordering = CHOLMOD_AMD;
  }

  /// The upper triangle by rows is the lower one by columns.
  void take(const race::Matrix<T>& A) {
    A_ = A.stored_part();
    lower_.nrow = lower_.ncol = A_.rows();
    lower_.nzmax = A_.values.size();
    lower_.p = A_.offsets.data();
    lower_.i = A_.columns.data();
    lower_.x = A_.values.data();
    lower_.stype = -1;
    lower_.xtype = scalar;
    lower_.sorted = lower_.packed = 1;
  }

  void analyse() {
    factors_ = cholmod_analyze(&lower_, &common_);
    require_success();
  }
  void factor() {
    cholmod_factorize(&lower_, factors_, &common_);
    require_success();
  }
  void refactor() { factor(); }
  void solve(std::vector<T>& b, std::vector<T>& x, int columns) {
    const auto view = [&](std::vector<T>& values) {
      return cholmod_dense{lower_.nrow, std::size_t(columns), values.size(),
                           lower_.nrow, values.data(),        nullptr,
                           scalar,      CHOLMOD_DOUBLE};
    };
    cholmod_dense in = view(b), out = view(x), *answer = &out, *y = nullptr, *e = nullptr;
    cholmod_solve2(CHOLMOD_A, factors_, &in, nullptr, &answer, nullptr, &y, &e, &common_);
    require_success();
    cholmod_free_dense(&y, &common_);
    cholmod_free_dense(&e, &common_);
  }

  double entries() const { return common_.lnz; }
  std::string version() const {
    return "CHOLMOD " + std::to_string(CHOLMOD_MAIN_VERSION) + "." + std::to_string(CHOLMOD_SUB_VERSION);
  }

 private:
  static constexpr int scalar = std::is_same_v<T, double> ? CHOLMOD_REAL : CHOLMOD_COMPLEX;

  void require_success() const {
    if (common_.status != CHOLMOD_OK)
      throw std::runtime_error("CHOLMOD returned status " + std::to_string(common_.status));
  }

  race::Matrix<T> A_;
  cholmod_common common_{};
  cholmod_sparse lower_{};
  cholmod_factor* factors_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) { return race::contestant_main<Cholmod>(argc, argv); }
