#pragma once

#include <memory>
#include <span>

#include "linden/types.hpp"

namespace linden {

class Communicator;
class Context;
class Executor;

/// Which rank owns which rows, and on which executor. Each rank owns one consecutive range, which
/// may be empty. Copies are cheap.
class Layout {
 public:
  /// Every rank gives the number of rows that it owns. Collective.
  Layout(const Context& context, LocalIndex owned);
  Layout(const Executor& executor, const Communicator& comm, LocalIndex owned);
  /// `rows` rows in nearly equal shares. Collective.
  static Layout even(const Context& context, GlobalIndex rows);
  static Layout even(const Executor& executor, const Communicator& comm, GlobalIndex rows);

  GlobalIndex global() const;
  LocalIndex owned() const { return owned_; }
  /// The global index of this rank's first row.
  GlobalIndex first() const { return first_; }
  bool owns(GlobalIndex row) const { return row >= first_ && row < first_ + owned_; }
  int owner(GlobalIndex row) const;
  /// Each rank's first row, then `global()`.
  std::span<const GlobalIndex> starts() const;

  const Executor& executor() const;
  const Communicator& comm() const;

  bool operator==(const Layout& other) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
  GlobalIndex first_ = 0;
  LocalIndex owned_ = 0;
};

}  // namespace linden
