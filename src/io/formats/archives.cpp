// Tar and zip archives: the SuiteSparse collection's, NumPy's .npz, or a user's own.

#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/formats/npy.hpp"
#include "io/formats/scipy.hpp"

namespace linden::io {
namespace {

struct Candidate {
  const Archive::Member* member;
  std::string folder, stem, extension;  ///< In lower case.
};

std::vector<Candidate> candidates_in(const Archive& archive) {
  std::vector<Candidate> candidates;
  for (const Archive::Member& member : archive.members()) {
    const std::filesystem::path path = lower_case(without_compression(member.path));
    Candidate candidate{&member, path.parent_path().filename(), path.stem(), path.extension()};
    if (candidate.stem != "readme" && !candidate.stem.starts_with("licen"))
      candidates.push_back(std::move(candidate));
  }
  return candidates;
}

/// Whether a file is named as the right-hand side of the matrix with this stem.
bool is_right_hand_side(std::string_view stem, std::string_view matrix) {
  if (stem.starts_with(matrix) && stem.substr(matrix.size()).starts_with('_'))
    stem.remove_prefix(matrix.size() + 1);
  return stem == "b" || stem == "rhs" || stem == "rhs1";
}

/// The first of several rules that picks out one file wins.
const Candidate& find_matrix(const Archive& archive, const std::vector<Candidate>& all) {
  const auto leads = [&](const Candidate& candidate) {
    return std::ranges::all_of(all, [&](const Candidate& other) {
      return &other == &candidate || other.stem.starts_with(candidate.stem + '_') || other.stem == "x" ||
             is_right_hand_side(other.stem, candidate.stem);
    });
  };
  const std::function<bool(const Candidate&)> rules[]{
      [](const Candidate& c) { return c.stem == c.folder && c.extension != ".txt"; },
      [](const Candidate& c) { return c.stem == "a" || c.stem == "matrix"; },
      leads,
  };
  for (const auto& rule : rules) {
    if (std::ranges::count_if(all, rule) == 1) return *std::ranges::find_if(all, rule);
  }
  if (all.empty()) fail("{}: the archive holds no matrix", archive.name());
  std::string names;
  for (std::size_t k = 0; k < std::min<std::size_t>(all.size(), 6); ++k)
    names += (k > 0 ? ", " : "") + all[k].member->path;
  fail("{}: it is not clear which file is the matrix ({}{}); unpack the archive, or call that one A",
       archive.name(), names, all.size() > 6 ? ", ..." : "");
}

Content read_member(const Archive& archive, const Candidate& candidate, Request& request) {
  Source source = archive.open(*candidate.member);
  return read_content(source, request, /*is_member=*/true);
}

template <Packing packing>
Content read(Source& source, Request& request) {
  const Archive archive(source, packing);
  if (archive.find("[Content_Types].xml") || archive.find("mimetype"))
    fail("{}: this is a spreadsheet or a document; save it as CSV", source.name());
  if (holds_scipy_matrix(archive)) return read_scipy_matrix(archive, source.comm());

  const std::vector<Candidate> all = candidates_in(archive);
  const Candidate& matrix = find_matrix(archive, all);
  const auto b = std::ranges::find_if(all, [&](const Candidate& other) {
    return &other != &matrix && is_right_hand_side(other.stem, matrix.stem);
  });
  if (request.wants_vector()) return read_member(archive, b == all.end() ? matrix : *b, request);
  Content content = read_member(archive, matrix, request);
  content.format += packing == Packing::tar ? " in a tar archive" : " in a zip archive";
  if (b != all.end()) {
    Request for_b;
    for_b.warnings_are_shown = request.warnings_are_shown;
    content.right_hand_side = vector_in(read_member(archive, *b, for_b));
    for (std::string& warning : for_b.warnings) request.warn(std::move(warning));
  }
  return content;
}

bool is_tar(std::string_view head) {
  constexpr std::size_t magic_at = 257;
  return head.size() > magic_at && head.substr(magic_at).starts_with("ustar") && head[magic_at - 1] == '\0';
}

}  // namespace

const FileFormat formats::tar{"tar", is_tar, read<Packing::tar>};

const FileFormat formats::zip{
    "zip or .npz",
    [](std::string_view head) { return head.starts_with("PK\3\4"); },
    read<Packing::zip>,
    ".npz",
    write_scipy_matrix,
    [](Output& output, const RealOrComplex<Columns>& vector) { write_npy(output, vector, "x.npy"); }};

}  // namespace linden::io
