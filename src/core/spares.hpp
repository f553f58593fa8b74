#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace linden {

/// Scratch objects that the parts of one parallel loop hand on to later parts, so that there are only as many
/// as threads.
template <class T>
class Spares {
 public:
  /// Null if there is none.
  std::shared_ptr<T> take() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return nullptr;
    std::shared_ptr<T> last = std::move(spare_.back());
    spare_.pop_back();
    return last;
  }

  void put(std::shared_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    if (object) spare_.push_back(std::move(object));
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<T>> spare_;
};

}  // namespace linden
