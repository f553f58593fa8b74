#pragma once

#include <memory>
#include <span>

#include "linden/types.hpp"

namespace linden {

class Context;

/// Which rank owns which rows, and on which back end. Each rank owns one consecutive range, which
/// may be empty. Copies are cheap.
class Layout {
 public:
  /// Every rank gives the number of rows that it owns. Collective.
  Layout(const Context& context, LocalIndex owned);
  /// `rows` rows in nearly equal shares. Collective.
  static Layout even(const Context& context, GlobalIndex rows);

  GlobalIndex global() const;
  LocalIndex owned() const { return owned_; }
  /// The global index of this rank's first row.
  GlobalIndex first() const { return first_; }
  bool owns(GlobalIndex row) const { return row >= first_ && row < first_ + owned_; }
  int owner(GlobalIndex row) const;
  /// Each rank's first row, then `global()`.
  std::span<const GlobalIndex> starts() const;

  /// Whether vectors on this layout are in a device's memory.
  bool on_device() const;

  bool operator==(const Layout& other) const;

 private:
  friend struct Internals;
  struct State;
  explicit Layout(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
  GlobalIndex first_ = 0;
  LocalIndex owned_ = 0;
};

}  // namespace linden
