#include "io/archive.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace linden::io {
namespace {

constexpr std::size_t most_members = 10000;

/// Whether this is metadata that macOS and others add beside the user's files.
bool is_hidden(std::string_view path) {
  return path.substr(path.rfind('/') + 1).starts_with('.') || path.starts_with("__MACOSX/");
}

std::string printable(std::string path) {
  std::ranges::replace_if(path, [](unsigned char c) { return c < ' '; }, '?');
  return path;
}

}  // namespace

Archive::Archive(Source& source, Packing packing) : comm_(source.comm()), name_(source.name()) {
  comm_.together([&] {
    if (comm_.rank() == 0) unpack(source, packing);
  });
  members_.resize(comm_.max(members_.size()));
  for (Member& member : members_) {
    comm_.broadcast(member.path);
    member.size = comm_.max(member.size);
  }
}

void Archive::unpack(Source& source, Packing packing) {
  const Packed origin{name_, [&] { return source.packed_bytes(); }};
  std::int64_t offset = 0, unpacked = 0;
  const auto read_on = [&](std::span<char> bytes) {
    const std::size_t count = source.read_here(offset, bytes);
    offset += static_cast<std::int64_t>(count);
    return count;
  };
  Unpacker unpacker(stream_of(read_on), name_, packing);
  file_ = std::make_shared<File>(File::temporary());
  HostVector<char> buffer(std::size_t{1} << 18);
  for (std::size_t seen = 0; const std::optional<std::string> path = unpacker.next_member(); ++seen) {
    if (seen == most_members) fail("{}: the archive holds more than {} files", name_, most_members);
    const std::int64_t start = file_->size();
    const auto member =
        decoded(stream_of([&](std::span<char> bytes) { return unpacker.read(bytes); }), origin);
    while (const std::size_t count = member->read(buffer)) {
      origin.limit(unpacked += static_cast<std::int64_t>(count));
      file_->write({buffer.data(), count});
    }
    if (!is_hidden(*path)) members_.push_back({printable(*path), start, file_->size() - start});
  }
}

const Archive::Member* Archive::find(std::string_view path) const {
  const auto found = std::ranges::find(members_, path, &Member::path);
  return found == members_.end() ? nullptr : &*found;
}

Source Archive::open(const Member& member) const {
  return {comm_, fmt::format("{}: {}", name_, member.path), file_, member.start, member.size};
}

}  // namespace linden::io
