#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "comm/communicator.hpp"
#include "io/drafts.hpp"
#include "io/file.hpp"
#include "linden/types.hpp"

namespace linden::io {

class Packer;

/// An output file for all ranks. It replaces an existing file atomically at `commit`, and
/// leaves nothing behind without one. A name that ends in .gz, .bz2, .xz or .zst is compressed. Every call is
/// collective.
class Output {
 public:
  /// Appends the bytes for the items [begin, end). Called on any thread, and perhaps twice for an item.
  using Encode = std::function<void(Offset begin, Offset end, std::string& bytes)>;

  Output(Communicator comm, std::string path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Throws now if there is no room for `bytes`. Only for a file that will not be committed.
  void probe_room(std::int64_t bytes);
  /// Makes the file a zip archive, whose next member has this name and size.
  void begin_member(const std::string& name, std::int64_t bytes);

  /// Only the first rank's bytes count.
  void write(std::string_view bytes);
  /// Writes each rank's `count` items, rank after rank. If they are many, and the file is a plain one that
  /// all ranks see, each writes its own; else the first rank writes them all.
  void write_items(Offset count, const Encode& encode);
  void commit();

 private:
  void open();
  /// False, having written nothing, if the file cannot be shared.
  bool write_from_all_ranks(Offset count, const Encode& encode);
  void write_through_first_rank(Offset count, const Encode& encode);
  void put(std::string_view bytes);
  void put_in_file(std::string_view bytes);
  Packer& packer(bool zip);

  Communicator comm_;
  std::string path_, target_, draft_;
  std::optional<ListedDraft> listed_;
  int inherited_ = -1;  ///< The open descriptor that the path names, if it does.
  File file_;
  std::unique_ptr<Packer> packer_;
};

/// Writes the first rank's `bytes` as a whole file, through an Output. Collective.
void write_file(const Communicator& comm, const std::string& path, std::string_view bytes);

}  // namespace linden::io
