#pragma once

#include <optional>

#include "exec/array.hpp"
#include "solve/precond/schedule.hpp"

namespace linden {

/// Solves with D + N, where N is one half of a square block, by one launch for each stage of a
/// schedule. Rows are stored in the schedule's order. The bits do not depend on the schedule.
template <class T>
class Triangle {
 public:
  Triangle() = default;
  /// The block's row and column i stand for entry `names[i]` of vectors, or for entry i if `names`
  /// is empty. Values must be set before a solve.
  Triangle(const Executor& executor, std::shared_ptr<const Pattern> pattern, Half half,
           std::span<const LocalIndex> names = {});

  /// `values` lie on the whole pattern; `inverse` is the diagonal of D⁻¹.
  void set_values(std::span<const T> values, std::span<const T> inverse);

  /// z = factor (D + N)⁻¹ r, in the executor's memory. z may be r.
  void solve(const T* r, T* z, double factor = 1) const { substitute(inverse_.data(), factor, r, z); }
  /// z = (D + N)⁻¹ D z.
  void solve_scaled(T* z) const { substitute(nullptr, 1, z, z); }

  const Schedule& schedule() const { return *schedule_; }

 private:
  /// Calls `body(row, from, to)` for each entry, with its positions in the pattern and in this class.
  template <class Body>
  void for_each_entry(const Body& body) const;
  void substitute(const T* d, double factor, const T* r, T* z) const;

  std::optional<Executor> executor_;
  std::shared_ptr<const Pattern> pattern_;
  Half half_ = Half::lower;
  std::shared_ptr<const Schedule> schedule_;
  std::shared_ptr<const HostVector<Offset>> host_offsets_;
  Array<const Offset> offsets_;
  Array<const LocalIndex> tasks_, rows_, indices_;
  Array<const T> values_, inverse_;  ///< D⁻¹ N and D⁻¹.
};

}  // namespace linden
