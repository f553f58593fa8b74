#include "io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <numeric>

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "io/packing.hpp"
#include "io/shared_file.hpp"
#include "io/transfer.hpp"

namespace linden::io {
namespace {

/// The descriptor of this process that `path` names, as /dev/fd/1 does; or else -1.
int named_descriptor(const std::filesystem::path& path) {
  std::error_code missing;
  if (!std::filesystem::equivalent(path.parent_path(), "/proc/self/fd", missing)) return -1;
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

/// Where a symbolic link leads, even if nothing is there yet. It stops at a descriptor's name.
std::filesystem::path through_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code not_a_link;
  for (int links = 0; links < most_links && named_descriptor(path) < 0; ++links) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// Encodes `count` items on all threads, a batch at a time, and hands the bytes to `take` in order.
template <class Take>
void encode_in_batches(Offset count, const Output::Encode& encode, const Take& take) {
  constexpr Offset items_per_thread = 1 << 15;
  std::vector<std::string> parts(parts_for(count));
  for (Offset done = 0; done < count; done += items_per_thread * std::ssize(parts)) {
    const Offset batch = std::min(count - done, items_per_thread * std::ssize(parts));
    for_each_part(static_cast<int>(parts.size()), [&](int part) {
      std::string bytes = std::move(parts[part]);
      bytes.clear();
      encode(done + batch * part / std::ssize(parts), done + batch * (part + 1) / std::ssize(parts), bytes);
      parts[part] = std::move(bytes);
    });
    for (const std::string& bytes : parts) take(bytes);
  }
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
  // A file that the shell has opened, as for /dev/stdout, is written where that descriptor stands.
  if (exists) inherited_ = named_descriptor(target);
  if (inherited_ >= 0) return;

  for (int attempt = 0; !file_; ++attempt) {
    const std::string draft = target.parent_path() / fmt::format(".linden-{}-{}.part", getpid(), attempt);
    listed_.emplace(draft);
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
    const int descriptor =
        inherited_ >= 0 ? fcntl(inherited_, F_DUPFD_CLOEXEC, 0) : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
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
  // Fewer items are sent sooner than every rank can open the file.
  constexpr Offset fewest_to_share = 1 << 16;
  const bool worth_sharing = comm_.sum(comm_.rank() > 0 ? count : 0) >= fewest_to_share;
  if (!worth_sharing || !write_from_all_ranks(count, encode)) write_through_first_rank(count, encode);
}

// The items are encoded twice, since a rank's place in the file depends on the length of the others' text.
bool Output::write_from_all_ranks(Offset count, const Encode& encode) {
  std::string draft = packer_ || compression_for(path_) ? "" : draft_;
  comm_.broadcast(draft);
  if (draft.empty()) return false;
  std::int64_t bytes = 0;
  comm_.together(
      [&] { encode_in_batches(count, encode, [&](const std::string& part) { bytes += std::ssize(part); }); });
  const std::int64_t start = comm_.max(file_ ? file_.size() : 0);
  const std::vector<std::int64_t> lengths = comm_.all_gather(bytes);
  const std::int64_t offset = std::accumulate(lengths.begin(), lengths.begin() + comm_.rank(), start);
  const std::int64_t end = std::accumulate(lengths.begin(), lengths.end(), start);
  const auto go_on_at = [&](std::int64_t size) {
    comm_.together([&] {
      if (comm_.rank() > 0) return;
      file_.close();
      file_ = resize_and_open(draft_, path_, size);
    });
  };
  go_on_at(end);
  File part = open_part(draft, path_, end, offset);
  if (comm_.any(!part)) {
    go_on_at(start);
    return false;
  }
  comm_.together([&] {
    encode_in_batches(count, encode, [&](const std::string& text) { part.write(text); });
    part.close();
  });
  return true;
}

void Output::write_through_first_rank(Offset count, const Encode& encode) {
  DeferredError error;
  error.attempt([&] {
    encode_in_batches(count, encode, [&](const std::string& bytes) {
      if (comm_.rank() == 0) put(bytes);
      if (comm_.rank() > 0 && !bytes.empty()) send(comm_, 0, bytes);
    });
  });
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
    listed_.reset();
  });
}

void write_file(const Communicator& comm, const std::string& path, std::string_view bytes) {
  Output output(comm, path);
  output.write(bytes);
  output.commit();
}

}  // namespace linden::io
