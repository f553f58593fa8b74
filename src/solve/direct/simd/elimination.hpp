#pragma once

// The dense factorization of a front, for one SIMD level.
//
// Within a panel it is left-looking, like LAPACK's xLASYF: the front's remaining entries stay as they were,
// and a candidate column is brought up to date in the work array W, where it can be rejected at no further
// cost. While pivots pass without interchanges, a window of the next columns is updated at once, as a matrix
// product. A finished column of W holds L D, which is the other operand of every update.

#include "core/work_sharing.hpp"
#include "solve/direct/simd/tile.hpp"

namespace linden::kernels {
namespace {
namespace frontal {

template <class T>
LINDEN_HOST_INLINE void exchange(T& a, T& b) {
  const T held = a;
  a = b;
  b = held;
}

/// The largest magnitude in rows [begin, end) of a column of W, whose padding is zero.
template <class T>
Real<T> largest(const T* column, Offset begin, Offset end) {
  Register<T> highest[2] = {};
  for (Offset i = begin; i < end; i += 2 * per_register<T>) {
    for (int r = 0; r < 2; ++r) {
      const Register<T> values = load(column + i + r * per_register<T>);
      const Register<T> sizes = values > -values ? values : -values;
      highest[r] = sizes > highest[r] ? sizes : highest[r];
    }
  }
  const Register<T> both = highest[0] > highest[1] ? highest[0] : highest[1];
  Real<T> result = 0;
  for (int lane = 0; lane < reals<T> * per_register<T>; ++lane)
    result = both[lane] > result ? both[lane] : result;
  return result;
}

/// Copies rows [begin, end) of an operand into strips of `Rows` rows, each of them contiguous.
template <int Rows, class T>
void pack(Operand<T> from, Offset begin, Offset end, Offset depth, T* to) {
  constexpr Offset group = 8;  // Columns that are read side by side.
  for (Offset p = 0; p < depth; p += group) {
    const Offset count = least(group, depth - p);
    const T* columns[group];
    for (Offset q = 0; q < count; ++q) {
      columns[q] = from.at;
      from.advance();
    }
    for (Offset i = begin; i < end; i += Rows) {
      for (Offset q = 0; q < count; ++q) {
        T* strip = to + i * depth + (p + q) * Rows;
        if (i + Rows <= end) {
          __builtin_memcpy(strip, columns[q] + i, Rows * sizeof(T));
        } else {
          for (int r = 0; r < Rows; ++r) strip[r] = i + r < end ? columns[q][i + r] : T(0);
        }
      }
    }
  }
}

template <class T>
class Panel {
 public:
  explicit Panel(const EliminatePanel<T>& args)
      : args_(args),
        front_(*args.front),
        order_(front_.order),
        sides_(args.symmetry == Symmetry::none ? 2 : 1),
        stride_(args.work_stride(order_)),
        part_(args.work_part(order_, front_.summed)),
        first_(front_.eliminated) {}

  void eliminate() {
    PivotSearch& search = *args_.search;
    const Offset left = front_.summed - first_, panels = (left + args_.most_pivots - 1) / args_.most_pivots;
    const Offset end = first_ + (left + panels - 1) / panels;
    while (k_ < end && !search.done) {
      if (k_ >= window_end_ && k_ - last_interchange_ >= tile_columns<T>)
        open_window(least(end, search.untried_end));
      const bool found = sides_ == 1 ? take_symmetric_pivot() : take_unsymmetric_pivot();
      if (!found) interchange(k_, --search.untried_end);
      if (k_ < search.untried_end) continue;
      // The columns that failed get another pass, if any pivot has changed them since.
      search.done = k_ == front_.summed || k_ == search.pass_start;
      search.pass_start = k_;
      search.untried_end = front_.summed;
    }
    front_.eliminated = k_;
    for (int side = 0; side < sides_ && k_ < order_; ++side) update_rest(side);
  }

