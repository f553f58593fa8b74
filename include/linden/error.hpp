#pragma once

#include <stdexcept>

namespace linden {

/// What Linden throws. A solve that misses its goal is a `Result`, never an exception.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file, option or argument is wrong. The message names it and the cause.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The machine lacks something: memory, a device, or room to write.
class ResourceError : public Error {
 public:
  using Error::Error;
};

}  // namespace linden
