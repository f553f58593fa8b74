#pragma once

#include <functional>
#include <memory>
#include <string>

#include "comm/communicator.hpp"
#include "io/file.hpp"
#include "linden/types.hpp"

namespace linden::io {

class Packer;

/// A file that the first rank writes for all. It takes the place of an earlier one only at
/// `commit`; without that, nothing is left of it. A name that ends in .gz, .bz2, .xz or .zst is
/// compressed. Every call is collective.
class Output {
 public:
  /// Appends the bytes for the items [begin, end). Called on any thread.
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
  /// Writes each rank's `count` items, rank after rank, a batch at a time.
  void write_items(Offset count, const Encode& encode);
  void commit();

 private:
  void open();
  void put(std::string_view bytes);
  void put_in_file(std::string_view bytes);
  Packer& packer(bool zip);

  Communicator comm_;
  std::string path_, target_, draft_;
  File file_;
  std::unique_ptr<Packer> packer_;
};

}  // namespace linden::io
