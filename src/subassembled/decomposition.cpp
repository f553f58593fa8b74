#include "subassembled/decomposition.hpp"

#include <map>
#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "exec/executor.hpp"
#include "sparse/csr.hpp"

namespace linden {
namespace {

/// What one rank believes of one unknown. All claims with one label meet on one rank.
struct Claim {
  GlobalIndex label, row;  ///< `row` is known only to the owner.
  LocalIndex local;
  int rank, owner;
};

void check_owners(std::span<const int> owners, int ranks) {
  if (owners.size() >= std::numeric_limits<LocalIndex>::max())
    fail("{} unknowns are too many for one rank", owners.size());
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (owners[i] < 0 || owners[i] >= ranks)
      fail("local unknown {} has no owner: owners[{}] is {}, and the ranks are 0 to {}", i, i, owners[i],
           ranks - 1);
  }
}

/// Checks the neighbours' lists of shared unknowns, and returns them by rank.
std::map<int, std::span<const LocalIndex>> checked(std::span<const Neighbour> neighbours, std::size_t size,
                                                   const Communicator& comm) {
  std::map<int, std::span<const LocalIndex>> lists;
  std::vector<int> listed_for(size, -1);
  for (const auto& [rank, shared] : neighbours) {
    if (rank < 0 || rank >= comm.size() || rank == comm.rank())
      fail("a neighbour is rank {}, which is not another of the {} ranks", rank, comm.size());
    if (!lists.emplace(rank, shared).second) fail("rank {} is listed twice as a neighbour", rank);
    for (const LocalIndex i : shared) {
      if (i < 0 || i >= size)
        fail("local unknown {} is shared with rank {}, but there are only {}", i, rank, size);
      if (std::exchange(listed_for[i], rank) == rank)
        fail("local unknown {} is listed twice as shared with rank {}", i, rank);
    }
  }
  return lists;
}

/// Gives all copies of an unknown the least of their labels. It takes more than one round where
/// ranks list only the owner, and not each other.
void propagate_labels(const Communicator& comm, const std::map<int, std::span<const LocalIndex>>& lists,
                      std::span<GlobalIndex> labels) {
  std::vector<std::int64_t> lengths(comm.size());
  std::vector<LocalIndex> shared;
  for (const auto& [rank, list] : lists) {
    lengths[rank] = std::ssize(list);
    shared.insert(shared.end(), list.begin(), list.end());
  }
  std::vector<GlobalIndex> mine(shared.size());
  bool changed = true;
  while (comm.any(changed)) {
    changed = false;
    for (std::size_t k = 0; k < shared.size(); ++k) mine[k] = labels[shared[k]];
    std::vector<std::int64_t> counts = lengths;
    const HostVector<GlobalIndex> theirs = comm.all_to_all<GlobalIndex>(mine, counts);
    comm.together([&] {
      const auto rank = std::mismatch(counts.begin(), counts.end(), lengths.begin()).first - counts.begin();
      if (rank == comm.size()) return;
      fail(
          "rank {0} lists {1} unknowns as shared with rank {2}, but rank {2} lists {3} as shared with rank "
          "{0}",
          comm.rank(), lengths[rank], rank, counts[rank]);
    });
    for (std::size_t k = 0; k < shared.size(); ++k) {
      if (theirs[k] >= labels[shared[k]]) continue;
      labels[shared[k]] = theirs[k];
      changed = true;
    }
  }
}

/// Sends each claim to the rank that `destination` names, and returns those that arrive.
template <class Destination>
HostVector<Claim> deliver(const Communicator& comm, HostVector<Claim> claims,
                          const Destination& destination) {
  std::vector<std::int64_t> counts(comm.size());
  for (const Claim& claim : claims) ++counts[destination(claim)];
  std::sort(claims.begin(), claims.end(),
            [&](const Claim& a, const Claim& b) { return destination(a) < destination(b); });
  return comm.all_to_all<Claim>(claims, counts);
}

/// Returns the owner's claim, and refuses none or two. The claims are on one unknown, in the order of their
/// ranks.
const Claim& sole_owner(std::span<const Claim> claims, bool labelled) {
  const auto name = [&](const Claim& claim) {
    const std::string local = fmt::format("local unknown {} of rank {}", claim.local, claim.rank);
    return labelled ? fmt::format("unknown {} ({})", claim.label, local) : local;
  };
  const Claim* owner = nullptr;
  for (const Claim& claim : claims) {
    if (&claim != claims.data() && (&claim)[-1].rank == claim.rank)
      fail("{} is also that rank's local unknown {}; a rank may hold an unknown only once",
           name((&claim)[-1]), claim.local);
    if (claim.owner != claim.rank) continue;
    if (owner)
      fail("{} has two owners: rank {}, and rank {}, where it is local unknown {}", name(*owner), owner->rank,
           claim.rank, claim.local);
    owner = &claim;
  }
  if (!owner) {
    const Claim& first = claims.front();
    const auto named = std::find_if(claims.begin(), claims.end(),
                                    [&](const Claim& claim) { return claim.rank == first.owner; });
    fail("{} has no owner: rank {} names rank {}, which {}", name(first), first.rank, first.owner,
         named == claims.end() ? "does not share it" : fmt::format("names rank {}", named->owner));
  }
  for (const Claim& claim : claims) {
    if (claim.owner != owner->rank)
      fail("{} is said there to belong to rank {}, but rank {} owns it", name(claim), claim.owner,
           owner->rank);
  }
  return *owner;
}

/// Checks ownership, and returns this rank's claims on others' unknowns with their rows filled in.
HostVector<Claim> resolve_claims(const Communicator& comm, HostVector<Claim> claims, bool labelled) {
  claims =
      deliver(comm, std::move(claims), [&](const Claim& claim) { return mix(claim.label) % comm.size(); });
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) {
    return std::tie(a.label, a.rank, a.local) < std::tie(b.label, b.rank, b.local);
  });
  comm.together([&] {
    for (auto begin = claims.begin(), end = begin; begin != claims.end(); begin = end) {
      while (end != claims.end() && end->label == begin->label) ++end;
      const GlobalIndex row = sole_owner({begin, end}, labelled).row;
      for (auto claim = begin; claim != end; ++claim) claim->row = row;
    }
  });
  std::erase_if(claims, [](const Claim& claim) { return claim.owner == claim.rank; });
  return deliver(comm, std::move(claims), [](const Claim& claim) { return claim.rank; });
}

