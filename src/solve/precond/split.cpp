#include "solve/precond/split.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "kernels/split.hpp"
#include "sparse/assemble.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

void check(const SplitOptions& options) {
  if (options.first_rows > 0 && options.period > 0) fail("schur takes first_rows or period, not both");
  for (const int position : options.positions) {
    if (position >= options.period)
      fail("schur's positions must be below its period, which is {}; one is {}", options.period, position);
  }
}

bool given_as_second(const SplitOptions& options, GlobalIndex row) {
  if (options.period == 0) return row >= options.first_rows;
  const GlobalIndex position = row % options.period;
  if (options.positions.empty()) return position == options.period - 1;
  return std::find(options.positions.begin(), options.positions.end(), position) != options.positions.end();
}

}  // namespace

template <class T>
Split<T>::Split(const Matrix<T>& A, const SplitOptions& options) : owned_(A.layout().owned()) {
  check(options);
  const Layout& whole = A.layout();
  const bool given = options.first_rows > 0 || options.period > 0;
  const HostVector<T> d = diagonal(data_of(A).owned);
  for (LocalIndex row = 0; row < whole.owned(); ++row)
    rows_[given ? given_as_second(options, whole.first() + row) : d[row] == T(0)].push_back(row);
  for (const int part : {0, 1}) {
    const Layout& layout = layouts_.emplace_back(
        layout_on(executor_of(whole), comm_of(whole), static_cast<LocalIndex>(rows_[part].size())));
    if (layout.global() == 0 && given)
      fail("schur's options leave none of the {} rows for the {} block", whole.global(),
           part == 0 ? "first" : "second");
    if (layout.global() == 0) {
      fail<Breakdown>("{} row has a zero diagonal, so schur needs its blocks given by first_rows or period",
                      part == 0 ? "every" : "no");
    }
    parallel_for(layout.owned(), [&](LocalIndex k) { owned_[rows_[part][k]] = {layout.first() + k, part}; });
    shared_rows_[part] = upload(executor_of(whole), rows_[part]);
  }
  ghosts_ = data_of(A).halo->fetch(owned_.data());
}

template <class T>
Matrix<T> Split<T>::block(const Matrix<T>& A, int row_part, int column_part) const {
  const auto for_each_entry = [&](LocalIndex k, const auto& body) {
    const LocalIndex row = rows_[row_part][k];
    for (const auto& [entries, places] :
         {std::pair{&data_of(A).owned, owned_.data()}, {&data_of(A).ghost, ghosts_.data()}}) {
      for (Offset at = entries->begin(row); at < entries->end(row); ++at) {
        const Place place = places[entries->index(at)];
        if (place.part == column_part && entries->value(at) != T(0)) body(place.index, entries->value(at));
      }
    }
  };
  const LocalIndex rows = layout(row_part).owned();
  GlobalRows<T> kept{filled<Offset>(rows + 1, 0), {}, {}};
  parallel_for(rows,
               [&](LocalIndex k) { for_each_entry(k, [&](GlobalIndex, T) { ++kept.offsets[k + 1]; }); });
  kept.columns.resize(accumulate_offsets(kept.offsets));
  kept.values.resize(kept.columns.size());
  for_each_row(kept.offsets, [&](LocalIndex k) {
    Offset to = kept.offsets[k];
    for_each_entry(
        k, [&](GlobalIndex column, T value) { kept.columns[to] = column, kept.values[to++] = value; });
  });
  sort_and_merge(kept);
  return make_matrix(layout(row_part), layout(column_part), std::move(kept));
}

template <class T>
void Split<T>::take(int part, const Vector<T>& whole, Vector<T>& piece) const {
  map(layout(part),
      kernels::Gather<T>{.from = shared_rows_[part].data(), .x = whole.data(), .y = piece.data()});
}

template <class T>
void Split<T>::put(int part, const Vector<T>& piece, Vector<T>& whole) const {
  map(layout(part),
      kernels::PutPart<T>{.to = shared_rows_[part].data(), .x = piece.data(), .y = whole.data()});
}

#define INSTANTIATE(T) template class Split<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
