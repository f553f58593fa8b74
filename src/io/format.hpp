#pragma once

// File formats. To add one: write its file in formats/, ending in a `FileFormat`, and add that to
// the list in format.cpp.

#include <optional>

#include "io/entries.hpp"
#include "io/output.hpp"
#include "io/source.hpp"

namespace linden::io {

/// What a file holds.
struct Content {
  std::string origin;  ///< Where the size is written.
  /// A reader of compressed rows makes the matrix itself, if it is given a context.
  std::variant<Entries, AnyMatrix> main;
  std::optional<Entries> right_hand_side;
  std::string field;  ///< As the file calls it: real, complex, integer or pattern.
};

/// This rank's rows of a vector, column after column.
template <class T>
struct Columns {
  Layout layout;
  int count;
  std::vector<T> values;
};

/// This rank's rows of a matrix.
template <class T>
struct Rows {
  Layout layout;
  GlobalIndex columns;
  Offset nonzeros;  ///< Over all ranks.
  GlobalRows<T> entries;
};

struct FileFormat {
  std::string_view name;
  /// Whether a file that starts with `head` is of this format.
  bool (*recognises)(std::string_view head);
  /// With no context, a vector is wanted. Collective.
  Content (*read)(Source& source, const Context* context);

  /// For writing; empty, with no functions, if the format is only read.
  std::string_view extension;
  void (*write_matrix)(Output& output, const RealOrComplex<Rows>& matrix);
  void (*write_vector)(Output& output, const RealOrComplex<Columns>& vector);
};

/// By the first bytes. Collective.
const FileFormat& format_to_read(Source& source);
/// By the extension; a name with none gets Matrix Market.
const FileFormat& format_to_write(const std::string& path);

}  // namespace linden::io
