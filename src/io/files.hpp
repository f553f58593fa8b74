#pragma once

// Reading for callers that learn the scalar from the file. linden/io.hpp is built on this.

#include <optional>

#include "io/entries.hpp"
#include "sparse/redistribution.hpp"

namespace linden::io {

struct MatrixFile {
  AnyMatrix matrix;
  std::string origin;  ///< Where the size is written, such as "a.mtx:2".
  std::string format, field;
  std::optional<Entries> right_hand_side;
  std::vector<std::string> warnings;
  /// From the user's numbering to the matrix's; empty if they are the same.
  std::optional<Redistribution> renumbering;

  /// The layout of a vector in the user's numbering, given that of the same one in the matrix's.
  const Layout& user_layout(const Layout& layout) const { return renumbering ? renumbering->from() : layout; }
  /// Both are collective.
  template <class T>
  Vector<T> from_user(Vector<T> x) const;
  template <class T>
  Vector<T> to_user(Vector<T> x) const;
};

/// Collective, as are the others.
MatrixFile read_matrix_file(const Context& context, const std::string& path);

/// For `to_vector`.
Entries read_vector_file(const Communicator& comm, const std::string& path);

/// Throws now what a later write would: an unknown extension, or a folder that cannot be written.
void check_writable(const Communicator& comm, const std::string& path);

}  // namespace linden::io
