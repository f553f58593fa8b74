#pragma once

#include <functional>
#include <memory>

#include "linden/error.hpp"

namespace linden {

/// A CancellationScope stopped an ordering or a factorization. The object that was at work can start again.
class Cancelled : public Error {
 public:
  using Error::Error;
};

/// While it lives, the orderings and factorizations that this thread starts ask `cancelled` about a hundred
/// times a second, always on this thread. If that returns true they throw Cancelled, on every rank. Scopes
/// nest.
class CancellationScope {
 public:
  explicit CancellationScope(std::function<bool()> cancelled);
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope();

  class State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace linden
