#pragma once

// Reading for callers that learn the scalar from the file. linden/io.hpp is built on this.

#include <optional>

#include "io/entries.hpp"

namespace linden::io {

struct MatrixFile {
  AnyMatrix matrix;
  std::string origin;  ///< Where the size is written, such as "a.mtx:2".
  std::string format, field;
  std::optional<Entries> right_hand_side;
  std::vector<std::string> warnings;
};

/// Collective, as are the others.
MatrixFile read_matrix_file(const Context& context, const std::string& path);

/// For `to_vector`.
Entries read_vector_file(const Communicator& comm, const std::string& path);

/// Throws now what a later write would: an unknown extension, or a folder that cannot be written.
void check_writable(const Communicator& comm, const std::string& path);

}  // namespace linden::io
