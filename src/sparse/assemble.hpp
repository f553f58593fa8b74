#pragma once

#include "sparse/matrix_data.hpp"

namespace linden {

template <class T>
struct Triplet {
  GlobalIndex row, column;
  T value;
};

/// Entries in any order. They come in batches so that each can be freed once it has been used.
template <class T>
using Triplets = std::vector<HostVector<Triplet<T>>>;

/// Sorts each row and sums its repeated entries, in the order given.
template <class T>
void sort_and_merge(GlobalRows<T>& rows);

/// Sends each entry to the rank that owns its row. Collective.
template <class T>
void send_to_owners(const Layout& layout, Triplets<T>& triplets);

/// This rank's rows, sorted and merged, from entries that any rank may hold. Collective.
template <class T>
GlobalRows<T> assemble_rows(const Layout& layout, Triplets<T> triplets);

}  // namespace linden
