#pragma once

// What the bindings for C and Python share. Like them, it uses only Linden's public headers.

#include <fmt/core.h>
#include <omp.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "linden/context.hpp"
#include "linden/error.hpp"
#include "linden/vector.hpp"

namespace linden::bindings {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

/// Restores the calling thread's OpenMP thread count, which belongs to the program that calls Linden.
class ThreadCountGuard {
 public:
  ThreadCountGuard() = default;
  explicit ThreadCountGuard(int threads) { omp_set_num_threads(threads); }
  ThreadCountGuard(const ThreadCountGuard&) = delete;
  ThreadCountGuard& operator=(const ThreadCountGuard&) = delete;
  ~ThreadCountGuard() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// Refuses a number of rows or columns, called `name`, that one rank cannot own. Collective over `ranks`.
inline LocalIndex checked_share(const Layout& ranks, std::string_view name, std::int64_t count) {
  ranks.together([&] {
    constexpr LocalIndex most = std::numeric_limits<LocalIndex>::max() - 1;
    if (count < 0 || count > most) refuse("{} must be from 0 to {} on each rank, not {}", name, most, count);
  });
  return static_cast<LocalIndex>(count);
}

/// The layout of a matrix's rows. Collective.
inline Layout checked_layout(const Context& context, std::int64_t rows) {
  Layout layout(context, checked_share(Layout(context, 0), "rows", rows));
  if (layout.global() == 0) refuse("the matrix has no rows");
  return layout;
}

/// This rank's rows of some vectors, in a caller's memory.
template <class T>
struct CallerArray {
  T* data;
  int columns;
  Offset stride;
  bool on_device = false;
};

/// Whether a call reads an array, or only writes it.
enum class Entries { read, unset };

/// A caller's array as a Vector: a view if the back end can reach that memory, and otherwise a copy.
template <class T>
class CallerVector {
 public:
  CallerVector(const Layout& layout, const CallerArray<T>& array, Entries entries = Entries::read)
      : array_(array), staged_(layout.on_device() && !array.on_device), vector_(make(layout, entries)) {}

  Vector<T>& vector() { return vector_; }

  /// Leaves the vector's entries in the caller's array, with no work on them still queued.
  void write_back() const {
    const Layout& layout = vector_.layout();
    for (int j = 0; staged_ && j < array_.columns; ++j) {
      layout.copy_to_host(array_.data + j * array_.stride, vector_.data() + j * vector_.stride(),
                          layout.owned() * sizeof(T));
    }
    layout.synchronize();
  }

 private:
  Vector<T> make(const Layout& layout, Entries entries) const {
    const auto [data, columns, stride, on_device] = array_;
    const auto rows = static_cast<std::size_t>(layout.owned());
    if (!staged_) return Vector<T>::view(layout, data, columns, stride);
    if (entries == Entries::unset) return Vector<T>::unset(layout, columns);
    if (stride == layout.owned()) return {layout, std::span<const T>(data, rows * columns), columns};
    Vector<T> copy = Vector<T>::unset(layout, columns);
    for (int j = 0; j < columns; ++j)
      copy.column(j).copy_from({layout, std::span<const T>(data + j * stride, rows)});
    return copy;
  }

  CallerArray<T> array_;
  bool staged_;
  Vector<T> vector_;
};

/// Whether any column of `a` shares memory with any column of `b`.
template <class T>
bool overlap(const CallerArray<T>& a, LocalIndex a_rows, const CallerArray<T>& b, LocalIndex b_rows) {
  const auto meet = [](const T* p, Offset p_length, const T* q, Offset q_length) {
    const std::less<const T*> before;
    return before(p, q + q_length) && before(q, p + p_length);
  };
  if (a_rows == 0 || b_rows == 0) return false;
  if (!meet(a.data, (a.columns - 1) * a.stride + a_rows, b.data, (b.columns - 1) * b.stride + b_rows))
    return false;
  for (int i = 0; i < a.columns; ++i) {
    for (int j = 0; j < b.columns; ++j) {
      if (meet(a.data + i * a.stride, a_rows, b.data + j * b.stride, b_rows)) return true;
    }
  }
  return false;
}

/// From a point for each of this rank's nodes, with its coordinates together, to a column for each dimension.
/// Collective.
inline Vector<double> import_coordinates(const Layout& unknowns, std::span<const double> points,
                                         int dimension) {
  unknowns.together([&] {
    if (dimension < 1 || dimension > 3) refuse("the coordinates need 1 to 3 dimensions, not {}", dimension);
  });
  const auto nodes = static_cast<LocalIndex>(points.size() / dimension);
  std::vector<double> by_axis(points.size());
  for (std::size_t k = 0; k < points.size(); ++k) by_axis[k % dimension * nodes + k / dimension] = points[k];
  return {unknowns.resized(nodes), by_axis, dimension};
}

}  // namespace linden::bindings
