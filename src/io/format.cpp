#include "io/format.hpp"

#include <array>
#include <filesystem>

#include "core/fail.hpp"
#include "io/packing.hpp"
#include "io/scanner.hpp"

namespace linden::io {
namespace {

/// Formats with a signature come first; any other text is a table.
constexpr std::array all_formats{
    &formats::petsc,         &formats::ginkgo,         &formats::npy,  &formats::zip, &formats::tar,
    &formats::matrix_market, &formats::harwell_boeing, &formats::table};

/// Signatures of unsupported files, each with advice for the user.
constexpr std::pair<std::string_view, std::string_view> other_files[]{
    {"MATLAB ", "a MATLAB file; save the matrix with mmwrite, or its triplets with writematrix"},
    {"\x89HDF", "an HDF5 file; save the matrix as Matrix Market or .npz"},
    {"\xd0\xcf\x11\xe0", "a spreadsheet or a document; save it as CSV"},
    {"$MeshFormat", "a Gmsh mesh, not a matrix or a vector"},
    {"version https://git-lfs", "only Git LFS's pointer to the file; run git lfs pull"},
    {"<!DOCTYPE", "a web page; download the file again"},
    {"<html", "a web page; download the file again"},
};

std::string listed(std::string_view FileFormat::* member) {
  std::string list;
  for (const FileFormat* format : all_formats) {
    if (!(format->*member).empty()) list += fmt::format("{}{}", list.empty() ? "" : ", ", format->*member);
  }
  return list;
}

const FileFormat& format_to_read(Source& source) {
  const std::string head = source.read(0, std::size_t{1} << 14);
  for (const auto& [signature, kind] : other_files) {
    const bool titled = signature == "MATLAB " && head.find("MAT-file") == head.npos;
    if (head.starts_with(signature) && !titled) fail("{}: this is {}", source.name(), kind);
  }
  for (const FileFormat* format : all_formats) {
    if (format->recognises(head)) return *format;
  }
  fail("{}: the file starts with {}, which is none of the known formats ({})", source.name(),
       io::quoted(head.substr(0, 12)), listed(&FileFormat::name));
}

}  // namespace

Content read_content(Source& source, Request& request, bool is_member) {
  const FileFormat& format = format_to_read(source);
  if (is_member && (&format == &formats::tar || &format == &formats::zip))
    fail("{}: this is an archive inside an archive; unpack the outer one", source.name());
  Content content = format.read(source, request);
  if (content.format.empty()) content.format = format.name;
  return content;
}

const FileFormat& format_to_write(const std::string& path) {
  const std::string extension =
      lower_case(std::filesystem::path(without_compression(path)).extension().string());
  if (extension.empty()) return formats::matrix_market;
  for (const FileFormat* format : all_formats) {
    if (format->extension == extension) return *format;
  }
  fail("{}: the extension picks the format, and \"{}\" is unknown (known: {})", path, extension,
       listed(&FileFormat::extension));
}

}  // namespace linden::io
