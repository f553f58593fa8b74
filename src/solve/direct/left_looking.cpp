#include "solve/direct/left_looking.hpp"

#include "solve/direct/front_memory.hpp"
#include "solve/direct/scalar_elimination.hpp"

namespace linden::direct {
namespace {

constexpr Offset unpruned = -1;

/// A triangle in compressed columns, which grows a column at a time.
template <class S>
struct Columns {
  HostVector<Offset> offsets;
  HostVector<LocalIndex> rows;
  HostVector<S> values;

  Offset begin(LocalIndex k) const { return offsets[k]; }
  Offset end(LocalIndex k) const { return offsets[k + 1]; }

  void clear() {
    offsets.assign(1, 0);
    rows.clear();
  }

  /// Ends the column whose rows have been appended.
  void close() {
    offsets.push_back(std::ssize(rows));
    if (rows.size() <= values.size()) return;
    require_room(static_cast<double>(rows.capacity() * sizeof(S)), "the fill of its pivoting");
    values.resize(rows.capacity());
  }

  void swap_entries(Offset a, Offset b) {
    std::swap(rows[a], rows[b]);
    std::swap(values[a], values[b]);
  }
};

/// It factors Bᵀ, whose columns are B's rows. A row is named by its place in the order of elimination, and
/// keeps that name when pivoting moves it. A column of L starts with its pivot. A column of U also holds the
/// entries above its diagonal block, which the elimination leaves as they are.
template <class S>
class LeftLookingFactors final : public Factors<S> {
 public:
  LeftLookingFactors(std::shared_ptr<const Pattern> B, Pattern blocks, double most_flops)
      : B_(std::move(B)),
        blocks_(std::move(blocks)),
        n_(B_->rows()),
        name_of_(invert(blocks_.indices)),
        most_flops_(most_flops) {}

  // The pattern of the last factors serves again if the same pivots are picked, so the bits are those of a
  // first factorization.
  bool factor(std::span<const S> entries, const PivotRule& given, const Poll& poll) override {
    // An interchange here costs far less than a delay in a front, so the threshold can be stricter.
    const PivotRule rule{.threshold = std::max(given.threshold, 0.1)};
    if (!std::exchange(complete_, false) || !sweep</*Symbolic=*/false>(entries, rule, poll)) {
      start_pattern();
      if (!sweep</*Symbolic=*/true>(entries, rule, poll)) return false;
    }
    complete_ = true;
    return true;
  }

  double reusable_bytes() const override {
    return static_cast<double>((L_.values.size() + U_.values.size()) * (sizeof(S) + sizeof(LocalIndex)));
  }
  std::span<const LocalIndex> order() const override { return blocks_.indices; }
  Offset work_size(Offset width) const override { return 2 * width * n_; }

  // Within a solve, the unknown of step k is kept in the place of that step's pivot row.
  const S* substitute(bool transposed, Offset width, std::span<S> work) const override {
    S *x = work.data(), *spare = x + n_ * width;
    const auto permute_by = [&](const HostVector<LocalIndex>& source) {
      if (interchanges_ == 0) return;
      for (Offset i = 0; i < n_; ++i) std::copy_n(x + source[i] * width, width, spare + i * width);
      x = spare;
    };
    if (!transposed) permute_by(step_of_);
    with_interleaved(x, width, [&](auto y) { transposed ? solve(y) : solve_transposed(y); });
    if (transposed) permute_by(row_at_);
    return x;
  }

  PivotCounts counts() const override {
    return {.entries = L_.offsets.back() + U_.offsets.back(), .off_diagonal = interchanges_};
  }

  HostVector<S> pivots() const override {
    HostVector<S> diagonal(n_);
    for (LocalIndex k = 0; k < n_; ++k) diagonal[k] = L_.values[L_.begin(k)];
    return diagonal;
  }

  int sign_of_interchanges() const override { return interchanges_ % 2 == 0 ? 1 : -1; }

 private:
  void start_pattern() {
    for (Columns<S>* triangle : {&L_, &U_}) {
      triangle->clear();
      triangle->offsets.reserve(n_ + 1);
      triangle->rows.reserve(B_->indices.size() + n_);
    }
    row_at_ = step_of_ = identity_permutation(n_);
    preferred_.resize(n_);
    last_seen_.assign(n_, -1);
    pruned_end_.assign(n_, unpruned);
    interchanges_ = 0;
  }

