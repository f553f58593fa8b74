#pragma once

// What the contestants of the direct solvers' race share: PROGRAM SYSTEM COLUMNS [SETTING...].
// The phases are timed and the answers checked here, so both are the same for every solver.

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <random>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace race {

/// Numbered as in direct_systems.py. A complex matrix that is `symmetric` equals its transpose.
enum class Structure { definite, symmetric, general };

using Settings = std::set<std::string>;

template <class T>
struct Matrix {
  int rows() const { return static_cast<int>(offsets.size()) - 1; }

  /// All of a general matrix, and the upper triangle of another.
  Matrix stored_part() const {
    if (structure == Structure::general) return *this;
    Matrix upper{structure, {0}, {}, {}};
    for (int i = 0; i < rows(); ++i) {
      for (int k = offsets[i]; k < offsets[i + 1]; ++k) {
        if (columns[k] < i) continue;
        upper.columns.push_back(columns[k]);
        upper.values.push_back(values[k]);
      }
      upper.offsets.push_back(static_cast<int>(upper.columns.size()));
    }
    return upper;
  }

  Structure structure;
  std::vector<int> offsets, columns;
  std::vector<T> values;
};

template <class T>
std::vector<T> read(std::istream& file, std::size_t count) {
  std::vector<T> numbers(count);
  if (!file.read(reinterpret_cast<char*>(numbers.data()), static_cast<std::streamsize>(count * sizeof(T))))
    throw std::runtime_error("cannot read the system");
  return numbers;
}

struct Header {
  int rows, nonzeros, complex;
  Structure structure;
};

template <class T>
Matrix<T> read_matrix(std::istream& file, const Header& header) {
  return {header.structure, read<int>(file, header.rows + 1), read<int>(file, header.nonzeros),
          read<T>(file, header.nonzeros)};
}

template <class T>
std::vector<T> random_values(std::size_t count, double least, double most) {
  std::minstd_rand engine(1);
  std::uniform_real_distribution<double> uniform(least, most);
  std::vector<T> values(count);
  for (T& value : values) value = uniform(engine);
  return values;
}

/// D A D for a random diagonal D: every value changes, and the structure stays.
template <class T>
void change_values(Matrix<T>& A) {
  const std::vector<double> d = random_values<double>(A.rows(), 0.8, 1.25);
  for (int i = 0; i < A.rows(); ++i) {
    for (int k = A.offsets[i]; k < A.offsets[i + 1]; ++k) A.values[k] *= d[i] * d[A.columns[k]];
  }
}

/// The largest ‖b - A x‖ / ‖b‖ of any column. One that is not finite counts as huge.
template <class T>
double worst_residual(const Matrix<T>& A, const std::vector<T>& b, const std::vector<T>& x) {
  double worst = 0;
  for (std::size_t first = 0; first < b.size(); first += A.rows()) {
    double left = 0, size = 0;
    for (int i = 0; i < A.rows(); ++i) {
      T r = b[first + i];
      size += std::norm(r);
      for (int k = A.offsets[i]; k < A.offsets[i + 1]; ++k) r -= A.values[k] * x[first + A.columns[k]];
      left += std::norm(r);
    }
    worst = std::max(worst, std::isfinite(left) ? std::sqrt(left / size) : 1e300);
  }
  return worst;
}

/// "VmRSS:" is the resident memory, and "VmHWM:" its peak.
inline double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == key && status >> kibibytes) return 1024 * kibibytes;
  }
  throw std::runtime_error("/proc/self/status has no " + key);
}

/// Forgets the peak so far, and returns the resident bytes.
inline double restart_peak() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  return status_bytes("VmRSS:");
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A small system first, so that loading code and starting threads count against no solver.
template <class Solver, class T>
void warm_up(Structure structure, const Settings& settings) {
  constexpr int n = 200;
  Matrix<T> A{structure, {0}, {}, {}};
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      A.columns.push_back(j);
      A.values.push_back(i == j ? n : 0.5);
    }
    A.offsets.push_back(n * (i + 1));
  }
  std::vector<T> b(n, 1), x(n);
  Solver solver(settings);
  solver.take(A);
  solver.analyse();
  solver.factor();
  solver.solve(b, x, 1);
}

/// A solver's `take` converts a matrix to its own form, and is not timed. With no `columns`, the run ends
/// after the first solve.
template <class Solver, class T>
void run_phases(Matrix<T> A, int columns, const Settings& settings) {
  warm_up<Solver, T>(A.structure, settings);
  std::vector<T> b = random_values<T>(A.rows(), -1, 1), x(b.size());
  Solver solver(settings);
  solver.take(A);
  const double before = restart_peak();
  const double analysis = seconds_of([&] { solver.analyse(); });
  const double factorization = seconds_of([&] { solver.factor(); });
  const double solve = seconds_of([&] { solver.solve(b, x, 1); });
  const double peak = status_bytes("VmHWM:"), entries = solver.entries();
  double residual = worst_residual(A, b, x), refactorization = 0, many = 0;
  if (columns > 0) {
    change_values(A);
    solver.take(A);
    refactorization = seconds_of([&] { solver.refactor(); });
    b = random_values<T>(b.size() * columns, -1, 1);
    x.assign(b.size(), 0);
    many = seconds_of([&] { solver.solve(b, x, columns); });
    residual = std::max(residual, worst_residual(A, b, x));
  }
  std::printf(R"({"analysis": %g, "factorization": %g, "solve": %g, "total": %g, "refactorization": %g, )"
              R"("many": %g, "entries": %.0f, "bytes": %.0f, "process_bytes": %.0f, "residual": %g, )"
              R"("version": "%s"})"
              "\n",
              analysis, factorization, solve, analysis + factorization + solve, refactorization, many,
              entries, peak - before, peak, residual, solver.version().c_str());
}

template <template <class> class Solver>
int contestant_main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("the arguments are SYSTEM COLUMNS [SETTING...]");
  std::ifstream file(argv[1], std::ios::binary);
  const Header header = read<Header>(file, 1)[0];
  const int columns = std::stoi(argv[2]);
  const Settings settings(argv + 3, argv + argc);
  using Complex = std::complex<double>;
  if (header.complex) {
    run_phases<Solver<Complex>>(read_matrix<Complex>(file, header), columns, settings);
  } else {
    run_phases<Solver<double>>(read_matrix<double>(file, header), columns, settings);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace race
