// MKL PARDISO as a contestant; see direct.hpp. The settings are `minimum_degree` in place of parallel nested
// dissection, and `matching`, which a general matrix always gets.

#include <mkl.h>

#include <array>

#include "direct.hpp"

namespace {

using race::Structure;

template <class T>
class Pardiso {
 public:
  explicit Pardiso(race::Settings settings) : settings_(std::move(settings)) {}

  void take(const race::Matrix<T>& A) { A_ = A.stored_part(); }

  void analyse() {
    if (std::is_same_v<T, double>) {
      type_ = A_.structure == Structure::definite ? 2 : A_.structure == Structure::symmetric ? -2 : 11;
    } else {
      type_ = A_.structure == Structure::general ? 13 : 6;
    }
    pardisoinit(handle_.data(), &type_, iparm_.data());
    iparm(2) = settings_.contains("minimum_degree") ? 0 : 3;
    iparm(8) = 0;  // It refines only after perturbed pivots.
    if (settings_.contains("matching")) iparm(11) = iparm(13) = 1;
    iparm(35) = 1;  // Indices count from zero.
    call(11);
  }
  void factor() { call(22); }
  void refactor() { factor(); }
  void solve(std::vector<T>& b, std::vector<T>& x, int columns) { call(33, b.data(), x.data(), columns); }

  double entries() { return iparm(18); }
  std::string version() const {
    MKLVersion version;
    mkl_get_version(&version);
    return "MKL " + std::to_string(version.MajorVersion) + "." + std::to_string(version.UpdateVersion);
  }

 private:
  MKL_INT& iparm(int number) { return iparm_[number - 1]; }

  void call(MKL_INT phase, T* b = nullptr, T* x = nullptr, MKL_INT columns = 1) {
    const MKL_INT one = 1, silent = 0, rows = A_.rows();
    MKL_INT error = 0;
    pardiso(handle_.data(), &one, &one, &type_, &phase, &rows, A_.values.data(), A_.offsets.data(),
            A_.columns.data(), nullptr, &columns, iparm_.data(), &silent, b, x, &error);
    if (error != 0) throw std::runtime_error("PARDISO returned error " + std::to_string(error));
  }

  race::Settings settings_;
  race::Matrix<T> A_;
  MKL_INT type_ = 0;
  std::array<void*, 64> handle_{};
  std::array<MKL_INT, 64> iparm_{};
};

}  // namespace

int main(int argc, char** argv) { return race::contestant_main<Pardiso>(argc, argv); }
