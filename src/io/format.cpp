#include "io/format.hpp"

#include <array>
#include <filesystem>

#include "core/fail.hpp"
#include "io/scanner.hpp"

namespace linden::io {

namespace formats {
extern const FileFormat matrix_market, petsc;
}  // namespace formats

namespace {

constexpr std::array all_formats{&formats::matrix_market, &formats::petsc};

std::string listed(std::string_view FileFormat::* member) {
  std::string list;
  for (const FileFormat* format : all_formats) {
    if (!(format->*member).empty()) list += fmt::format("{}{}", list.empty() ? "" : ", ", format->*member);
  }
  return list;
}

}  // namespace

const FileFormat& format_to_read(Source& source) {
  const std::string head = source.read(0, std::size_t{1} << 14);
  for (const FileFormat* format : all_formats) {
    if (format->recognises(head)) return *format;
  }
  Scanner scanner(without_mark(head));
  if (!scanner.next_line()) fail("{}: the file is empty", source.name());
  fail(
      "{}:{}: the file starts with {}, which is none of the known formats ({}); a Matrix Market file starts "
      "with a line such as \"%%MatrixMarket matrix coordinate real general\"",
      source.name(), scanner.lines_passed() + 1, io::quoted(scanner.word("")), listed(&FileFormat::name));
}

const FileFormat& format_to_write(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension.empty()) return formats::matrix_market;
  for (const FileFormat* format : all_formats) {
    if (format->extension == extension) return *format;
  }
  fail("{}: the extension picks the format, and \"{}\" is unknown (known: {})", path, extension,
       listed(&FileFormat::extension));
}

}  // namespace linden::io
