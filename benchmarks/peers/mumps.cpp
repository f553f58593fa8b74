// MUMPS, on threads and without MPI, as a contestant; see direct.hpp. The setting `minimum_degree` takes the
// place of METIS.

#include <dmumps_c.h>
#include <zmumps_c.h>

#include "direct.hpp"

namespace {

using race::Structure;

template <class T>
class Mumps {
 public:
  explicit Mumps(race::Settings settings) : settings_(std::move(settings)) {}

  void take(const race::Matrix<T>& A) {
    A_ = A.stored_part();
    rows_.clear();
    for (int i = 0; i < A_.rows(); ++i) rows_.resize(A_.offsets[i + 1], i + 1);
    for (int& column : A_.columns) ++column;
    if (id_.job == 0) start();
    id_.n = A_.rows();
    id_.nnz = std::ssize(rows_);
    id_.irn = rows_.data();
    id_.jcn = A_.columns.data();
    id_.a = reinterpret_cast<decltype(id_.a)>(A_.values.data());
  }

  void analyse() { require(call(1)); }
  void factor() {
    constexpr int short_of_integers = -8, short_of_reals = -9;
    int error = call(2);
    for (; error == short_of_integers || error == short_of_reals; error = call(2)) icntl(14) *= 2;
    require(error);
  }
  void refactor() { factor(); }
  void solve(std::vector<T>& b, std::vector<T>& x, int columns) {
    x = b;
    id_.rhs = reinterpret_cast<decltype(id_.rhs)>(x.data());
    id_.nrhs = columns;
    id_.lrhs = id_.n;
    require(call(3));
  }

  /// INFOG(29), which counts in millions if it is negative.
  double entries() const { return id_.infog[28] < 0 ? -1e6 * id_.infog[28] : id_.infog[28]; }
  std::string version() const { return "MUMPS " MUMPS_VERSION; }

 private:
  static constexpr bool is_real = std::is_same_v<T, double>;

  MUMPS_INT& icntl(int number) { return id_.icntl[number - 1]; }

  void start() {
    constexpr int world = -987654, metis = 5, minimum_degree_with_dense_rows = 6;
    id_.comm_fortran = world;
    id_.par = 1;
    id_.sym = A_.structure == Structure::definite ? 1 : A_.structure == Structure::symmetric ? 2 : 0;
    require(call(-1));
    icntl(1) = icntl(2) = icntl(3) = icntl(4) = 0;  // No printing.
    icntl(7) = settings_.contains("minimum_degree") ? minimum_degree_with_dense_rows : metis;
    icntl(48) = 1;  // Threads take subtrees.
  }

  int call(int job) {
    id_.job = job;
    if constexpr (is_real) {
      dmumps_c(&id_);
    } else {
      zmumps_c(&id_);
    }
    return id_.infog[0];
  }

  static void require(int status) {
    if (status < 0) throw std::runtime_error("MUMPS returned error " + std::to_string(status));
  }

  race::Settings settings_;
  race::Matrix<T> A_;
  std::vector<int> rows_;
  std::conditional_t<is_real, DMUMPS_STRUC_C, ZMUMPS_STRUC_C> id_{};
};

}  // namespace

int main(int argc, char** argv) { return race::contestant_main<Mumps>(argc, argv); }
