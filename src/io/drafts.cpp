#include "io/drafts.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>

namespace linden::io {
namespace {

/// A signal handler can take no lock, and must not read memory that another thread may free.
struct Slot {
  enum class State { free, filling, listed, removing };
  std::atomic<State> state = State::free;
  std::array<char, PATH_MAX> path{};

  bool move(State from, State to) { return state.compare_exchange_strong(from, to); }
};

/// A command writes a few files at a time. Any more go unlisted.
std::array<Slot, 16> slots;

}  // namespace

ListedDraft::ListedDraft(const std::string& path) {
  if (path.size() >= PATH_MAX) return;
  for (int k = 0; k < std::ssize(slots) && slot_ < 0; ++k) {
    if (!slots[k].move(Slot::State::free, Slot::State::filling)) continue;
    slots[k].path[path.copy(slots[k].path.data(), path.size())] = '\0';
    slots[k].state = Slot::State::listed;
    slot_ = k;
  }
}

ListedDraft::~ListedDraft() {
  if (slot_ >= 0) slots[slot_].move(Slot::State::listed, Slot::State::free);
}

void remove_drafts() noexcept {
  for (Slot& slot : slots) {
    slot.move(Slot::State::listed, Slot::State::removing);
    // Two threads may handle a signal each, and either may be the one that ends the process.
    if (slot.state == Slot::State::removing) unlink(slot.path.data());
  }
}

}  // namespace linden::io
