#include "comm/halo.hpp"

#include "comm/where.hpp"

namespace linden {
namespace {

std::vector<Halo::Neighbour> neighbours(const std::vector<std::int64_t>& counts) {
  std::vector<Halo::Neighbour> found;
  LocalIndex next = 0;
  for (int rank = 0; rank < counts.size(); ++rank) {
    if (counts[rank] == 0) continue;
    found.push_back({rank, next, static_cast<LocalIndex>(next + counts[rank])});
    next = found.back().end;
  }
  return found;
}

std::vector<Message> messages(const std::vector<Halo::Neighbour>& with, const void* data,
                              std::size_t element_bytes) {
  std::vector<Message> list;
  list.reserve(with.size());
  for (const auto& [rank, begin, end] : with) {
    list.push_back({rank, static_cast<char*>(const_cast<void*>(data)) + begin * element_bytes,
                    (end - begin) * element_bytes});
  }
  return list;
}

}  // namespace

Halo::Halo(const Layout& layout, std::vector<GlobalIndex> ghosts)
    : layout_(layout), ghosts_(std::move(ghosts)) {
  std::vector<std::int64_t> counts(comm_of(layout).size());
  for (const GlobalIndex ghost : ghosts_) ++counts[layout.owner(ghost)];
  owners_ = neighbours(counts);
  for (const GlobalIndex wanted : comm_of(layout).all_to_all<GlobalIndex>(ghosts_, counts)) {
    shared_.push_back(static_cast<LocalIndex>(wanted - layout.first()));
  }
  readers_ = neighbours(counts);
}

std::shared_ptr<const Halo> make_halo(const Layout& layout, std::vector<GlobalIndex> wanted) {
  std::erase_if(wanted, [&](GlobalIndex index) { return layout.owns(index); });
  std::sort(wanted.begin(), wanted.end());
  return std::make_shared<const Halo>(layout,
                                      std::vector(wanted.begin(), std::unique(wanted.begin(), wanted.end())));
}

LocalIndex Halo::ghost_index(GlobalIndex global) const {
  return layout_.owned() +
         static_cast<LocalIndex>(std::lower_bound(ghosts_.begin(), ghosts_.end(), global) - ghosts_.begin());
}

std::unique_ptr<InFlight> Halo::start(const void* packed, void* ghosts, std::size_t element_bytes) const {
  return comm_of(layout_).start(messages(readers_, packed, element_bytes),
                                messages(owners_, ghosts, element_bytes));
}

std::unique_ptr<Channel> Halo::open(const void* packed, void* ghosts, std::size_t element_bytes) const {
  return comm_of(layout_).open(messages(readers_, packed, element_bytes),
                               messages(owners_, ghosts, element_bytes));
}

std::unique_ptr<InFlight> Halo::start_back(const void* ghosts, void* packed,
                                           std::size_t element_bytes) const {
  return comm_of(layout_).start(messages(owners_, ghosts, element_bytes),
                                messages(readers_, packed, element_bytes));
}

}  // namespace linden
