#pragma once

#include <span>

#include "comm/where.hpp"
#include "exec/array.hpp"
#include "linden/vector.hpp"

namespace linden {

/// The owned entries of a vector's first column, where the host can read them. On the CPU nothing is copied.
template <class T>
class HostEntries {
 public:
  explicit HostEntries(const Vector<T>& x) : entries_(x.data(), x.layout().owned()) {
    if (executor_of(x.layout()).is_host()) return;
    staged_ = download(executor_of(x.layout()), x.data(), entries_.size());
    entries_ = staged_;
  }
  HostEntries(const HostEntries&) = delete;
  HostEntries& operator=(const HostEntries&) = delete;
  ~HostEntries() = default;

  std::span<const T> span() const { return entries_; }

 private:
  std::span<const T> entries_;
  HostVector<T> staged_;
};

/// Overwrites a vector's first column.
template <class T>
void set_entries(std::span<const T> entries, Vector<T>& x) {
  executor_of(x.layout()).copy(x.data(), entries.data(), entries.size_bytes(), Direction::to_device);
}

}  // namespace linden