  /// Computes all columns; `Symbolic` finds their patterns too.
  template <bool Symbolic>
  bool sweep(std::span<const S> entries, const PivotRule& rule, const Poll& poll) {
    x_.assign(n_, S(0));
    Offset updates = 0, next_poll = updates_between_polls;
    for (LocalIndex block = 0; block < blocks_.rows(); ++block) {
      const auto first = static_cast<LocalIndex>(blocks_.offsets[block]);
      for (LocalIndex k = first; k < blocks_.offsets[block + 1]; ++k) {
        if constexpr (Symbolic) find_pattern(k, first);
        updates += solve_for_column(k, first, entries);
        const Offset pivot = find_pivot(k, rule);
        if constexpr (Symbolic) {
          move_to_diagonal(k, pivot);
          prune(k, first);
        } else if (pivot != L_.begin(k)) {
          return false;
        }
        store_multipliers(k);
        if (2 * static_cast<double>(updates) > most_flops_) return false;
        if (!poll || updates < next_poll) continue;
        next_poll = updates + updates_between_polls;
        poll();
      }
    }
    return true;
  }

  /// Appends the rows that column k reaches in the graph of L: pivot rows to U, in topological order, and the
  /// others to L.
  void find_pattern(LocalIndex k, LocalIndex first) {
    const auto visit = [&](LocalIndex row) {
      if (std::exchange(last_seen_[row], k) == k) return;
      const LocalIndex j = step_of_[row];
      if (j >= k) {
        L_.rows.push_back(row);
      } else if (j < first) {
        U_.rows.push_back(row);
      } else {
        path_.push_back({row, L_.begin(j) + 1, pruned_end_[j] == unpruned ? L_.end(j) : pruned_end_[j]});
      }
    };
    preferred_[k] = row_at_[k];
    visit(preferred_[k]);
    for (const LocalIndex i : B_->row(blocks_.indices[k])) {
      visit(name_of_[i]);
      while (!path_.empty()) {
        Visit& top = path_.back();
        if (top.next < top.end) {
          visit(L_.rows[top.next++]);
        } else {
          U_.rows.push_back(top.row);
          path_.pop_back();
        }
      }
    }
    std::reverse(U_.rows.begin() + U_.offsets.back(), U_.rows.end());
    L_.close();
    U_.close();
  }

  /// Stores column k of U, and leaves that of L in `x_`. Returns the number of updates.
  Offset solve_for_column(LocalIndex k, LocalIndex first, std::span<const S> entries) {
    const LocalIndex source = blocks_.indices[k];
    S* const x = x_.data();
    for (Offset p = B_->offsets[source]; p < B_->offsets[source + 1]; ++p)
      x[name_of_[B_->indices[p]]] = entries[p];
    Offset updates = 1;
    for (Offset p = U_.begin(k); p < U_.end(k); ++p) {
      const S u = U_.values[p] = std::exchange(x[U_.rows[p]], S(0));
      const LocalIndex j = step_of_[U_.rows[p]];
      if (j < first) continue;
      for (Offset q = L_.begin(j) + 1; q < L_.end(j); ++q) x[L_.rows[q]] -= L_.values[q] * u;
      updates += L_.end(j) - L_.begin(j) - 1;
    }
    return updates;
  }

  /// The position in L of the preferred row if that passes, or else of the largest entry with the least name.
  Offset find_pivot(LocalIndex k, const PivotRule& rule) const {
    const auto begin = L_.rows.begin() + L_.begin(k), end = L_.rows.begin() + L_.end(k);
    Real<S> largest = 0;
    for (auto row = begin; row != end; ++row) largest = std::max(largest, pivot_size(x_[*row]));
    if (rule.passes(pivot_size(x_[preferred_[k]]), largest))
      return std::find(begin, end, preferred_[k]) - L_.rows.begin();
    const auto rank = [&](LocalIndex row) { return std::pair(pivot_size(x_[row]) != largest, row); };
    return std::ranges::min_element(begin, end, {}, rank) - L_.rows.begin();
  }

  /// The row that gives way becomes the preferred one of the column that loses its own.
  void move_to_diagonal(LocalIndex k, Offset pivot) {
    const LocalIndex row = L_.rows[pivot], displaced = row_at_[k];
    if (row == displaced) return;
    std::swap(L_.rows[pivot], L_.rows[L_.begin(k)]);
    std::swap(row_at_[k], row_at_[step_of_[row]]);
    std::swap(step_of_[row], step_of_[displaced]);
    ++interchanges_;
  }

