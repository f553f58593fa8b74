#pragma once

#include <memory>

#include "comm/halo.hpp"
#include "exec/array.hpp"

namespace linden {

/// Brings a vector's ghosts into the executor's memory, again and again, with no allocation.
/// Work launched between `begin` and `finish` hides the messages.
template <class T>
class Exchange {
 public:
  explicit Exchange(std::shared_ptr<const Halo> halo);

  void begin(const T* owned);
  /// The ghosts' values, valid until the next `begin`.
  const T* finish();

 private:
  std::shared_ptr<const Halo> halo_;
  Array<const LocalIndex> shared_;
  Array<T> packed_, ghosts_;
  Array<T> outgoing_, incoming_;  ///< Pinned staging, for a device.
  std::unique_ptr<InFlight> messages_;
};

}  // namespace linden
