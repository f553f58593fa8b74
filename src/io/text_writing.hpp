#pragma once

// What the writers of text share.

#include <fmt/compile.h>

#include <array>

#include "io/format.hpp"

namespace linden::io {

using LineBuffer = std::array<char, 128>;

/// The shortest digits that read back exactly. Returns their end.
template <class T>
char* put_value(char* to, T value, char separator) {
  if constexpr (is_complex<T>) {
    return fmt::format_to(to, FMT_COMPILE("{}{}{}"), value.real(), separator, value.imag());
  } else {
    return fmt::format_to(to, FMT_COMPILE("{}"), value);
  }
}

/// A line for each entry: its row and column, from 1, and its value. Collective.
template <class T>
void write_triplets(Output& output, const Rows<T>& matrix, char separator) {
  const GlobalRows<T>& rows = matrix.entries;
  output.write_items(rows.offsets.back(), [&](Offset begin, Offset end, std::string& bytes) {
    LineBuffer line{};
    auto next_row = std::upper_bound(rows.offsets.begin(), rows.offsets.end(), begin);
    for (Offset k = begin; k < end; ++k) {
      while (*next_row <= k) ++next_row;
      const GlobalIndex row = matrix.layout.first() + (next_row - rows.offsets.begin());
      char* value = fmt::format_to(line.data(), FMT_COMPILE("{}{}{}{}"), row, separator, rows.columns[k] + 1,
                                   separator);
      bytes.append(line.data(), put_value(value, rows.values[k], separator)) += '\n';
    }
  });
}

}  // namespace linden::io
