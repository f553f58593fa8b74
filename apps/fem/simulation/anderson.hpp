#pragma once

#include <deque>
#include <optional>

#include "linden/vector.hpp"

namespace linden {

/// Anderson's acceleration of the iteration u ← u + d(u): the next iterate is the mix of the last few whose
/// corrections cancel best. Calls are collective.
class Anderson {
 public:
  explicit Anderson(int depth) : depth_(depth) {}

  /// Moves `u`, whose correction is `d`, to the next iterate.
  void advance(const Vector<double>& d, Vector<double>& u);
  void forget();

 private:
  /// Differences between consecutive iterations, of the correction and of the corrected iterate.
  struct Change {
    Vector<double> d, g;
  };

  void remember(const Vector<double>& d, const Vector<double>& g);
  std::vector<double> weights(const Vector<double>& d) const;

  int depth_;
  std::optional<Change> last_;
  std::deque<Change> changes_;               ///< The newest first, with `d` of length one.
  std::deque<std::deque<double>> products_;  ///< Row i holds change i's `d` times those from i on.
};

}  // namespace linden
