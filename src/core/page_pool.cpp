#include "core/page_pool.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <set>

namespace linden {
namespace {

char* map_aligned(std::size_t bytes) {
  void* mapping = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
  char* start = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + bytes, huge_page - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

class PagePool {
 public:
  PagePool() {
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().mutex_.unlock(); });
  }

  /// Never destroyed: static objects may free arrays until the very end.
  static PagePool& instance() {
    static auto* const pool = new PagePool;
    return *pool;
  }

  char* take(std::size_t bytes, Pages kind) {
    const std::scoped_lock lock(mutex_);
    char* start = nullptr;
    if (kind == Pages::any) start = one_numa_node_ ? take_any(bytes) : take_same_size(bytes);
    if (!start) start = map_aligned(bytes);
    if (!start) {
      shrink_to(0);
      start = map_aligned(bytes);
    }
    if (start) in_use_ += bytes;
    return start;
  }

  void give_back(char* start, std::size_t bytes) noexcept {
    const std::scoped_lock lock(mutex_);
    in_use_ -= bytes;
    for (char* end = start + bytes; start < end;) {
      char* stop = end;
      if (const auto seam = seams_.upper_bound(start); seam != seams_.end() && *seam < end) {
        stop = *seam;
        seams_.erase(seam);
      }
      keep(start, stop - start);
      start = stop;
    }
    shrink_to(in_use_);
  }

  void empty() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
  }

  std::size_t pooled() {
    const std::scoped_lock lock(mutex_);
    return pooled_;
  }

 private:
  using Extents = std::multimap<std::size_t, char*>;

  void keep(char* start, std::size_t bytes) noexcept {
    try {
      free_.emplace(bytes, start);
      pooled_ += bytes;
    } catch (const std::bad_alloc&) {
      munmap(start, bytes);
    }
  }

  /// Takes the first `bytes` of an extent out of the pool.
  char* cut(Extents::iterator extent, std::size_t bytes) noexcept {
    auto node = free_.extract(extent);
    char* start = node.mapped();
    pooled_ -= bytes;
    node.key() -= bytes;
    node.mapped() += bytes;
    if (node.key() > 0) free_.insert(std::move(node));
    return start;
  }

  void shrink_to(std::size_t most) noexcept {
    while (pooled_ > most) {
      const std::size_t bytes = std::min(free_.begin()->first, pooled_ - most);
      munmap(cut(free_.begin(), bytes), bytes);
    }
  }

  // An array of the same size is split among the threads in the same way, so its pages are on the right NUMA
  // nodes. Any other takes fresh pages, and the pool makes way for them.
  char* take_same_size(std::size_t bytes) {
    if (const auto same = free_.find(bytes); same != free_.end()) return cut(same, bytes);
    shrink_to(pooled_ - std::min(pooled_, bytes));
    return nullptr;
  }

  // Extents that are too short are moved side by side, which only rewrites page tables. So no fresh page is
  // mapped while the pool has one.
  char* take_any(std::size_t bytes) {
    if (const auto fit = free_.lower_bound(bytes); fit != free_.end()) return cut(fit, bytes);
    char* start = map_aligned(bytes);
    for (std::size_t done = 0; start && done < bytes && !free_.empty();) {
      const auto longest = std::prev(free_.end());
      const std::size_t length = std::min(longest->first, bytes - done);
      if (!move(cut(longest, length), length, start + done, done + length < bytes)) {
        munmap(start, bytes);
        seams_.erase(seams_.upper_bound(start), seams_.lower_bound(start + bytes));
        return nullptr;
      }
      done += length;
    }
    return start;
  }

  bool move(char* from, std::size_t bytes, char* to, bool leaves_seam) noexcept {
    try {
      if (leaves_seam) seams_.insert(to + bytes);
      if (mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED) return true;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the caller maps fresh pages instead.
    }
    munmap(from, bytes);
    return false;
  }

  const bool one_numa_node_ = access("/sys/devices/system/node/node1", F_OK) != 0;
  std::mutex mutex_;
  Extents free_;
  std::set<char*> seams_;  ///< Where two mappings meet inside an array: `mremap` moves only one at a time.
  std::size_t pooled_ = 0, in_use_ = 0;
};

}  // namespace

char* take_pages(std::size_t bytes, Pages kind) { return PagePool::instance().take(bytes, kind); }

void give_back_pages(char* start, std::size_t bytes) noexcept {
  PagePool::instance().give_back(start, bytes);
}

void empty_page_pool() { PagePool::instance().empty(); }

std::size_t pooled_host_bytes() { return PagePool::instance().pooled(); }

}  // namespace linden
