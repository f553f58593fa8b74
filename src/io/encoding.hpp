#pragma once

// The one place where bytes become text. ICU recognises the encodings and converts them to UTF-8.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/stream.hpp"

namespace linden::io {

struct ByteOrderMark {
  const char* encoding;  ///< ICU's name for it, such as "UTF-16LE".
  int bytes;
};

/// The mark that `head` starts with. No binary format starts with one.
std::optional<ByteOrderMark> byte_order_mark(std::string_view head);

/// The text after the mark that `stream` starts with, as UTF-8.
std::unique_ptr<Stream> transcoded(std::unique_ptr<Stream> stream, ByteOrderMark mark,
                                   const std::string& name);

/// Unmarked UTF-8, Latin-1 or Windows-1252, as UTF-8. Latin-1 is recognised by the words in it, so pass names
/// together with the keywords around them. `name` names the text in errors.
std::string to_utf8(std::string_view bytes, const std::string& name);

/// With U+FFFD for what is not UTF-8, as in a file's name on a command line.
std::string valid_utf8(std::string_view bytes);

}  // namespace linden::io
