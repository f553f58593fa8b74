#include "io/files.hpp"

#include <nanobind/stl/string.h>

#include "comm/where.hpp"
#include "python/native.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::python {
namespace {

template <class E>
nb::object copy_to_numpy(std::span<const E> elements) {
  return to_numpy(HostVector<E>(elements.begin(), elements.end()));
}

/// The shape, the three arrays of compressed rows, and the reader's warnings.
nb::tuple read_matrix(const Context& context, const std::string& path, const std::string& symmetry,
                      const std::string& index_base, const std::string& table) {
  const io::MatrixFile file = without_the_gil(
      context, [&] { return io::read_matrix_file(context, path, {symmetry, index_base, table}); });
  nb::list warnings;
  for (const std::string& warning : file.warnings) warnings.append(warning);
  return std::visit(
      [&](const auto& matrix) {
        const auto& A = data_of(matrix).owned;
        return nb::make_tuple(nb::make_tuple(A.rows(), A.columns()), copy_to_numpy(A.offsets()),
                              copy_to_numpy(A.indices()), copy_to_numpy(A.values()), warnings);
      },
      file.matrix);
}

/// The numbers, column after column, and the count of columns.
nb::tuple read_vector(const Context& context, const std::string& path) {
  io::Entries entries =
      without_the_gil(context, [&] { return io::read_vector_file(comm_of(context), path); });
  const auto as = [&]<class T>(T) {
    const Vector<T> x = without_the_gil(context, [&] {
      const Layout layout = Layout::even(context, entries.rows == 1 ? entries.columns : entries.rows);
      return io::to_vector<T>(layout, std::move(entries));
    });
    return nb::make_tuple(to_numpy(x.to_host()), x.columns());
  };
  return entries.is_complex() ? as(io::Complex()) : as(double());
}

}  // namespace

void add_files(nb::module_& module) {
  module.def("read_matrix", read_matrix).def("read_vector", read_vector);
}

}  // namespace linden::python