 private:
  using R = Real<T>;
  static constexpr int strip_columns = tile_columns<T>;
  static constexpr R negligible = negligible_pivot<R>;
  /// The rows of a packed operand that stay in the L2 cache, and the columns in a thread's piece of an
  /// update.
  static constexpr Offset block_order = sizeof(T) > sizeof(double) ? 96 : 192;

  Trapezoid<T> panel(int side) const { return {front_.panel[side], order_}; }
  T* w(int side, Offset column) const { return args_.work + side * part_ + (column - first_) * stride_; }
  T& entry(Offset i, Offset j) const { return i >= j ? panel(0).column(j)[i] : panel(1).column(i)[j]; }

  /// The operand B that updates a side's columns from `column` on with the pivots from `pivot` on.
  Operand<T> multipliers(int side, Offset column, Offset pivot) const {
    return {w(sides_ - 1 - side, pivot) + column, stride_};
  }

  void open_window(Offset limit) {
    window_start_ = k_;
    window_end_ = least(limit, k_ + 2 * strip_columns);
    for (int side = 0; side < sides_; ++side) {
      for (Offset j = k_; j < window_end_; j += strip_columns) {
        Strip<T, strip_columns> strip{.count = least(strip_columns, window_end_ - j)};
        // The rows above the diagonal are computed too, which is quicker than leaving them out, and never
        // used.
        for (Offset c = 0; c < strip.count; ++c) {
          strip.out[c] = w(side, j + c);
          strip.in[c] = panel(side).column(j + c);
        }
        subtract_product(strip, j, order_, k_ - first_, Operand<T>::of(panel(side), j, first_),
                         multipliers(side, j, first_));
      }
    }
  }

  void close_window() {
    window_end_ = 0;
    last_interchange_ = k_;
  }

  /// Sets `out` to `in`, which is a side's column j, less the updates of the pivots from `pivot` on.
  void update_column(int side, Offset j, Offset pivot, const T* in, T* out) const {
    subtract_product(Strip<T, 1>{{out}, {in}}, k_, order_, k_ - pivot, Operand<T>::of(panel(side), k_, pivot),
                     multipliers(side, j, pivot));
    for (int r = 0; r < 2; ++r) store(out + order_ + r * per_register<T>, Register<T>{});
    if constexpr (is_complex<T>) {
      if (args_.symmetry == Symmetry::hermitian) out[j].im = 0;
    }
  }

  /// Brings column k up to date in W.
  T* candidate(int side) const {
    T* column = w(side, k_);
    if (k_ < window_end_) {
      update_column(side, k_, window_start_, column, column);
    } else {
      update_column(side, k_, first_, panel(side).column(k_), column);
    }
    return column;
  }

  /// A NaN passes, so that the elimination ends and the NaN shows in D.
  bool passes(T pivot, R column_largest) const {
    const R size = max_abs(pivot);
    return !(size < args_.threshold * column_largest) || column_largest < negligible ||
           column_largest * (column_largest / size) <= args_.safe_update;
  }

  /// The fully summed row below k with the column's largest entry, or k if all those are negligible.
  Offset best_row(const T* column) const {
    Offset best = k_;
    R size = negligible;
    for (Offset i = k_ + 1; i < front_.summed; ++i) {
      if (!(max_abs(column[i]) > size)) continue;
      best = i;
      size = max_abs(column[i]);
    }
    return best;
  }

  /// Threshold partial pivoting among the fully summed rows, with the diagonal preferred.
  bool take_unsymmetric_pivot() {
    const T* column = candidate(0);
    const R size = largest(column, k_, order_);
    if (!passes(column[k_], size)) {
      close_window();
      const Offset row = best_row(column);
      if (!passes(column[row], size)) return false;
      for (Offset j = 0; j < order_; ++j) exchange(entry(k_, j), entry(row, j));
      interchange_in_work(0, k_, row);
    }
    candidate(1);
    take_single();
    return true;
  }