  /// If both U(j, k) and L(k, j) are there, a search reaches column j's later rows through column k
  /// (Eisenstat and Liu 1993).
  void prune(LocalIndex k, LocalIndex first) {
    for (Offset p = U_.begin(k); p < U_.end(k); ++p) {
      const LocalIndex j = step_of_[U_.rows[p]];
      if (j < first || pruned_end_[j] != unpruned) continue;
      const auto end = L_.rows.begin() + L_.end(j);
      if (std::find(L_.rows.begin() + L_.begin(j), end, row_at_[k]) == end) continue;
      Offset kept = L_.begin(j) + 1;
      for (Offset q = kept; q < L_.end(j); ++q) {
        if (step_of_[L_.rows[q]] <= k) L_.swap_entries(q, kept++);
      }
      pruned_end_[j] = kept;
    }
  }

  void store_multipliers(LocalIndex k) {
    const S pivot = x_[row_at_[k]], inverse = inverse_of(pivot);
    for (Offset q = L_.begin(k); q < L_.end(k); ++q)
      L_.values[q] = std::exchange(x_[L_.rows[q]], S(0)) * inverse;
    L_.values[L_.begin(k)] = inverse == S(0) && is_finite(pivot) ? S(0) : pivot;
  }

  void solve(auto x) const {
    for (LocalIndex block = blocks_.rows() - 1; block >= 0; --block) {
      const auto first = static_cast<LocalIndex>(blocks_.offsets[block]);
      const auto end = static_cast<LocalIndex>(blocks_.offsets[block + 1]);
      for (LocalIndex k = first; k < end; ++k) {
        for (Offset q = L_.begin(k) + 1; q < L_.end(k); ++q) x.subtract(L_.rows[q], L_.values[q], row_at_[k]);
      }
      for (LocalIndex k = end - 1; k >= first; --k) {
        x.scale(row_at_[k], inverse_of(L_.values[L_.begin(k)]));
        for (Offset p = U_.begin(k); p < U_.end(k); ++p) x.subtract(U_.rows[p], U_.values[p], row_at_[k]);
      }
    }
  }

  void solve_transposed(auto x) const {
    const auto subtract_column = [&](const Columns<S>& M, LocalIndex k, Offset begin) {
      x.subtract_sum(row_at_[k], M.values.data(), begin, M.end(k), [&](Offset p) { return M.rows[p]; });
    };
    for (LocalIndex block = 0; block < blocks_.rows(); ++block) {
      const auto first = static_cast<LocalIndex>(blocks_.offsets[block]);
      const auto end = static_cast<LocalIndex>(blocks_.offsets[block + 1]);
      for (LocalIndex k = first; k < end; ++k) {
        subtract_column(U_, k, U_.begin(k));
        x.scale(row_at_[k], inverse_of(L_.values[L_.begin(k)]));
      }
      for (LocalIndex k = end - 1; k >= first; --k) subtract_column(L_, k, L_.begin(k) + 1);
    }
  }

  struct Visit {
    LocalIndex row;
    Offset next, end;
  };

  std::shared_ptr<const Pattern> B_;
  Pattern blocks_;
  LocalIndex n_;
  HostVector<LocalIndex> name_of_;
  double most_flops_;

  Columns<S> L_, U_;
  HostVector<LocalIndex> row_at_, step_of_;  ///< The pivot row of each step, and the inverse.
  HostVector<LocalIndex> preferred_;         ///< The row that was on the diagonal when each step began.
  LocalIndex interchanges_ = 0;
  bool complete_ = false;

  HostVector<S> x_;  ///< The current column, scattered; zero between columns.
  HostVector<LocalIndex> last_seen_;
  HostVector<Offset> pruned_end_;
  std::vector<Visit> path_;
};

}  // namespace

template <class S>
std::unique_ptr<Factors<S>> left_looking_factors(std::shared_ptr<const Pattern> B, Pattern blocks,
                                                 double most_flops) {
  return std::make_unique<LeftLookingFactors<S>>(std::move(B), std::move(blocks), most_flops);
}

#define INSTANTIATE(S) \
  template std::unique_ptr<Factors<S>> left_looking_factors(std::shared_ptr<const Pattern>, Pattern, double);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::direct
