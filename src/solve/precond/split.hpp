#pragma once

#include <array>

#include "core/options.hpp"
#include "exec/array.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {

/// Which rows form the second block. If nothing is given, those with a zero on the diagonal.
struct SplitOptions {
  int first_rows = 0;
  int period = 0;
  std::vector<int> positions;
  void describe(OptionReader& v) {
    v("first_rows", first_rows, {},
      "The first block is this many leading rows; by default, the rows with a diagonal");
    v("period", period, {}, "Or: the unknowns come in groups of this many");
    v("positions", positions, {}, "The second block's places in such a group, from 0; by default the last");
  }
};

/// The unknowns of a square matrix in two parts, 0 and 1. Each keeps its order and its ranks.
template <class T>
class Split {
 public:
  /// Collective. Throws Breakdown if the diagonal leaves a part empty, and InputError if the options do.
  Split(const Matrix<T>& A, const SplitOptions& options);

  const Layout& layout(int part) const { return layouts_[part]; }
  /// The entries of A in one part's rows and another's columns. Collective.
  Matrix<T> block(const Matrix<T>& A, int row_part, int column_part) const;

  void take(int part, const Vector<T>& whole, Vector<T>& piece) const;
  void put(int part, const Vector<T>& piece, Vector<T>& whole) const;

 private:
  struct Place {
    GlobalIndex index;  ///< Within the part.
    int part;
  };

  std::vector<Layout> layouts_;
  std::array<HostVector<LocalIndex>, 2> rows_;
  std::array<Array<const LocalIndex>, 2> shared_rows_;
  HostVector<Place> owned_, ghosts_;
};

}  // namespace linden
