#pragma once

#include "linden/error.hpp"

namespace linden {

/// A failed allocation. Unlike a refusal that all ranks work out alike, it may strike one rank alone.
class OutOfMemory final : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

}  // namespace linden
