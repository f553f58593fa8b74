#pragma once

#include "solve/driver/outer_iteration.hpp"

namespace linden {

/// One pass for several right-hand sides at once, by a global Krylov method (Jbilou, Messaoudi and Sadok
/// 1999). The columns are stacked into one long vector, so any method serves unchanged, and each SpMV and
/// each application of the preconditioner reads its matrices once for all columns.
template <class T>
class Panel {
 public:
  /// Collective.
  Panel(const Layout& layout, int columns, const Json& method);

  int columns() const { return columns_; }

  /// Between `begin_pass` and `end_pass` of each iteration, whose monitors all get the panel's count.
  /// Collective.
  Outcome iterate(const Operator<T>& A, const Operator<T>& M, std::span<OuterIteration<T>* const> iterations,
                  double target);

 private:
  Layout layout_, stacked_;
  int columns_;
  std::unique_ptr<Method<T>> method_;
  Vector<T> r_{stacked_}, e_{stacked_};
};

}  // namespace linden
