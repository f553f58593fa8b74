#pragma once

#include <optional>

#include "solve/multigrid/smoother.hpp"

namespace linden {

template <class T>
struct Level {
  explicit Level(const Layout& layout) : b(layout), x(layout), spare(layout) {}

  Vector<T> b, x, spare;
  /// Either a matrix and its smoother, or on the last level perhaps an inverse.
  std::shared_ptr<const FastMatrix<T>> A, inverse;
  std::unique_ptr<Smoother<T>> smoother;
  /// From and to the next level, if there is one.
  std::unique_ptr<const FastMatrix<T>> P, R;
  Offset nonzeros = 0, transfer_nonzeros = 0;  ///< Of A and of P, over all ranks.
};

/// The levels, finest first, and the way through them.
template <class T>
class Hierarchy {
 public:
  Hierarchy(std::vector<Level<T>> levels, MultigridOptions::Cycle cycle, bool hermitian);

  /// The caller sets its `b`, and after `cycle` finds the answer in its `x`.
  Level<T>& finest() { return levels_.front(); }
  const std::vector<Level<T>>& levels() const { return levels_; }
  /// Says that the finest matrix is now about `factor` times the one that the coarse levels stand for.
  void set_growth(double factor) { growth_ = factor; }
  /// Collective.
  void cycle() { cycle(0); }

  struct Work {
    double flops, bytes;
  };
  /// Of one V-cycle, over all ranks; each pass moves what it uses once. Collective.
  Work work() const;

 private:
  /// What a level that is visited twice keeps between the visits.
  struct Revisit {
    explicit Revisit(const Layout& layout) : c(layout), v(layout), tb(layout), tv(layout), tw(layout) {}
    Vector<T> c, v;
    Totals<T> tb, tv, tw;
  };

  void cycle(std::size_t index);
  void cycle_twice(std::size_t index);
  void krylov_cycle(std::size_t index);

  std::vector<Level<T>> levels_;
  std::vector<std::optional<Revisit>> revisits_;
  MultigridOptions::Cycle kind_;
  bool hermitian_;
  double growth_ = 1;
};

}  // namespace linden
