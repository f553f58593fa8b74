#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "linden/layout.hpp"

namespace linden {

/// The entries of a layout that this rank reads but does not own (its ghosts), and who reads its own.
class Halo {
 public:
  struct Neighbour {
    int rank;
    LocalIndex begin, end;  ///< Its part of `ghosts()` or of `shared()`.
  };

  /// `ghosts` are global indices in increasing order. Collective.
  Halo(const Layout& layout, std::vector<GlobalIndex> ghosts);

  const Layout& layout() const { return layout_; }
  std::span<const GlobalIndex> ghosts() const { return ghosts_; }
  LocalIndex size() const { return static_cast<LocalIndex>(ghosts_.size()); }
  /// The owned entries that other ranks read, reader after reader.
  std::span<const LocalIndex> shared() const { return shared_; }
  const std::vector<Neighbour>& owners() const { return owners_; }
  const std::vector<Neighbour>& readers() const { return readers_; }
  bool idle() const { return owners_.empty() && readers_.empty(); }

  /// Sends an element for each of `shared()` and receives one for each ghost.
  [[nodiscard]] std::unique_ptr<InFlight> start(const void* packed, void* ghosts,
                                                std::size_t element_bytes) const;
  /// The other way: sends an element for each ghost, and receives one for each of `shared()`.
  [[nodiscard]] std::unique_ptr<InFlight> start_back(const void* ghosts, void* packed,
                                                     std::size_t element_bytes) const;

  /// The ghosts' values, given the owned ones, `width` to an entry. On the host, for set-up.
  template <class T>
  HostVector<T> fetch(const T* owned, int width = 1) const {
    HostVector<T> packed(shared_.size() * width), fetched(ghosts_.size() * width);
    for (std::size_t k = 0; k < packed.size(); ++k)
      packed[k] = owned[Offset{shared_[k / width]} * width + k % width];
    start(packed.data(), fetched.data(), width * sizeof(T)).reset();
    return fetched;
  }

  /// What the readers hold for each of `shared()`, given a value for each ghost.
  template <class T>
  HostVector<T> collect(const T* ghosts) const {
    HostVector<T> collected(shared_.size());
    start_back(ghosts, collected.data(), sizeof(T)).reset();
    return collected;
  }

 private:
  Layout layout_;
  std::vector<GlobalIndex> ghosts_;
  std::vector<LocalIndex> shared_;
  std::vector<Neighbour> owners_, readers_;
};

}  // namespace linden
