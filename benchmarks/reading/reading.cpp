// reading FILE [--threads N]: the time and the whole process's peak memory for reading a real matrix.

#include <sys/resource.h>

#include <iostream>

#include "core/timer.hpp"
#include "linden/io.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/properties.hpp"

int main(int argc, char** argv) try {
  using namespace linden;
  if (argc < 2) throw std::invalid_argument("usage: reading FILE [--threads N]");
  const Context context(argc, argv);
  const Timer timer;
  const Matrix<double> A = read_matrix<double>(context, argv[1]);
  const double seconds = timer.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const Csr<double>& rows = data_of(A).owned;
  const Json report =
      Json::object({{"seconds", seconds},
                    {"peak_bytes", usage.ru_maxrss * 1024},
                    {"matrix_bytes",
                     rows.offsets().size_bytes() + rows.indices().size_bytes() + rows.values().size_bytes()},
                    {"nonzeros", A.nonzeros()},
                    {"frobenius_norm", frobenius_norm(A)}});
  context.out() << report.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
