#include "io/files.hpp"

#include "io/format.hpp"
#include "linden/io.hpp"
#include "sparse/stencil.hpp"

namespace linden {
namespace io {

MatrixFile read_matrix_file(const Context& context, const std::string& path) {
  Source source(context.comm(), path);
  const FileFormat& format = format_to_read(source);
  Content content = format.read(source, &context);
  std::vector<std::string> warnings;
  Entries* entries = std::get_if<Entries>(&content.main);
  return {.matrix =
              entries ? to_matrix(context, std::move(*entries), warnings) : std::get<AnyMatrix>(content.main),
          .origin = content.origin,
          .format = std::string(format.name),
          .field = content.field,
          .right_hand_side = std::move(content.right_hand_side),
          .warnings = std::move(warnings)};
}

template <class T>
Vector<T> MatrixFile::from_user(Vector<T> x) const {
  if (!renumbering) return x;
  return Vector<T>(renumbering->to(), renumbering->move(x), x.columns());
}

template <class T>
Vector<T> MatrixFile::to_user(Vector<T> x) const {
  if (!renumbering) return x;
  Vector<T> result = Vector<T>::unset(renumbering->from(), x.columns());
  renumbering->move_back<T>(x.to_host(), result);
  return result;
}

Entries read_vector_file(const Communicator& comm, const std::string& path) {
  Source source(comm, path);
  Content content = format_to_read(source).read(source, nullptr);
  return std::move(content.right_hand_side ? *content.right_hand_side : std::get<Entries>(content.main));
}

void check_writable(const Communicator& comm, const std::string& path) {
  format_to_write(path);
  const Output abandoned(comm, path);
}

}  // namespace io

template <class T>
Matrix<T> read_matrix(const Context& context, const std::string& path) {
  return io::to_scalar<T>(io::read_matrix_file(context, path).matrix, path);
}

template <class T>
Vector<T> read_vector(const Layout& layout, const std::string& path) {
  return io::to_vector<T>(layout, io::read_vector_file(layout.comm(), path));
}

template <class T>
void write_matrix(const std::string& path, const Matrix<T>& A) {
  const io::FileFormat& format = io::format_to_write(path);
  io::Output output(A.layout().comm(), path);
  GlobalRows<T> rows = global_rows(A);
  GlobalRows<Wide<T>> wide{std::move(rows.offsets), std::move(rows.columns), {}};
  if constexpr (std::is_same_v<T, Wide<T>>) {
    wide.values = std::move(rows.values);
  } else {
    wide.values.assign(rows.values.begin(), rows.values.end());
  }
  format.write_matrix(output, io::Rows<Wide<T>>{A.layout(), A.columns(), A.nonzeros(), std::move(wide)});
  output.commit();
}

template <class T>
void write_vector(const std::string& path, const Vector<T>& x) {
  const io::FileFormat& format = io::format_to_write(path);
  io::Output output(x.layout().comm(), path);
  const std::vector<T> values = x.to_host();
  format.write_vector(output, io::Columns<Wide<T>>{x.layout(), x.columns(), {values.begin(), values.end()}});
  output.commit();
}

template <class T>
Matrix<T> stencil(const Context& context, int points, GlobalIndex side) {
  return make_stencil<T>(context, {points, side});
}

#define INSTANTIATE(T)                                                   \
  template Vector<T> io::MatrixFile::from_user(Vector<T>) const;         \
  template Vector<T> io::MatrixFile::to_user(Vector<T>) const;           \
  template Matrix<T> read_matrix<T>(const Context&, const std::string&); \
  template Vector<T> read_vector<T>(const Layout&, const std::string&);  \
  template void write_matrix(const std::string&, const Matrix<T>&);      \
  template void write_vector(const std::string&, const Vector<T>&);      \
  template Matrix<T> stencil<T>(const Context&, int, GlobalIndex);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
