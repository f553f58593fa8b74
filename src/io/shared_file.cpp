#include "io/shared_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace linden::io {

File open_part(const std::string& path, const std::string& name, std::int64_t size, std::int64_t offset) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  File file(descriptor, name);
  // An NFS client may write a whole page back, over what another node has written to it.
  struct statfs system{};
  if (fstatfs(descriptor, &system) != 0 || system.f_type == NFS_SUPER_MAGIC) return {};
  if (file.size() != size || lseek(descriptor, offset, SEEK_SET) != offset) return {};
  return file;
}

File resize_and_open(const std::string& path, const std::string& name, std::int64_t size) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_write(name);
  File file(descriptor, name);
  if (ftruncate(descriptor, size) != 0 || lseek(descriptor, size, SEEK_SET) != size) fail_to_write(name);
  return file;
}

}  // namespace linden::io
