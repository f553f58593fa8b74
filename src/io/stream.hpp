#pragma once

// Bytes in order, through whatever decoders their first bytes call for.

#include <memory>
#include <span>
#include <string>

#include "io/file.hpp"

namespace linden::io {

class Stream {
 public:
  virtual ~Stream() = default;
  /// Fills `bytes`, unless the stream ends first, and returns how many it read.
  virtual std::size_t read(std::span<char> bytes) = 0;
};

/// Whether a file that starts with `head` is compressed, or text in a wide encoding.
bool needs_decoding(std::string_view head);

/// The file's content, decoded as often as need be.
std::unique_ptr<Stream> open_stream(File file, const std::string& name);

/// How many bytes `needs_decoding` looks at.
inline constexpr std::size_t signature_bytes = 8;

}  // namespace linden::io
