#pragma once

// Lines of text as the cells of a table, however a program or a spreadsheet set them apart.

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "io/text_reader.hpp"

namespace linden::io {

struct Dialect {
  enum class Mark { point, comma, either };

  char separator = ' ';  ///< A space stands for any run of blanks.
  Mark decimal = Mark::point;

  std::optional<double> number(std::string_view cell) const;
  /// Also 1+2i, as MATLAB writes it, and (1+2j), as NumPy does.
  std::optional<std::complex<double>> complex_number(std::string_view cell) const;
};

/// Goes through a line's cells, as far as a comment. They come without their quotes and outer blanks.
class Cells {
 public:
  Cells(std::string_view line, char separator);
  std::optional<std::string_view> next();

 private:
  std::string_view rest_;
  char separator_;
  bool ended_ = false;
};

/// The line's cells, without the empty ones at the end.
std::vector<std::string_view> split_cells(std::string_view line, char separator);

/// The first lines of a file that are not blank: enough to get past its heading.
class Sample {
 public:
  /// Collective.
  explicit Sample(Source& source);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  std::span<const TextReader::Line> lines() const { return lines_; }
  bool is_whole_file() const { return whole_; }
  std::size_t longest_line() const;
  /// The dialect in which the lines hold the most numbers.
  Dialect dialect() const;

 private:
  std::string text_;
  std::vector<TextReader::Line> lines_;
  bool whole_ = false;
};

}  // namespace linden::io
