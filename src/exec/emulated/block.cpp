#include "exec/emulated/block.hpp"

#include <utility>

#include "linden/error.hpp"

namespace linden::emulated {
namespace {

// Not a power of two, or the tops of all the stacks would share a few cache sets.
constexpr std::size_t stack_bytes = 32 * 1024 + 5 * 64;

}  // namespace

Block::Block(int group_size) : group_size_(group_size), stacks_(size * stack_bytes) {
  for (HostVector<std::byte>& slots : slots_) slots.resize(largest_group * largest_shuffled);
  restart();
}

void Block::restart() {
  const auto serve = [](void* block) {
    for (auto& self = *static_cast<Block*>(block);; self.stop_at(end_stop))
      self.body_(self.context_, self.current_);
  };
  for (int thread = 0; thread < size; ++thread)
    fibers_[thread].start(std::span(stacks_).subspan(thread * stack_bytes, stack_bytes), serve, this);
}

void Block::run(Body body, const void* context) {
  body_ = body;
  context_ = context;
  current_ = 0;
  host_.switch_to(fibers_[0]);
  if (!fault_) return;
  restart();
  throw Error(std::exchange(fault_, nullptr));
}

std::uint64_t Block::ballot(bool vote) {
  std::uint64_t& votes = votes_[shuffles_ % 2];
  votes = (lane(current_) == 0 ? 0 : votes) | std::uint64_t{vote} << lane(current_);
  stop_at(ballot_stop);
  return votes;
}

void Block::leave(const char* fault) {
  fault_ = fault;
  fibers_[current_].switch_to(host_);
}

void Block::stop_at(int stop) {
  const int thread = current_;
  if (lane(thread) == 0) group_stop_ = stop;
  if (stop != group_stop_) return leave("the lanes of a group did not all reach the same shuffle or barrier");
  int next = thread + 1;
  if (lane(next) == 0 && stop > barrier_stop) {
    ++shuffles_;
    next -= group_size_;
  } else if (lane(next) == 0) {
    if (next == group_size_) block_stop_ = stop;
    if (stop != block_stop_) return leave("the threads of a block did not all reach a barrier");
    if (next == size && stop == end_stop) return leave(nullptr);
    next %= size;
  }
  current_ = next;
  fibers_[thread].switch_to(fibers_[next]);
}

}  // namespace linden::emulated
