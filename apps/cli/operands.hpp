#pragma once

// The matrices, vectors and output files that commands name.

#include "cli/command.hpp"
#include "io/files.hpp"
#include "linden/error.hpp"
#include "linden/system.hpp"
#include "sparse/stencil.hpp"

namespace linden::cli {

void add_matrix_argument(Flags& flags, std::string& matrix);
void add_precision_flag(Flags& flags, std::string& precision);

bool names_a_stencil(std::string_view name);
Stencil parse_stencil(std::string_view name);
/// Collective.
bool names_a_mesh(const Invocation& invocation, const std::string& path);

/// Reads a file, or makes "stencil:POINTS:SIDE", and prints any warnings. With `may_renumber`, a
/// stencil is made on blocks of its grid; see MatrixFile::renumbering. Collective.
io::MatrixFile load_matrix(const Invocation& invocation, const std::string& name, bool may_renumber = false);

/// Nothing if no file is named. Collective.
std::optional<io::Entries> load_vector(const Invocation& invocation, const std::string& path);

/// Refuses an output that is one of `inputs`. Collective.
void refuse_to_replace(const Invocation& invocation, const std::string& path,
                       std::initializer_list<std::string> inputs);
/// Refuses an output that cannot be written, or that is one of `inputs`. Empty names are skipped. Collective.
void check_output(const Invocation& invocation, const std::string& path,
                  std::initializer_list<std::string> inputs);

template <class T>
void require_square(const io::MatrixFile& file, const Matrix<T>& A);

/// A·1, the right-hand side where none is given. Collective.
template <class T>
Vector<T> row_sums(const Matrix<T>& A, std::string_view name);

/// A with what `--coordinates` and `--gradient` name; either may be empty. Collective.
template <class T>
LinearSystem<T> load_system(const Invocation& invocation, const Matrix<T>& A, const std::string& coordinates,
                            const std::string& gradient);

/// Such as "a.mtx: 100 rows, 460 nonzeros, real".
template <class T>
std::string describe_matrix(std::string_view name, const Matrix<T>& A);

/// Gives the page of `--report`, if there is one, a picture of the matrix. Collective.
template <class T>
void exhibit(const Invocation& invocation, const Matrix<T>& A, const io::MatrixFile& file);

/// Calls `body(A)` with the matrix in the scalar that the work needs: complex if it or any of
/// `vectors` is, else of the precision asked for. The file's own copy is freed first.
template <class Body>
Exit with_scalar(io::MatrixFile& file, std::initializer_list<const std::optional<io::Entries>*> vectors,
                 std::string_view precision, const Body& body) {
  bool complex = file.matrix.index() == 1;
  for (const auto* vector : vectors) complex = complex || (*vector && (*vector)->is_complex());
  const auto run = [&]<class T>(T /*zero*/) {
    const Matrix<T> A = io::to_scalar<T>(io::AnyMatrix(std::move(file.matrix)), file.origin);
    return body(A);
  };
  if (precision != "single") return complex ? run(io::Complex{}) : run(double{});
  if (complex) throw InputError("--precision single is for real numbers, and this input is complex");
  return run(float{});
}

}  // namespace linden::cli
