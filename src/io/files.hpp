#pragma once

// Reading for callers that learn the scalar from the file. linden/io.hpp is built on this.

#include <optional>

#include "io/entries.hpp"
#include "linden/io.hpp"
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

struct Content;

/// Collective, as are the others.
MatrixFile read_matrix_file(const Context& context, const std::string& path, const ReadOptions& options = {});
/// The second half of `read_matrix_file`, for a caller who looks at the content first.
MatrixFile to_matrix_file(Content content, Request& request);

/// For `to_vector`. With no place for `warnings`, a file that could mean two vectors is refused.
Entries read_vector_file(const Communicator& comm, const std::string& path,
                         std::vector<std::string>* warnings = nullptr);

/// Throws now what a later write would: an unknown extension, a folder that cannot be written, or a disk
/// with no room for so many `values`.
void check_writable(const Communicator& comm, const std::string& path, std::int64_t values = 1);

}  // namespace linden::io