  /// Tries k alone, then k with its largest fully summed neighbour, then that alone (Duff and Reid 1983).
  bool take_symmetric_pivot() {
    T* column = candidate(0);
    if (passes(column[k_], largest(column, k_, order_))) {
      take_single();
      return true;
    }
    close_window();
    const Offset r = best_row(column);
    if (r == k_) return false;
    T* partner = w(0, k_ + 1);
    for (Offset i = k_; i < r; ++i) partner[i] = mirror(panel(0).column(i)[r], args_.symmetry);
    __builtin_memcpy(partner + r, panel(0).column(r) + r, (order_ - r) * sizeof(T));
    update_column(0, r, first_, partner, partner);

    const PairInverse<T> inverse(column[k_], column[r], partner[r], args_.symmetry);
    const R own = largest_outside_pair(column, r), other = largest_outside_pair(partner, r);
    const auto too_large = [&](T a, T b) {
      return args_.threshold * (max_abs(a) * own + max_abs(b) * other) > 1;
    };
    // With a coupling far below both diagonal entries, the pair's scaled determinant could overflow.
    const R coupling = max_abs(column[r]);
    const bool uncoupled = max_abs(column[k_]) / coupling * (max_abs(partner[r]) / coupling) > R(1e16);
    if (!uncoupled && !inverse.cancels && !too_large(inverse.first, inverse.below) &&
        !too_large(inverse.above, inverse.second)) {
      interchange(k_ + 1, r);
      take_pair(inverse);
      return true;
    }
    if (!passes(partner[r], largest(partner, k_, order_))) return false;
    __builtin_memcpy(column + k_, partner + k_, (order_ - k_) * sizeof(T));
    interchange(k_, r);
    take_single();
    return true;
  }

  R largest_outside_pair(T* column, Offset r) const {
    const T held = column[r];
    column[r] = 0;
    const R result = largest(column, k_ + 1, order_);
    column[r] = held;
    return result;
  }

  void take_single() {
    const bool is_zero = max_abs(w(0, k_)[k_]) < negligible;
    const T pivot = is_zero ? T(0) : w(0, k_)[k_], inverse = is_zero ? T(0) : T(1) / pivot;
    for (int side = 0; side < sides_; ++side) {
      const T* __restrict from = w(side, k_);
      T* __restrict to = panel(side).column(k_);
      for (Offset i = k_ + 1; i < order_; ++i) to[i] = from[i] * inverse;
      to[k_] = pivot;
    }
    finish_column(T(0));
  }

  void take_pair(const PairInverse<T>& inverse) {
    const T* __restrict u = w(0, k_), * __restrict v = w(0, k_ + 1);
    T* __restrict left = panel(0).column(k_), * __restrict right = panel(0).column(k_ + 1);
    for (Offset i = k_ + 2; i < order_; ++i) {
      left[i] = u[i] * inverse.first + v[i] * inverse.below;
      right[i] = u[i] * inverse.above + v[i] * inverse.second;
    }
    left[k_] = u[k_];
    left[k_ + 1] = 0;
    right[k_ + 1] = v[k_ + 1];
    finish_column(u[k_ + 1]);
    finish_column(T(0));
  }

  void finish_column(T subdiagonal) {
    args_.subdiagonal[front_.labels[0][k_]] = subdiagonal;
    if (is_complex<T> && args_.symmetry == Symmetry::hermitian) {
      T* column = w(0, k_);
      for (Offset i = k_; i < order_; ++i) column[i] = conj(column[i]);
    }
    ++k_;
  }

  void interchange_in_work(int side, Offset a, Offset b) const {
    for (Offset p = first_; p <= k_ + 1; ++p) exchange(w(side, p)[a], w(side, p)[b]);
    exchange(front_.labels[side][a], front_.labels[side][b]);
  }

