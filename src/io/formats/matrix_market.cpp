// Matrix Market: Boisvert, Pozo and Remington, NISTIR 5935 (1996).

#include <fmt/compile.h>

#include <array>

#include "core/fail.hpp"
#include "core/options.hpp"
#include "io/format.hpp"
#include "io/text_reader.hpp"

namespace linden::io {
namespace {

constexpr char comment = '%';

struct Header {
  bool dense = false;
  std::string field;
  Symmetry symmetry = Symmetry::general;
  GlobalIndex rows = 0, columns = 0;
  double stored = 0;  ///< Real, because an array's claim may overflow an integer.
  std::int64_t size_line = 0;
};

/// Moves past "%%MatrixMarket", in any letter case and with any number of percent signs.
bool skip_signature(Scanner& line) {
  while (line.has_word()) {
    const std::string word = line.keyword("");
    const std::size_t letters = word.find_first_not_of(comment);
    if (letters != word.npos) return word.substr(letters) == "matrixmarket";
  }
  return false;
}

bool recognises(std::string_view head) {
  Scanner scanner(without_mark(head));
  return scanner.next_line() && skip_signature(scanner);
}

std::size_t choose(Scanner& line, std::string_view what, std::initializer_list<std::string_view> known) {
  const std::string word = line.keyword(what);
  const auto* found = std::find(known.begin(), known.end(), word);
  if (found == known.end()) fail<LineError>("{} cannot be {}{}", what, quoted(word), suggestion(word, known));
  return found - known.begin();
}

void read_banner(Scanner& line, Header& header) {
  skip_signature(line);
  choose(line, "the banner's object", {"matrix"});
  header.dense = choose(line, "the banner's format", {"coordinate", "array"}) == 1;
  constexpr std::array fields{"real", "complex", "integer", "pattern", "real", "integer"};
  header.field = fields.at(choose(line, "the banner's field",
                                  {"real", "complex", "integer", "pattern", "double", "unsigned-integer"}));
  header.symmetry = static_cast<Symmetry>(
      choose(line, "the banner's symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.dense && header.field == "pattern") fail<LineError>("an array cannot be a pattern");
}

void read_size(Scanner& line, Header& header) {
  header.rows = line.integer("the number of rows");
  header.columns = line.integer("the number of columns");
  if (header.symmetry != Symmetry::general && header.rows != header.columns)
    fail<LineError>("a matrix with a symmetry must be square, not {} by {}", header.rows, header.columns);
  if (header.dense) {
    const auto n = static_cast<double>(header.rows);
    header.stored = header.symmetry == Symmetry::general ? n * static_cast<double>(header.columns)
                    : header.symmetry == Symmetry::skew  ? n * (n - 1) / 2
                                                         : n * (n + 1) / 2;
    return line.finish_line("an array's rows and columns");
  }
  header.stored = static_cast<double>(line.integer("the number of entries"));
  if (header.stored < 0) fail<LineError>("the number of entries is {}", header.stored);
  line.finish_line("rows, columns and entries");
}

template <class T>
T read_value(Scanner& line) {
  if constexpr (is_complex<T>) {
    const double real = line.real("the real part");
    return {real, line.real("the imaginary part")};
  } else {
    return line.real("the value");
  }
}

/// From one-based to zero-based.
GlobalIndex read_index(Scanner& line, std::string_view what, GlobalIndex size) {
  const GlobalIndex index = line.integer(what);
  if (index < 1 || index > size) {
    fail<LineError>("{} is {}, outside 1 to {}{}", what, index, size,
                    index == 0 ? "; Matrix Market counts from 1" : "");
  }
  return index - 1;
}

template <class T>
void check_diagonal(T value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew && value != T(0))
    fail<LineError>("a skew-symmetric matrix has only zeros on its diagonal");
  constexpr double rounding = 1e-12;
  if (symmetry == Symmetry::hermitian && std::abs(std::imag(value)) > rounding * std::abs(std::real(value)))
    fail<LineError>("a Hermitian matrix has only real numbers on its diagonal");
}

template <class T>
Records<Triplet<T>> read_coordinates(TextReader& text, const Header& header) {
  const bool pattern = header.field == "pattern";
  const std::string_view expected =
      pattern         ? "a row and a column, as the banner says \"pattern\""
      : is_complex<T> ? "a row, a column and two parts of a value"
                      : "a row, a column and one value, as the banner does not say \"complex\"";
  return text.read_records<Triplet<T>>(comment, [&](Scanner& line, HostVector<Triplet<T>>& found) {
    const GlobalIndex row = read_index(line, "the row", header.rows);
    const GlobalIndex column = read_index(line, "the column", header.columns);
    const T value = pattern ? T(1) : read_value<T>(line);
    if (row == column && header.symmetry != Symmetry::general) check_diagonal(value, header.symmetry);
    line.finish_line(expected);
    found.push_back({row, column, value});
  });
}

/// The values, with no places yet.
template <class T>
Records<Triplet<T>> read_array(TextReader& text, const Header& header) {
  // A table typed row by row would be read transposed, so only a vector may share lines.
  const bool vector = header.rows == 1 || header.columns == 1;
  return text.read_records<Triplet<T>>(comment, [&](Scanner& line, HostVector<Triplet<T>>& found) {
    do {
      found.push_back({0, 0, read_value<T>(line)});
    } while (vector && line.has_word());
    line.finish_line("one value on each line, column after column");
  });
}

/// An array lists its columns in turn; with a symmetry, each from the diagonal down.
template <class T>
void place_values(Records<Triplet<T>>& records, const Header& header) {
  const auto top = [&](GlobalIndex column) {
    return header.symmetry == Symmetry::general ? 0 : column + (header.symmetry == Symmetry::skew);
  };
  for_each_part(static_cast<int>(records.batches.size()), [&](int batch) {
    if (records.batches[batch].empty()) return;
    GlobalIndex column = 0, row = top(0) + records.firsts[batch];
    for (Triplet<T>& entry : records.batches[batch]) {
      while (row >= header.rows) row += top(++column) - header.rows;
      entry.row = row++;
      entry.column = column;
    }
  });
}

template <class T>
Triplets<T> read_body(TextReader& text, const Header& header) {
  const std::string size_place = text.place();
  Records<Triplet<T>> records =
      header.dense ? read_array<T>(text, header) : read_coordinates<T>(text, header);
  if (records.total < header.stored) {
    fail("{}: the file ends after {} of the {:.0f} entries that line {} promises; is it cut off?",
         text.place(), records.total, header.stored, header.size_line);
  }
  if (records.total > header.stored)
    fail("{}: this line promises {:.0f} entries, but the file has {}", size_place, header.stored,
         records.total);
  if (header.dense) place_values(records, header);
  return std::move(records.batches);
}

Content read(Source& source, const Context* /*context*/) {
  TextReader text(source);
  Header header;
  text.read_line('\n', [&](Scanner& line) { read_banner(line, header); });
  if (!text.read_line(comment, [&](Scanner& line) { read_size(line, header); }))
    fail("{}: the file ends before its size line; is it cut off?", text.place());
  header.size_line = text.line();
  const std::string origin = text.place();
  require_sensible_size(source.comm(), origin, header.rows, header.columns);
  Entries entries{origin, header.rows, header.columns, header.symmetry, header.dense};
  if (header.field == "complex") {
    entries.triplets = read_body<Complex>(text, header);
  } else {
    entries.triplets = read_body<double>(text, header);
  }
  return {.origin = origin, .main = std::move(entries), .field = header.field};
}

/// The shortest digits that read back exactly, and the line's end.
template <class T>
char* put_value(char* to, T value) {
  if constexpr (is_complex<T>) {
    return fmt::format_to(to, FMT_COMPILE("{} {}\n"), value.real(), value.imag());
  } else {
    return fmt::format_to(to, FMT_COMPILE("{}\n"), value);
  }
}

using LineBuffer = std::array<char, 128>;

template <class T>
constexpr std::string_view field_of = is_complex<T> ? "complex" : "real";

template <class T>
void write(Output& output, const Rows<T>& matrix) {
  const GlobalRows<T>& rows = matrix.entries;
  output.write(fmt::format("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", field_of<T>,
                           matrix.layout.global(), matrix.columns, matrix.nonzeros));
  output.write_items(rows.offsets.back(), [&](Offset begin, Offset end, std::string& bytes) {
    LineBuffer line{};
    auto next_row = std::upper_bound(rows.offsets.begin(), rows.offsets.end(), begin);
    for (Offset k = begin; k < end; ++k) {
      while (*next_row <= k) ++next_row;
      const GlobalIndex row = matrix.layout.first() + (next_row - rows.offsets.begin());
      char* value = fmt::format_to(line.data(), FMT_COMPILE("{} {} "), row, rows.columns[k] + 1);
      bytes.append(line.data(), put_value(value, rows.values[k]));
    }
  });
}

template <class T>
void write(Output& output, const Columns<T>& vector) {
  output.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", field_of<T>,
                           vector.layout.global(), vector.count));
  for (Offset column = 0; column < vector.count; ++column) {
    const T* values = vector.values.data() + column * vector.layout.owned();
    output.write_items(vector.layout.owned(), [&](Offset begin, Offset end, std::string& bytes) {
      LineBuffer line{};
      for (Offset k = begin; k < end; ++k) bytes.append(line.data(), put_value(line.data(), values[k]));
    });
  }
}

constexpr auto write_any = [](Output& output, const auto& any) {
  std::visit([&](const auto& held) { write(output, held); }, any);
};

}  // namespace

namespace formats {
extern const FileFormat matrix_market{"Matrix Market", recognises, read, ".mtx", write_any, write_any};
}  // namespace formats

}  // namespace linden::io
