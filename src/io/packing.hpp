#pragma once

// Compression and archives, by way of libarchive.

#include <exception>
#include <optional>
#include <vector>

#include "io/stream.hpp"

struct archive;

namespace linden::io {

enum class Packing { gzip, bzip2, xz, zstd, tar, zip };

/// The compression that a file's name ends in, if any.
std::optional<Packing> compression_for(std::string_view path);
/// The name without that ending.
std::string without_compression(const std::string& path);

/// The members of an archive, one after the other. Compressed bytes count as one member.
class Unpacker final : public Stream {
 public:
  Unpacker(std::unique_ptr<Stream> inner, std::string file_name, Packing packing);

  /// Moves to the next regular file, and returns its name.
  std::optional<std::string> next_member();
  std::size_t read(std::span<char> bytes) override;

 private:
  [[noreturn]] void refuse() const;

  std::unique_ptr<Stream> inner_;
  std::string file_name_;
  Packing packing_;
  std::vector<char> input_;
  bool ended_ = false;
  std::exception_ptr error_;  ///< Thrown by `inner_`; exceptions cannot pass through libarchive.
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

/// Compresses bytes, or puts them in a zip archive, or both.
class Packer {
 public:
  using Sink = std::function<void(std::string_view)>;

  Packer(Sink sink, std::string file_name, std::optional<Packing> compression, bool zip);
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer();

  void begin_member(const std::string& name, std::optional<std::int64_t> bytes);
  void write(std::string_view bytes);
  void finish();

 private:
  void check(std::int64_t status) const;

  Sink sink_;
  std::string file_name_;
  std::exception_ptr error_;  ///< Thrown by `sink_`, likewise.
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace linden::io
