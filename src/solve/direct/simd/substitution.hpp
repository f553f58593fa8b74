#pragma once

// Triangular solves with fronts, for one SIMD level. A front's rows are gathered into a dense array w. With
// one right-hand side a register holds several rows of w; with more, it holds part of one row.

#include "solve/direct/simd/tile.hpp"

namespace linden::kernels {
namespace {
namespace frontal {

/// One front's part in a substitution. `Single` says that there is one right-hand side.
template <class T, bool Single>
class Substitution {
 public:
  Substitution(const SubstitutionArgs<T>& args, const Front<T>& front)
      : args_(args), front_(front), order_(front.order), pivots_(front.eliminated), w_(args.work) {}

  void forward(Symmetry symmetry, const T* subdiagonal) const {
    const LocalIndex* labels = front_.labels[args_.forward_side];
    gather(args_.y, labels, 0, front_.summed);
    gather(args_.y, front_.boundary, front_.summed, order_);
    solve_lower({front_.panel[args_.forward_side], order_});
    solve_diagonal(symmetry, subdiagonal);
    scatter(args_.y, labels, 0, front_.summed);
    scatter(args_.y, front_.boundary, front_.summed, order_);
  }

  void backward() const {
    const LocalIndex* labels = front_.labels[args_.backward_side];
    gather(args_.y, front_.labels[args_.forward_side], 0, pivots_);
    gather(args_.x, labels + pivots_, pivots_, front_.summed);
    gather(args_.x, front_.boundary, front_.summed, order_);
    solve_transposed({front_.panel[args_.backward_side], order_});
    scatter(args_.x, labels, 0, pivots_);
  }

 private:
  static constexpr int group = Single ? 4 : tile_columns<T>;

  Offset width() const { return Single ? 1 : args_.width; }
  T* row(Offset i) const { return w_ + i * width(); }

  void copy_row(T* __restrict to, const T* __restrict from) const {
    for (Offset c = 0; c < width(); ++c) to[c] = from[c];
  }
  void gather(const T* from, const LocalIndex* places, Offset begin, Offset end) const {
    for (Offset i = begin; i < end; ++i) copy_row(row(i), from + places[i - begin] * width());
  }
  void scatter(T* to, const LocalIndex* places, Offset begin, Offset end) const {
    for (Offset i = begin; i < end; ++i) copy_row(to + places[i - begin] * width(), row(i));
  }
  void subtract_row(T* __restrict to, T factor, const T* __restrict from) const {
    for (Offset c = 0; c < width(); ++c) to[c] -= factor * from[c];
  }

  Strip<T, group> rows_as_strip(Offset begin, Offset end) const {
    Strip<T, group> strip{.count = end - begin};
    for (Offset i = begin; i < end; ++i) strip.in[i - begin] = strip.out[i - begin] = row(i);
    return strip;
  }

  void solve_lower(Trapezoid<T> l) const {
    constexpr Offset panel = Single ? 8 : 8 * group;  // Columns of L that are read side by side.
    const auto solve_triangle = [&](Offset begin, Offset end) {
      for (Offset j = begin; j < end; ++j) {
        for (Offset i = j + 1; i < end; ++i) subtract_row(row(i), l.column(j)[i], row(j));
      }
    };
    for (Offset first = 0; first < pivots_; first += panel) {
      const Offset last = least(pivots_, first + panel);
      if constexpr (Single) {
        solve_triangle(first, last);
        subtract_product(Strip<T, 1>{{w_}, {w_}}, last, order_, last - first, Operand<T>::of(l, last, first),
                         Operand<T>{row(first), 1});
      } else {
        for (Offset i = first, end = 0; i < order_; i = end) {
          end = least(i + group, i < last ? last : order_);
          subtract_product(rows_as_strip(i, end), 0, width(), least(i, last) - first,
                           Operand<T>{row(first), width()}, Operand<T>::of(l, i, first));
          if (i < last) solve_triangle(i, end);
        }
      }
    }
  }

