#include "linden/layout.hpp"

#include <algorithm>
#include <limits>

#include "comm/communicator.hpp"
#include "core/fail.hpp"
#include "exec/executor.hpp"
#include "linden/context.hpp"

namespace linden {

struct Layout::State {
  Executor executor;
  Communicator comm;
  std::vector<GlobalIndex> starts;
};

Layout::Layout(const Context& context, LocalIndex owned)
    : Layout(context.executor_for(context.comm().sum<GlobalIndex>(owned)), context.comm(), owned) {}

Layout::Layout(const Executor& executor, const Communicator& comm, LocalIndex owned) : owned_(owned) {
  std::vector<GlobalIndex> starts{0};
  for (const LocalIndex count : comm.all_gather(owned)) {
    if (count < 0) fail("a rank cannot own {} rows", count);
    starts.push_back(starts.back() + count);
  }
  first_ = starts[comm.rank()];
  state_ = std::make_shared<const State>(State{executor, comm, std::move(starts)});
}

Layout Layout::even(const Context& context, GlobalIndex rows) {
  return even(context.executor_for(rows), context.comm(), rows);
}

Layout Layout::even(const Executor& executor, const Communicator& comm, GlobalIndex rows) {
  // Cuts at multiples of 12 keep the 2, 3, 4 or 6 unknowns of a mesh node on one rank.
  const GlobalIndex share = rows / comm.size(), unit = share >= 120 ? 12 : 1;
  constexpr GlobalIndex most = std::numeric_limits<LocalIndex>::max() - 1024;
  if (share > most)
    fail<ResourceError>("{} rows need at least {} ranks, not {}", rows, rows / most + 1, comm.size());
  const auto start = [&](int rank) {
    return rank == comm.size() ? rows
                               : (share * rank + rows % comm.size() * rank / comm.size()) / unit * unit;
  };
  return {executor, comm, static_cast<LocalIndex>(start(comm.rank() + 1) - start(comm.rank()))};
}

GlobalIndex Layout::global() const { return state_->starts.back(); }
std::span<const GlobalIndex> Layout::starts() const { return state_->starts; }
const Executor& Layout::executor() const { return state_->executor; }
const Communicator& Layout::comm() const { return state_->comm; }

int Layout::owner(GlobalIndex row) const {
  const std::vector<GlobalIndex>& starts = state_->starts;
  return static_cast<int>(std::upper_bound(starts.begin(), starts.end(), row) - starts.begin()) - 1;
}

bool Layout::operator==(const Layout& other) const {
  return state_ == other.state_ ||
         (executor() == other.executor() && comm() == other.comm() && state_->starts == other.state_->starts);
}

}  // namespace linden
