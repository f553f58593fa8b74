#pragma once

#include <vector>

#include "io/packing.hpp"
#include "io/source.hpp"

namespace linden::io {

/// The files in a tar or zip archive. The first rank unpacks them into one nameless temporary file, so
/// the names in the archive never reach the file system.
class Archive {
 public:
  struct Member {
    std::string path;
    std::int64_t start, size;
  };

  /// Collective.
  Archive(Source& source, Packing packing);

  const std::string& name() const { return name_; }
  const std::vector<Member>& members() const { return members_; }
  /// The member at `path`, or null.
  const Member* find(std::string_view path) const;
  /// Errors name the member as in "a.tar.gz: a/a.mtx".
  Source open(const Member& member) const;

 private:
  void unpack(Source& source, Packing packing);

  Communicator comm_;
  std::string name_;
  std::shared_ptr<File> file_;
  std::vector<Member> members_;
};

}  // namespace linden::io
