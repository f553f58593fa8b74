#pragma once

// Several ranks writing their own parts of one file.

#include <cstdint>
#include <string>

#include "io/file.hpp"

namespace linden::io {

/// The file at `path`, for writing from `offset` on; `name` is for messages. Empty unless this process finds
/// it with `size` bytes, and on a file system that keeps the writes of several nodes apart.
File open_part(const std::string& path, const std::string& name, std::int64_t size, std::int64_t offset);

/// Makes the file `size` bytes long, and returns it for writing at its end.
File resize_and_open(const std::string& path, const std::string& name, std::int64_t size);

}  // namespace linden::io