  void solve_diagonal(Symmetry symmetry, const T* subdiagonal) const {
    const Trapezoid<T> d{front_.panel[0], order_};
    for (Offset k = 0; k < pivots_; ++k) {
      const T pivot = d.column(k)[k], below = subdiagonal[front_.labels[0][k]];
      T* u = row(k);
      if (max_abs(below) == 0) {
        const T inverse = max_abs(pivot) == 0 ? T(0) : T(1) / pivot;
        for (Offset c = 0; c < width(); ++c) u[c] = mirror(inverse * u[c], symmetry);
        continue;
      }
      T* v = row(++k);
      const PairInverse<T> inverse(pivot, below, d.column(k)[k], symmetry);
      for (Offset c = 0; c < width(); ++c) {
        const T upper = inverse.first * u[c] + inverse.above * v[c];
        v[c] = mirror(inverse.below * u[c] + inverse.second * v[c], symmetry);
        u[c] = mirror(upper, symmetry);
      }
    }
  }

  void solve_transposed(Trapezoid<T> l) const {
    for (Offset end = pivots_; end > 0; end -= group) {
      const Offset begin = most(0, end - group);
      if constexpr (Single) {
        subtract_dots(l, begin, end);
      } else {
        TransposedOperand<T> columns;
        for (Offset c = 0; c < group; ++c) columns.rows[c] = l.column(least(begin + c, end - 1)) + end;
        subtract_product(rows_as_strip(begin, end), 0, width(), order_ - end, Operand<T>{row(end), width()},
                         columns);
      }
      for (Offset i = end - 1; i > begin; --i) {
        for (Offset j = begin; j < i; ++j) subtract_row(row(j), l.column(j)[i], row(i));
      }
    }
  }

  /// Takes from each of w's entries [begin, end) the product of its column of L with the entries from `end`
  /// on.
  void subtract_dots(Trapezoid<T> l, Offset begin, Offset end) const {
    constexpr int lanes = per_register<T>;
    const T* columns[group];
    for (Offset c = 0; c < group; ++c) columns[c] = l.column(least(begin + c, end - 1));
    Register<T> sums[group][reals<T>] = {};
    // The columns are taken from the last to the first, which no hardware prefetcher foresees.
    const Offset bytes_back = most(group * (order_ - begin + group) * sizeof(T), 4096);
    Offset i = end;
    for (; i + lanes <= order_; i += lanes) {
      const Register<T> x = load(w_ + i);
#pragma GCC unroll 4
      for (int c = 0; c < group; ++c) {
        prefetch_ahead(columns[c] + i, -bytes_back);
        sums[c][0] += load(columns[c] + i) * x;
        if constexpr (is_complex<T>) sums[c][1] += load(columns[c] + i) * times_i<T>(x);
      }
    }
    T totals[group] = {};
    for (int c = 0; c < group; ++c) {
      for (int lane = 0; lane < lanes; ++lane) {
        if constexpr (is_complex<T>) {
          totals[c] += T(sums[c][0][2 * lane] - sums[c][0][2 * lane + 1],
                         sums[c][1][2 * lane + 1] - sums[c][1][2 * lane]);
        } else {
          totals[c] += sums[c][0][lane];
        }
      }
    }
    for (; i < order_; ++i) {
      for (int c = 0; c < group; ++c) totals[c] += columns[c][i] * w_[i];
    }
    for (Offset j = begin; j < end; ++j) w_[j] -= totals[j - begin];
  }

  const SubstitutionArgs<T>& args_;
  const Front<T>& front_;
  const Offset order_, pivots_;
  T* const w_;
};

}  // namespace frontal
}  // namespace

template <class T>
template <class Level>
void ForwardSubstitution<T>::run(const Launch& /*launch*/) const {
  for (Offset f = 0; f < args.count; ++f) {
    if (args.width == 1) {
      frontal::Substitution<T, true>(args, args.fronts[f]).forward(symmetry, subdiagonal);
    } else {
      frontal::Substitution<T, false>(args, args.fronts[f]).forward(symmetry, subdiagonal);
    }
  }
}

template <class T>
template <class Level>
void BackSubstitution<T>::run(const Launch& /*launch*/) const {
  for (Offset f = args.count - 1; f >= 0; --f) {
    if (args.width == 1) {
      frontal::Substitution<T, true>(args, args.fronts[f]).backward();
    } else {
      frontal::Substitution<T, false>(args, args.fronts[f]).backward();
    }
  }
}

}  // namespace linden::kernels
