#include "dense/right_looking_lu.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "dense/gemm_timer.hpp"

namespace linden::dense {
namespace {

/// With overlap, the trailing matrix has its rows exchanged in this many parts, one after another.
constexpr Offset exchange_parts = 4;

template <class T>
std::span<std::byte> bytes_of(const MatrixView<T>& block) {
  return {reinterpret_cast<std::byte*>(block.data), block.bytes()};
}

template <class T>
std::shared_ptr<T> touched_memory(Scheduler& scheduler, Offset count) {
  std::shared_ptr<T> memory = scheduler.allocate<T>(count);
  parallel_for(count, [data = memory.get()](Offset i) { data[i] = T(0); });
  return memory;
}

}  // namespace

template <class T>
RightLookingLu<T>::RightLookingLu(DenseMatrix<T>& A, std::span<GlobalIndex> pivots, Options options)
    : A_(A),
      scheduler_(A.scheduler()),
      pivots_(pivots),
      options_(std::move(options)),
      factorizer_(A),
      panel_rows_(A.block() + (A.grid().shape.columns > 1 ? A.rows().local_size() : 0)),
      columns_(A.columns().mine().size()) {
  if (A.grid().all.size() > 1)
    panels_ = touched_memory<T>(scheduler_, steps_at_once * panel_rows_ * A.stride());
  if (A.grid().shape.rows > 1) {
    u_blocks_ = touched_memory<T>(scheduler_, std::ssize(columns_) * A.block() * A.stride());
    const Offset widest_part = std::ssize(columns_) / (options_.overlap ? exchange_parts : 1) + 1;
    buffer_ = filled(2 * widest_part * A.block() * A.block(), T(0));
  }
  if (scheduler_.devices() > 0 && options_.resident && !columns_.empty() && A.rows().local_size() > 0) {
    std::vector<double> speeds = GemmTimer(scheduler_, scalar_of<T>, A.block()).devices_then_cores();
    if (options_.shares == Options::Shares::even) std::ranges::fill(speeds, 1);
    device_of_column_ = assign_owners(std::ssize(columns_), speeds);
  }
}

template <class T>
void RightLookingLu<T>::run(const std::function<void(double)>& progress) {
  const BlockDistribution& columns = A_.columns();
  if (columns.blocks() == 0) return;
  move_shares_to_devices();
  start_panel(0);
  for (Offset k = 0; k + 1 < columns.blocks(); ++k) {
    Step& current = step(k);
    await_panel(current);
    std::span<const Offset> rest = std::span(columns.mine()).subspan(columns.blocks_before(k + 1));
    if (options_.look_ahead && columns.is_mine(k + 1)) {
      update(current, rest.first(1), /*urgent=*/true);
      rest = rest.subspan(1);
    }
    // An exchange among ranks waits for the last step's updates, which would hold the next panel up.
    const bool panel_first = options_.look_ahead && A_.grid().shape.rows > 1;
    if (panel_first) start_panel(k + 1);
    update(current, rest, /*urgent=*/false);
    if (!options_.look_ahead) retire(current);
    if (!panel_first) start_panel(k + 1);
    if (progress) progress(1 - std::pow(1 - 1.0 * columns.start(k) / A_.order(), 3));
  }
  for (Step& last : steps_) retire(last);
}

template <class T>
MatrixView<T> RightLookingLu<T>::u_of(Offset k, Offset j) const {
  const BlockDistribution& rows = A_.rows();
  const MatrixView<T> column = A_.column(j);
  if (rows.is_mine(k)) return column.part(rows.local(rows.start(k)), 0, rows.width(k), column.columns);
  return {u_blocks_.get() + A_.columns().blocks_before(j) * A_.block() * A_.stride(), rows.width(k),
          column.columns, A_.stride()};
}

/// Factors and sends panel k, or makes ready to receive it.
template <class T>
void RightLookingLu<T>::start_panel(Offset k) {
  const BlockDistribution& rows = A_.rows();
  Step& next = step(k);
  retire(next);
  const Offset width = rows.width(k), first_below = rows.local(rows.start(k + 1));
  next.k = k;
  if (panels_) {
    next.top = {panels_.get() + k % steps_at_once * panel_rows_ * A_.stride(), width, width, A_.stride()};
    next.below = next.top.part(width, 0, rows.local_size() - first_below, width);
  }
  if (A_.columns().is_mine(k)) {
    const MatrixView<T> column = A_.column(k);
    Column& state = state_of(k);
    await(state.last_job);
    if (const int device = std::exchange(state.device, -1); device >= 0) {
      const MatrixView<T> live = column.from_row(rows.local(rows.start(k)));
      scheduler_.run_guarded([&] { scheduler_.device(device).release(column.data, bytes_of(live)); });
    }
    if (rows.is_mine(k)) next.top = u_of(k, k);
    next.below = column.from_row(first_below);
    scheduler_.prepare_device_jobs();
    factorizer_.factor(k, next.top, pivots_of(k));
  }
  next.broadcast =
      Broadcast(A_.grid().along_row, A_.columns().owner(k),
                {std::as_writable_bytes(pivots_of(k)), bytes_of(next.top), bytes_of(next.below)});
}

template <class T>
void RightLookingLu<T>::await_panel(Step& step) {
  help_until([&] { return step.broadcast.has_arrived(); });
  if (A_.grid().shape.rows > 1 || scheduler_.devices() > 0)
    step.exchange.emplace(A_.grid(), A_.rows(), A_.rows().start(step.k), pivots_of(step.k));
  // Every tile needs its rows of the panel, so a device that has the room gets them once.
  const bool used_again = std::ssize(columns_) - A_.columns().blocks_before(step.k + 1) > 1;
  for (int device = 0; device < scheduler_.devices() && used_again && step.below.rows > 0; ++device) {
    scheduler_.run_guarded([&] {
      if (scheduler_.device(device).hold(bytes_of(step.below)))
        step.holders.push_back(&scheduler_.device(device));
    });
  }
}

template <class T>
void RightLookingLu<T>::update(Step& step, std::span<const Offset> columns, bool urgent) {
  const Offset count = std::ssize(columns), parts = options_.overlap ? std::min(exchange_parts, count) : 1;
  for (Offset part = 0; part < parts && count > 0; ++part) {
    const Offset begin = count * part / parts, end = count * (part + 1) / parts;
    const std::span<const Offset> some = columns.subspan(begin, end - begin);
    if (A_.grid().shape.rows > 1) exchange_rows(step, some);
    for (const Offset j : some) submit(step, j, urgent);
  }
}

template <class T>
void RightLookingLu<T>::exchange_rows(const Step& step, std::span<const Offset> columns) {
  std::vector<RowExchange::Target<T>> targets;
  for (const Offset j : columns) {
    await(state_of(j).last_job);
    scheduler_.run_guarded([&] { fetch_rows(step, j, state_of(j).device); });
    targets.push_back({A_.column(j), u_of(step.k, j).data});
  }
  step.exchange->template apply<T>(targets, buffer_);
}

template <class T>
void RightLookingLu<T>::submit(Step& step, Offset j, bool urgent) {
  Column& state = state_of(j);
  const MatrixView<T> column = A_.column(j), u = u_of(step.k, j);
  const auto compute_u = [this, &step, j, column, u, device = state.device] {
    if (A_.grid().shape.rows == 1) {
      fetch_rows(step, j, device);
      swap_rows<T>(column, A_.rows().start(step.k), pivots_of(step.k));
    }
    store_rows(step, j, device);
    scheduler_.blas().trsm(step.top, u);
  };
  state.last_job = scheduler_.submit(
      {.after = state.last_job,
       .prepare = compute_u,
       .gemm = AnyGemmArgs::of(step.below, u, column.from_row(column.rows - step.below.rows)),
       .only_for = state.device < 0 ? Scheduler::anyone : scheduler_.worker_of_device(state.device),
       .urgent = urgent});
  step.jobs.push_back(state.last_job);
}

/// Waits until nothing needs the step's panel.
template <class T>
void RightLookingLu<T>::retire(Step& step) {
  for (const Scheduler::JobHandle& job : std::exchange(step.jobs, {})) await(job);
  help_until([&] { return step.broadcast.is_over(); });
  for (DeviceClient* device : std::exchange(step.holders, {}))
    scheduler_.run_guarded([&] { device->release(step.below.data); });
}

/// A device whose share of the columns fits in its memory keeps them, and does all their updates.
template <class T>
void RightLookingLu<T>::move_shares_to_devices() {
  const std::vector<Offset>& mine = A_.columns().mine();
  if (device_of_column_.empty()) return;
  const std::size_t column_bytes = A_.column(mine[0]).bytes();
  for (int device = 0; device < scheduler_.devices(); ++device) {
    if ((std::ranges::count(device_of_column_, device) + steps_at_once) * column_bytes >
        scheduler_.device(device).room())
      continue;
    for (Offset i = 0; i < std::ssize(mine); ++i) {
      if (device_of_column_[i] != device || mine[i] == 0) continue;
      scheduler_.run_guarded([&] {
        if (scheduler_.device(device).hold(bytes_of(A_.column(mine[i])))) columns_[i].device = device;
      });
    }
  }
}

template <class T>
void RightLookingLu<T>::fetch_rows(const Step& step, Offset j, int device) const {
  if (device < 0) return;
  scheduler_.device(device).move_rows(A_.column(j).data, A_.stride() * sizeof(T),
                                      step.exchange->touched_rows(), Direction::to_host);
}

template <class T>
void RightLookingLu<T>::store_rows(const Step& step, Offset j, int device) const {
  if (device < 0) return;
  scheduler_.device(device).move_rows(A_.column(j).data, A_.stride() * sizeof(T), step.exchange->sunk_rows(),
                                      Direction::to_device);
}

template <class T>
void RightLookingLu<T>::help_until(const std::function<bool()>& condition) {
  scheduler_.help_until([&] {
    for (Step& step : steps_) step.broadcast.advance();
    return condition();
  });
}

template <class T>
void RightLookingLu<T>::await(const Scheduler::JobHandle& job) {
  if (!Scheduler::is_done(job)) help_until([&] { return Scheduler::is_done(job); });
}

#define INSTANTIATE(T) template class RightLookingLu<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
