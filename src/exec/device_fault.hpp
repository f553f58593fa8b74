#pragma once

#include "linden/error.hpp"

namespace linden {

/// A device or its runtime failed, other than for lack of memory. No other method would fare better on it.
class DeviceFault final : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

}  // namespace linden