/// Gives each unknown its global row. With the caller's own labels, every unknown's ownership is checked;
/// otherwise only that of the unknowns that are `shared` or that another rank owns.
std::shared_ptr<const DecompositionData> number_globally(const Context& context, std::span<const int> owners,
                                                         std::span<const GlobalIndex> labels,
                                                         const std::vector<bool>& shared, bool labelled) {
  const Communicator& comm = comm_of(context);
  const auto size = static_cast<LocalIndex>(owners.size());
  const Layout layout(context,
                      static_cast<LocalIndex>(std::count(owners.begin(), owners.end(), comm.rank())));
  const Layout copies = layout_on(executor_of(layout), comm, size);

  HostVector<GlobalIndex> global(size);
  HostVector<Claim> claims;
  for (LocalIndex i = 0, row = 0; i < size; ++i) {
    const bool mine = owners[i] == comm.rank();
    global[i] = mine ? layout.first() + row++ : -1;
    if (labelled || !mine || shared[i]) claims.push_back({labels[i], global[i], i, comm.rank(), owners[i]});
  }
  for (const Claim& claim : resolve_claims(comm, std::move(claims), labelled))
    global[claim.local] = claim.row;

  auto halo = make_halo(layout, {global.begin(), global.end()});
  HostVector<LocalIndex> iperm(size);
  for (LocalIndex i = 0; i < size; ++i) iperm[i] = halo->local(global[i]);
  HostVector<LocalIndex> perm = invert(iperm);
  const bool owned_first = layout.owned() == 0 || perm[layout.owned() - 1] == layout.owned() - 1;

  std::vector<GlobalIndex> mine(halo->size()), theirs(halo->shared().size());
  for (LocalIndex g = 0; g < halo->size(); ++g) mine[g] = copies.first() + perm[layout.owned() + g];
  halo->start_back(mine.data(), theirs.data(), sizeof(GlobalIndex)).reset();
  std::vector<DecompositionData::Copy> remote_copies(theirs.size());
  for (std::size_t k = 0; k < theirs.size(); ++k) remote_copies[k] = {halo->shared()[k], theirs[k]};
  return std::make_shared<const DecompositionData>(
      DecompositionData{copies, std::move(halo), std::move(global), std::move(iperm), std::move(perm),
                        std::move(remote_copies), owned_first});
}

}  // namespace

void check_on_each_rank(const Communicator& comm, const std::function<void()>& check) {
  comm.together([&] {
    try {
      check();
    } catch (const InputError& error) {
      if (comm.size() == 1) throw;
      fail("on rank {}, {}", comm.rank(), error.what());
    }
  });
}

Decomposition::Decomposition(const Context& context, std::span<const int> owners,
                             std::span<const Neighbour> neighbours) {
  const Communicator& comm = comm_of(context);
  std::map<int, std::span<const LocalIndex>> lists;
  check_on_each_rank(comm, [&] {
    check_owners(owners, comm.size());
    lists = checked(neighbours, owners.size(), comm);
  });
  HostVector<GlobalIndex> labels(owners.size());
  std::iota(labels.begin(), labels.end(), GlobalIndex{comm.rank()} << 32);
  propagate_labels(comm, lists, labels);
  std::vector<bool> shared(owners.size());
  for (const Neighbour& neighbour : neighbours) {
    for (const LocalIndex i : neighbour.shared) shared[i] = true;
  }
  state_ = number_globally(context, owners, labels, shared, false);
}

Decomposition Decomposition::labelled(const Context& context, std::span<const int> owners,
                                      std::span<const GlobalIndex> labels) {
  check_on_each_rank(comm_of(context), [&] {
    check_owners(owners, context.ranks());
    if (labels.size() != owners.size())
      fail("there are {} owners but {} labels", owners.size(), labels.size());
  });
  return Decomposition(number_globally(context, owners, labels, {}, true));
}

const Layout& Decomposition::layout() const { return state_->layout(); }
std::span<const GlobalIndex> Decomposition::global_indices() const { return state_->global; }

}  // namespace linden
