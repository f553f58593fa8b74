#pragma once

#include <optional>

#include "exec/array.hpp"
#include "solve/relax/level_schedule.hpp"

namespace linden {

/// Solves with D + N, where N is one half of a square matrix of dense blocks, by one launch for each stage of
/// a schedule. Rows are stored in the schedule's order, with N's values in W. The bits do not depend on the
/// schedule.
template <class T, class W = T>
class TriangularSolve {
 public:
  TriangularSolve() = default;
  /// The pattern's row and column i stand for block `names[i]` of vectors, or for block i if `names` is
  /// empty. Values must be set before a solve.
  TriangularSolve(const Executor& executor, std::shared_ptr<const Pattern> pattern, Uplo uplo,
                  std::span<const LocalIndex> names = {}, int block_size = 1);

  /// For blocks of one. `values` lie on the whole pattern; `inverse` is the diagonal of D⁻¹.
  void set_values(std::span<const T> values, std::span<const T> inverse);

  /// Where the blocks of each stored row start. A row has the block farthest from the diagonal first.
  std::span<const Offset> offsets() const { return *host_offsets_; }
  /// Takes the blocks of D⁻¹N and of D⁻¹ in their stored order, each by columns. Only `solve` needs
  /// `inverse`.
  void set_stored(HostVector<W> scaled, HostVector<T> inverse);

  /// z = factor (D + N)⁻¹ r, in the executor's memory. z may be r.
  void solve(const T* r, T* z, double factor = 1) const { substitute(inverse_.data(), factor, r, z); }
  /// z = (D + N)⁻¹ D z.
  void solve_scaled(T* z) const { substitute(nullptr, 1, z, z); }

  const LevelSchedule& schedule() const { return *schedule_; }

 private:
  /// Calls `body(row, from, to)` for each entry, with its positions in the pattern and in this class.
  template <class Body>
  void for_each_entry(const Body& body) const;
  void substitute(const T* d, double factor, const T* r, T* z) const;

  std::optional<Executor> executor_;
  std::shared_ptr<const Pattern> pattern_;
  Uplo uplo_ = Uplo::lower;
  int block_size_ = 1;
  std::shared_ptr<const LevelSchedule> schedule_;
  std::shared_ptr<const HostVector<Offset>> host_offsets_;
  Array<const Offset> offsets_;
  Array<const LocalIndex> tasks_, rows_, indices_;
  Array<const W> values_;
  Array<const T> inverse_;
};

}  // namespace linden
