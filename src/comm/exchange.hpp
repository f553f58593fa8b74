#pragma once

#include <memory>

#include "comm/halo.hpp"
#include "exec/array.hpp"

namespace linden {

/// Brings a vector's ghosts into the executor's memory, again and again, with no allocation.
/// Work launched between `begin` and `finish` hides the messages, unless the communicator's options
/// ask for the plain order. Making one does not communicate.
template <class T>
class Exchange {
 public:
  explicit Exchange(std::shared_ptr<const Halo> halo);

  void begin(const T* owned);
  /// The ghosts' values, valid until the next `begin`.
  const T* finish();

 private:
  void complete();

  std::shared_ptr<const Halo> halo_;
  bool overlapped_;
  Array<const LocalIndex> shared_;
  Array<T> packed_, ghosts_;
  Array<T> outgoing_, incoming_;      ///< Pinned staging, for a device whose memory MPI cannot reach.
  std::unique_ptr<Channel> channel_;  ///< Null if this rank has no part to play.
};

/// The same rows on the same ranks, which now talk as `options` say. Throws on all ranks if they
/// cannot. Collective.
Layout with_exchange(const Layout& layout, const ExchangeOptions& options);

}  // namespace linden
