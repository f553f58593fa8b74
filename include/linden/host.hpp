#pragma once

// Other names for those of linden/subassembled.hpp.

#include "linden/subassembled.hpp"

namespace linden {

template <class T>
using HostOptions = SubassembledOptions<T>;

/// A class, since not every compiler deduces the arguments of an alias.
template <class T>
class HostSystem : public SubassembledSystem<T> {
 public:
  using SubassembledSystem<T>::SubassembledSystem;
};

template <class T>
HostSystem(const Decomposition&, SubassembledOptions<T>) -> HostSystem<T>;

}  // namespace linden
