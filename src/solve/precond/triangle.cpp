#include "solve/precond/triangle.hpp"

#include "kernels/triangle.hpp"

namespace linden {

// The entry nearest the diagonal goes last, since it waits for the row just solved.
template <class T>
template <class Body>
void Triangle<T>::for_each_entry(const Body& body) const {
  const HostVector<Offset>& offsets = *host_offsets_;
  const Offset step = half_ == Half::lower ? 1 : -1;
  for_each_row(offsets, [&](LocalIndex k) {
    const LocalIndex row = schedule_->rows[k];
    Offset from = half_ == Half::lower ? pattern_->offsets[row] : pattern_->offsets[row + 1] - 1;
    for (Offset to = offsets[k]; to < offsets[k + 1]; ++to, from += step) body(row, from, to);
  });
}

template <class T>
Triangle<T>::Triangle(const Executor& executor, std::shared_ptr<const Pattern> pattern, Half half,
                      std::span<const LocalIndex> names)
    : executor_(executor),
      pattern_(std::move(pattern)),
      half_(half),
      schedule_(std::make_shared<const Schedule>(executor_->is_host()
                                                     ? Schedule::for_threads(*pattern_, half)
                                                     : Schedule::for_device(*pattern_, half))) {
  const std::span<const LocalIndex> order = schedule_->rows;
  const auto count = static_cast<LocalIndex>(order.size());
  HostVector<Offset> offsets(count + 1);
  parallel_for(count, [&](LocalIndex k) {
    const auto [begin, end] = entries_in(half, *pattern_, order[k]);
    offsets[k + 1] = end - begin;
  });
  HostVector<LocalIndex> indices(accumulate_offsets(offsets));
  host_offsets_ = std::make_shared<const HostVector<Offset>>(std::move(offsets));
  for_each_entry([&](LocalIndex /*row*/, Offset from, Offset to) {
    indices[to] = names.empty() ? pattern_->indices[from] : names[pattern_->indices[from]];
  });
  indices_ = upload(*executor_, std::move(indices));
  offsets_ = share<Offset>(*executor_, *host_offsets_, host_offsets_);
  tasks_ = share<LocalIndex>(*executor_, schedule_->tasks, schedule_);
  if (names.empty()) {
    rows_ = share(*executor_, order, schedule_);
  } else {
    HostVector<LocalIndex> rows(count);
    parallel_for(count, [&](LocalIndex k) { rows[k] = names[order[k]]; });
    rows_ = upload(*executor_, std::move(rows));
  }
}

template <class T>
void Triangle<T>::set_values(std::span<const T> values, std::span<const T> inverse) {
  values_ = inverse_ = {};  // Freed first, so that their memory serves again.
  HostVector<T> scaled(indices_.size()), d(inverse.size());
  for_each_entry([&](LocalIndex row, Offset from, Offset to) { scaled[to] = inverse[row] * values[from]; });
  parallel_for(static_cast<LocalIndex>(d.size()), [&](LocalIndex k) { d[k] = inverse[schedule_->rows[k]]; });
  values_ = upload(*executor_, std::move(scaled));
  inverse_ = upload(*executor_, std::move(d));
}

template <class T>
void Triangle<T>::substitute(const T* d, double factor, const T* r, T* z) const {
  const std::vector<LocalIndex>& stages = schedule_->stages;
  for (int stage = 0; stage < schedule_->stage_count(); ++stage) {
    executor_->map(stages[stage + 1] - stages[stage],
                   kernels::Substitute<T>{.N = {offsets_.data(), indices_.data(), values_.data()},
                                          .ranges = tasks_.data() + stages[stage],
                                          .rows = rows_.data(),
                                          .d = d,
                                          .factor = static_cast<Real<T>>(factor),
                                          .r = r,
                                          .z = z});
  }
}

#define INSTANTIATE(T) template class Triangle<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
