#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace linden {

/// Asks that this thread's next `allocate_host`, of so many bytes, give fresh pages, which read as zeros and
/// take no memory until they are written. False if the array is too small for that.
bool request_cleared(std::size_t bytes);

/// A table of zeros that the system clears page by page, so that a thread pays only for the part
/// that it uses.
template <class T>
class Zeroed {
 public:
  explicit Zeroed(std::size_t count) : data_(static_cast<T*>(std::calloc(count + 1, sizeof(T))), std::free) {
    if (!data_) throw std::bad_alloc();
  }
  T* data() { return data_.get(); }

 private:
  std::unique_ptr<T, void (*)(void*)> data_;
};

}  // namespace linden
