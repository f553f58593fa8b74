#pragma once

// For readers: from what a file lists to triplets.

#include "core/parallel.hpp"
#include "io/entries.hpp"

namespace linden::io {

/// The indices must have been checked against a size that passed `require_triplet_size`.
template <class T>
Triplet<T> triplet(GlobalIndex row, GlobalIndex column, T value) {
  return {static_cast<TripletIndex>(row), static_cast<TripletIndex>(column), value};
}

/// `entry(k)` for k in [0, count), on all threads. Collective.
template <class T, class Entry>
Triplets<T> make_triplets(const Communicator& comm, Offset count, const Entry& entry) {
  constexpr Offset batch = 1 << 18;
  Triplets<T> triplets;
  comm.together([&] {
    for (Offset done = 0; done < count; done += batch) {
      Triplet<T>* made = triplets.emplace_back(std::min(batch, count - done)).data();
      parallel_for(std::min(batch, count - done), [&](Offset k) { made[k] = entry(done + k); });
    }
  });
  return triplets;
}

template <class T>
void drop_zeros(Triplets<T>& triplets) {
  for_each_part(static_cast<int>(triplets.size()), [&](int batch) {
    std::erase_if(triplets[batch], [](const Triplet<T>& entry) { return entry.value == T(0); });
  });
}

/// Sets `entries.triplets` to `read(T{})`, with T real or complex.
template <class Read>
void read_as(bool complex, Entries& entries, const Read& read) {
  if (complex) {
    entries.triplets = read(Complex{});
  } else {
    entries.triplets = read(double{});
  }
}

/// Refuses pointers that do not rise from 0 to `count`.
void require_rising(std::span<const Offset> pointers, Offset count, std::string_view origin);

/// For each of `count` entries from `first` on, the compressed row or column that `pointers` put it in.
HostVector<TripletIndex> expand_pointers(std::span<const Offset> pointers, Offset first, Offset count);

}  // namespace linden::io
