#include "solve/amg/active_ranks.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <vector>

#include "comm/where.hpp"

namespace linden {

template <class T>
GhostedCsr<T> ActiveRanks::narrow(GhostedCsr<T> A) {
  const std::span<const GlobalIndex> later_starts = A.layout.starts().subspan(1);
  if (std::ranges::adjacent_find(later_starts) == later_starts.end()) return A;
  const Communicator& comm = comm_of(A.layout);
  has_left_ = comm.rank() > 0 && A.layout.owned() == 0;
  active_ = comm.split(has_left_ ? -1 : 0).with(comm.exchange(), nullptr);
  const Executor& executor = executor_of(A.layout);
  if (has_left_) {
    const Layout nothing = layout_on(executor, active_, 0);
    return {nothing, std::move(A.block), empty_halo(nothing)};
  }
  std::vector<GlobalIndex> starts{0};
  std::ranges::unique_copy(later_starts, std::back_inserter(starts));
  const Layout layout = layout_from_starts(executor, active_, std::move(starts));
  return {layout, std::move(A.block), std::make_shared<const Halo>(A.halo->on_fewer_ranks(layout))};
}

void ActiveRanks::run(const std::function<void()>& setup) {
  std::exception_ptr error;
  try {
    setup();
  } catch (...) {
    // A rank that is alone with its error must not wait for the others, which are waiting for it.
    if (active_ == all_ || !active_.meet(Communicator::patience_seconds)) throw;
    error = std::current_exception();
  }
  if (active_ == all_) return;
  all_.together([&] {
    if (error) std::rethrow_exception(error);
  });
}

#define INSTANTIATE(T) template GhostedCsr<T> ActiveRanks::narrow(GhostedCsr<T>);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
