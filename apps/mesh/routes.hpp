#pragma once

#include "comm/communicator.hpp"
#include "mesh/buckets.hpp"

namespace linden::meshing {

/// Takes items to other ranks, which get them in the order of their senders. Every call is collective.
class Routes {
 public:
  /// `for_each_item(put)` is called twice, and calls `put(rank, item)` for each rank that an item goes to.
  template <class ForEachItem>
  Routes(const Communicator& comm, const ForEachItem& for_each_item)
      : comm_(comm), leaving_(comm.size(), for_each_item) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      if (!leaving_[rank].empty()) sent_.push_back({rank, std::ssize(leaving_[rank])});
    }
    received_ = comm.announce(sent_);
  }

  /// The values of the items that arrive, given those of this rank's, `width` to an item.
  template <class T>
  HostVector<T> send(const HostVector<T>& values, int width = 1) const {
    return comm_.deliver<T>(select_rows(values, width, leaving_.items), widened(sent_, width),
                            widened(received_, width));
  }

  /// Returns an answer for each item that arrived to its sender. Each item must have gone to one rank.
  template <class T>
  HostVector<T> reply(const HostVector<T>& answers) const {
    const HostVector<T> by_rank = comm_.deliver<T>(answers, received_, sent_);
    HostVector<T> by_item(by_rank.size());
    parallel_for(std::ssize(by_rank), [&](Offset k) { by_item[leaving_.items[k]] = by_rank[k]; });
    return by_item;
  }

 private:
  static std::vector<Parcel> widened(std::vector<Parcel> parcels, int width) {
    for (Parcel& parcel : parcels) parcel.count *= width;
    return parcels;
  }

  const Communicator& comm_;
  Buckets<LocalIndex> leaving_;
  std::vector<Parcel> sent_, received_;
};

}  // namespace linden::meshing