  /// Exchanges both the rows and the columns a ≤ b.
  void interchange(Offset a, Offset b) const {
    if (a == b) return;
    for (int side = 0; side < sides_; ++side) {
      const Trapezoid<T> matrix = panel(side), opposite = panel(sides_ - 1 - side);
      T *left = matrix.column(a), *right = matrix.column(b);
      for (Offset j = 0; j < a; ++j) exchange(matrix.column(j)[a], matrix.column(j)[b]);
      exchange(left[a], right[b]);
      for (Offset i = a + 1; i < b; ++i) {
        const T held = left[i];
        left[i] = mirror(opposite.column(i)[b], args_.symmetry);
        opposite.column(i)[b] = mirror(held, args_.symmetry);
      }
      for (Offset i = b + 1; i < order_; ++i) exchange(left[i], right[i]);
      interchange_in_work(side, a, b);
    }
    T& corner = panel(0).column(a)[b];
    if (sides_ == 2) exchange(corner, panel(1).column(a)[b]);
    corner = mirror(corner, args_.symmetry);
  }

  /// Columns [j, j + count) of a side, which may lie in the panel or in the contribution block.
  Strip<T, strip_columns> strip_at(int side, Offset j, Offset count) const {
    const Offset summed = front_.summed;
    const Trapezoid<T> block{args_.block[side], order_ - summed};
    Strip<T, strip_columns> strip{.count = count, .diagonal = j};
    for (Offset c = 0; c < strip_columns; ++c) {
      const Offset column = j + least(c, count - 1);
      strip.out[c] = column < summed ? panel(side).column(column) : block.column(column - summed) - summed;
      strip.in[c] = column < summed || first_ > 0 ? strip.out[c] : nullptr;
    }
    return strip;
  }

  /// Subtracts the panel's product from a side's columns from k on.
  void update_rest(int side) const {
    const Offset depth = k_ - first_, rest = order_ - k_;
    const Operand<T> a = Operand<T>::of(panel(side), k_, first_), b = multipliers(side, k_, first_);
    if (rest <= block_order && (rest < 64 || depth < 16)) {  // Packing would not pay.
      for (Offset j = 0; j < rest; j += strip_columns) {
        subtract_product(strip_at(side, k_ + j, least(strip_columns, rest - j)), k_ + j, order_, depth,
                         a.below(j), b.below(j));
      }
      return;
    }
    T *packed_a = args_.work + 2 * part_, *packed_b = args_.work + 3 * part_;
    for_each_block(rest, [&](Offset begin, Offset end) {
      pack<tile_rows<T>>(a, begin, end, depth, packed_a);
      pack<strip_columns>(b, begin, end, depth, packed_b);
    });
    for_each_block(rest, [&](Offset begin, Offset end) {
      for (Offset top = begin; top < rest; top += block_order) {
        for (Offset j = begin; j < end; j += strip_columns) {
          const Offset i = most(top, j / tile_rows<T> * tile_rows<T>);
          subtract_product(strip_at(side, k_ + j, least(strip_columns, end - j)), k_ + i,
                           least(order_, k_ + top + block_order), depth,
                           Operand<T>{packed_a + i * depth, tile_rows<T>, 0, depth},
                           Operand<T>{packed_b + j * depth, strip_columns});
        }
      }
    });
  }

  template <class Body>
  static void for_each_block(Offset size, const Body& body) {
    if (size <= block_order) return body(0, size);
    const Offset blocks = (size + block_order - 1) / block_order;
    for_each_piece(static_cast<int>(blocks),
                   [&](Offset block) { body(block * block_order, least(size, (block + 1) * block_order)); });
  }

  const EliminatePanel<T>& args_;
  Front<T>& front_;
  const Offset order_;
  const int sides_;
  const Offset stride_, part_;
  const Offset first_;  ///< The panel's first pivot.
  Offset k_ = first_;   ///< The next pivot.
  /// Columns of W below `window_end_` have the updates of the pivots before `window_start_`.
  Offset window_start_ = 0, window_end_ = 0;
  Offset last_interchange_ = first_;
};

}  // namespace frontal
}  // namespace

template <class T>
template <class Level>
void EliminatePanel<T>::run(const Launch& /*launch*/) const {
  frontal::Panel<T>(*this).eliminate();
}

}  // namespace linden::kernels
