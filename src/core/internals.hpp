#pragma once

#include <utility>

namespace linden {

/// The one friend of the public classes, so that their headers need not show what Linden's own code uses.
struct Internals {
  template <class Public>
  using State = typename Public::State;

  template <class Public>
  static auto& state_of(const Public& object) {
    return *object.state_;
  }

  template <class Public, class... Parts>
  static Public make(Parts&&... parts) {
    return Public(std::forward<Parts>(parts)...);
  }
};

}  // namespace linden
