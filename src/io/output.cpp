#include "io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "io/packing.hpp"
#include "io/transfer.hpp"

namespace linden::io {
namespace {

/// Where a symbolic link leads, even if nothing is there yet.
std::filesystem::path through_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code not_a_link;
  for (int links = 0; links < most_links; ++links) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

Output::Output(Communicator comm, std::string path) : comm_(std::move(comm)), path_(std::move(path)) {
  comm_.together([&] {
    if (comm_.rank() == 0) open();
  });
}

Output::~Output() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void Output::open() {
  struct stat earlier{};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  if ((exists && access(path_.c_str(), W_OK) != 0) || (!exists && errno != ENOENT)) fail_to_write(path_);
  if (exists && S_ISDIR(earlier.st_mode)) fail<ResourceError>("{}: cannot write it: it is a folder", path_);
  // A pipe or a device cannot be replaced. It is opened at the first write, when its reader may be there.
  if (exists && !S_ISREG(earlier.st_mode)) return;

  const std::filesystem::path target = through_links(path_);
  for (int attempt = 0; !file_; ++attempt) {
    const std::string draft = target.parent_path() / fmt::format(".linden-{}-{}.part", getpid(), attempt);
    const int descriptor = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail_to_write(path_);
    if (exists) fchmod(descriptor, earlier.st_mode & 0777);
    file_ = File(descriptor, path_);
    draft_ = draft;
    target_ = target;
  }
}

void Output::probe_room(std::int64_t bytes) {
  comm_.together([&] {
    if (file_) file_.reserve(compression_for(path_) ? 1 : bytes);
  });
}

Packer& Output::packer(bool zip) {
  if (!packer_) {
    packer_ = std::make_unique<Packer>([this](std::string_view bytes) { put_in_file(bytes); }, path_,
                                       compression_for(path_), zip);
  }
  return *packer_;
}

void Output::begin_member(const std::string& name, std::int64_t bytes) {
  comm_.together([&] {
    if (comm_.rank() == 0) packer(/*zip=*/true).begin_member(name, bytes);
  });
}

void Output::put(std::string_view bytes) {
  packer_ || compression_for(path_) ? packer(/*zip=*/false).write(bytes) : put_in_file(bytes);
}

void Output::put_in_file(std::string_view bytes) {
  if (!file_) {
    const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) fail_to_write(path_);
    file_ = File(descriptor, path_);
  }
  file_.write(bytes);
}

void Output::write(std::string_view bytes) {
  comm_.together([&] {
    if (comm_.rank() == 0) put(bytes);
  });
}

void Output::write_items(Offset count, const Encode& encode) {
  constexpr Offset items_per_thread = 1 << 15;
  DeferredError error;
  std::vector<std::string> parts(parts_for(count));
  for (Offset done = 0; done < count; done += items_per_thread * std::ssize(parts)) {
    const Offset batch = std::min(count - done, items_per_thread * std::ssize(parts));
    error.attempt([&] {
      for_each_part(static_cast<int>(parts.size()), [&](int part) {
        std::string bytes = std::move(parts[part]);
        bytes.clear();
        encode(done + batch * part / std::ssize(parts), done + batch * (part + 1) / std::ssize(parts), bytes);
        parts[part] = std::move(bytes);
      });
      for (const std::string& bytes : parts) {
        if (comm_.rank() == 0) put(bytes);
        if (comm_.rank() > 0 && !bytes.empty()) send(comm_, 0, bytes);
      }
    });
  }
  // An empty message ends a rank's turn.
  if (comm_.rank() > 0) send(comm_, 0, "");
  for (int rank = 1; comm_.rank() == 0 && rank < comm_.size(); ++rank) {
    std::string bytes;
    while (const std::size_t size = receive_size(comm_, rank)) {
      bytes.resize(size);
      receive(comm_, rank, bytes);
      error.attempt([&] { put(bytes); });
    }
  }
  error.throw_on_all(comm_);
}

void Output::commit() {
  comm_.together([&] {
    if (packer_) packer_->finish();
    if (file_) file_.close();
    if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail_to_write(path_);
    draft_.clear();
  });
}

}  // namespace linden::io
