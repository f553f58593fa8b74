#pragma once

#include <memory>

#include "comm/transport.hpp"

namespace linden {

/// Messages under way that can be asked about without waiting, which also moves them along.
class Polled : public InFlight {
 public:
  virtual bool done() = 0;
};

/// For what `Communicator::start` gave: whether it is complete, in which case it is let go. A transport
/// that cannot tell is waited for.
inline bool poll(std::unique_ptr<InFlight>& messages) {
  if (auto* polled = dynamic_cast<Polled*>(messages.get()); polled && !polled->done()) return false;
  messages.reset();
  return true;
}

}  // namespace linden
