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

/// A component met a matrix that it cannot handle, such as one with a zero pivot. A solver turns this
/// into a `Result`, so it reaches only those who call a `Preconditioner` themselves.
class Breakdown : public Error {
 public:
  using Error::Error;
};

}  // namespace linden
