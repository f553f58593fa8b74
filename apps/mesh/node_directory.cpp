#include "mesh/node_directory.hpp"

#include <algorithm>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "mesh/routes.hpp"
#include "sparse/redistribution.hpp"

namespace linden::meshing {
namespace {

Routes to_homes(const Communicator& comm, const HostVector<std::int64_t>& tags) {
  return {comm, [&](const auto& put) {
            for (LocalIndex k = 0; k < std::ssize(tags); ++k)
              put(static_cast<int>(mix(tags[k]) % comm.size()), k);
          }};
}

}  // namespace

NodeDirectory::NodeDirectory(const Layout& slices, const HostVector<std::int64_t>& tags)
    : comm_(comm_of(slices)) {
  const Routes routes = to_homes(comm_, tags);
  const HostVector<std::int64_t> held = routes.send(tags);
  const HostVector<GlobalIndex> nodes = routes.send(owned_numbers(slices));
  comm_.together([&] {
    for (std::size_t k = 0; k < held.size(); ++k) entries_.emplace_back(held[k], nodes[k]);
    std::ranges::sort(entries_);
    const auto twin = std::ranges::adjacent_find(entries_, {}, [](const auto& entry) { return entry.first; });
    if (twin != entries_.end()) fail("node {} is defined twice", twin->first);
  });
}

HostVector<GlobalIndex> NodeDirectory::find(const HostVector<std::int64_t>& tags,
                                            std::string_view user) const {
  HostVector<std::int64_t> distinct = tags;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const Routes routes = to_homes(comm_, distinct);
  const HostVector<std::int64_t> asked = routes.send(distinct);
  HostVector<GlobalIndex> answers(asked.size());
  comm_.together([&] {
    parallel_for(std::ssize(asked), [&](Offset k) {
      const auto entry = std::ranges::lower_bound(entries_, std::pair(asked[k], GlobalIndex{0}));
      if (entry == entries_.end() || entry->first != asked[k])
        fail("{} has node {}, which $Nodes does not define", user, asked[k]);
      answers[k] = entry->second;
    });
  });
  const HostVector<GlobalIndex> found = routes.reply(answers);
  HostVector<GlobalIndex> nodes(tags.size());
  parallel_for(std::ssize(tags), [&](Offset k) {
    nodes[k] = found[std::ranges::lower_bound(distinct, tags[k]) - distinct.begin()];
  });
  return nodes;
}

}  // namespace linden::meshing
