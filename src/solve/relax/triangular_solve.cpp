#include "solve/relax/triangular_solve.hpp"

#include "solve/relax/triangular_kernels.hpp"

namespace linden {

// The entry nearest the diagonal goes last, since it waits for the row just solved.
template <class T, class W>
template <class Body>
void TriangularSolve<T, W>::for_each_entry(const Body& body) const {
  const HostVector<Offset>& offsets = *host_offsets_;
  const Offset step = uplo_ == Uplo::lower ? 1 : -1;
  for_each_row(offsets, [&](LocalIndex k) {
    const LocalIndex row = schedule_->rows[k];
    Offset from = uplo_ == Uplo::lower ? pattern_->offsets[row] : pattern_->offsets[row + 1] - 1;
    for (Offset to = offsets[k]; to < offsets[k + 1]; ++to, from += step) body(row, from, to);
  });
}

template <class T, class W>
TriangularSolve<T, W>::TriangularSolve(const Executor& executor, std::shared_ptr<const Pattern> pattern,
                                       Uplo uplo, std::span<const LocalIndex> names, int block_size)
    : executor_(executor),
      pattern_(std::move(pattern)),
      uplo_(uplo),
      block_size_(block_size),
      schedule_(std::make_shared<const LevelSchedule>(
          executor_->is_host() ? LevelSchedule::for_threads(*pattern_, uplo, block_size)
                               : LevelSchedule::for_device(*pattern_, uplo))) {
  const std::span<const LocalIndex> order = schedule_->rows;
  const auto count = static_cast<LocalIndex>(order.size());
  const auto first_entry = [&](LocalIndex i) { return (names.empty() ? i : names[i]) * block_size; };
  HostVector<Offset> offsets(count + 1);
  parallel_for(count, [&](LocalIndex k) {
    const auto [begin, end] = entries_in(uplo, *pattern_, order[k]);
    offsets[k + 1] = end - begin;
  });
  HostVector<LocalIndex> indices(accumulate_offsets(offsets));
  host_offsets_ = std::make_shared<const HostVector<Offset>>(std::move(offsets));
  for_each_entry([&](LocalIndex /*row*/, Offset from, Offset to) {
    indices[to] = first_entry(pattern_->indices[from]);
  });
  indices_ = upload(*executor_, std::move(indices));
  offsets_ = share<Offset>(*executor_, *host_offsets_, host_offsets_);
  tasks_ = share<LocalIndex>(*executor_, schedule_->tasks, schedule_);
  HostVector<LocalIndex> rows(count);
  parallel_for(count, [&](LocalIndex k) { rows[k] = first_entry(order[k]); });
  rows_ = upload(*executor_, std::move(rows));
}

template <class T, class W>
void TriangularSolve<T, W>::set_values(std::span<const T> values, std::span<const T> inverse) {
  values_ = {};  // Freed first, so that its memory serves again.
  HostVector<W> scaled(indices_.size());
  HostVector<T> d(inverse.size());
  for_each_entry([&](LocalIndex row, Offset from, Offset to) {
    scaled[to] = static_cast<W>(inverse[row] * values[from]);
  });
  parallel_for(static_cast<LocalIndex>(d.size()), [&](LocalIndex k) { d[k] = inverse[schedule_->rows[k]]; });
  set_stored(std::move(scaled), std::move(d));
}

template <class T, class W>
void TriangularSolve<T, W>::set_stored(HostVector<W> scaled, HostVector<T> inverse) {
  values_ = upload(*executor_, std::move(scaled));
  inverse_ = upload(*executor_, std::move(inverse));
}

template <class T, class W>
void TriangularSolve<T, W>::substitute(const T* d, double factor, const T* r, T* z) const {
  const std::vector<LocalIndex>& stages = schedule_->stages;
  for (int stage = 0; stage < schedule_->stage_count(); ++stage) {
    executor_->map(stages[stage + 1] - stages[stage],
                   kernels::Substitute<T, W>{.size = block_size_,
                                             .N = {offsets_.data(), indices_.data(), values_.data()},
                                             .ranges = tasks_.data() + stages[stage],
                                             .rows = rows_.data(),
                                             .d = d,
                                             .factor = static_cast<Real<T>>(factor),
                                             .r = r,
                                             .z = z});
  }
}

#define INSTANTIATE(T) template class TriangularSolve<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)
template class TriangularSolve<double, float>;

}  // namespace linden
