#include "dense/crew.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <thread>

#include "comm/cores.hpp"
#include "core/fail.hpp"
#include "core/trace.hpp"

namespace linden::dense {
namespace {

/// A core's tile is short, so that the driver tends its messages and urgent work finds a core. A
/// device's must outweigh the trip there.
constexpr double core_tile_seconds = 4e-3, device_tile_seconds = 20e-3;
/// Tiles are multiples of this many rows.
constexpr Offset row_step = 24;
/// One waits for its tile while the other's is under way, so the device never runs dry.
constexpr int feeders_per_device = 2;
/// An idle core looks for work this long before it sleeps; briefly, if a device's threads may want it.
constexpr double spin_seconds = 10e-3, brief_seconds = 300e-6;

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

struct Crew::Job : Order {
  enum class Stage { waiting, preparing, open } stage = Stage::waiting;
  bool tallied = true;
  Offset taken_rows = 0, done_rows = 0;
  std::vector<int> takers;  ///< Only with even shares.
  std::list<Ticket>* queue = nullptr;
  std::list<Ticket>::iterator place;
  std::atomic<bool> done = false;
};

Crew::Crew(const Communicator& comm, const Executor& cpu, int threads, DeviceSet devices,
           const Options& options)
    : options_(options), math_(cpu, Options::Gemm::linden), devices_(std::move(devices)) {
  const int servers = static_cast<int>(devices_.servers.size());
  const int wanted = options.feeder_cores >= 0 ? options.feeder_cores : std::min(servers, threads / 2);
  feeder_cores_ = servers > 0 ? wanted : 0;
  cores_ = threads - feeder_cores_;
  comm.together([&] {
    if (cores_ < 1)
      fail("feeder_cores is {}, which leaves none of this rank's {} threads to compute", wanted, threads);
    math_ = CoreMath(cpu, options.gemm);
  });
  workers_.resize(workers());

  const std::vector<int> counts = comm.all_gather(cores_);
  const int before = std::accumulate(counts.begin(), counts.begin() + comm.rank(), 0);
  const int total = std::accumulate(counts.begin(), counts.end(), 0);
  if (!options.speeds.empty() && std::ssize(options.speeds) != total)
    fail("speeds has {} values, but {} cores compute; give one for each", options.speeds.size(), total);
  for (int core = 0; core < cores_ && !options.speeds.empty(); ++core)
    workers_[core].speed_percent = options.speeds[before + core];

  const std::vector<int> processors =
      options.pin ? cores_for_threads(comm.split_by_node(), threads) : std::vector<int>();
  for (int core = 0; core < cores_ && !processors.empty(); ++core)
    workers_[core].processor = processors[core];
  for (int server = 0; server < servers && feeder_cores_ > 0 && !processors.empty(); ++server)
    devices_.servers[server]->pin(processors[cores_ + server % feeder_cores_]);

  Offset largest = 4096;
  bool gpu = false;
  for (const auto& client : devices_.clients) {
    largest = std::min(largest, client->largest_block(sizeof(std::complex<double>)));
    gpu = gpu || client->is_gpu();
  }
  largest_block_ = comm.min(largest);
  has_gpu_ = comm.any(gpu);
}

void Crew::require_room(Offset block, std::size_t row_bytes) const {
  for (const auto& client : devices_.clients) {
    if (client->fits(block, row_bytes)) continue;
    fail<ResourceError>("blocks of {} are too large for the memory of the device ({}); use {} or less", block,
                        client->name(), client->largest_block(row_bytes / block));
  }
}

void Crew::run(const std::function<void()>& drive) {
  stopping_ = false;
  std::exception_ptr error;
  std::vector<std::jthread> feeders;
  const auto stop = [&] {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    announce();
  };
  try {
    for (int feeder = 0; feeder < feeders_per_device * devices(); ++feeder)
      feeders.emplace_back([this, feeder] { work(worker_of_device(feeder / feeders_per_device)); });
  } catch (...) {
    stop();
    throw;
  }
#pragma omp parallel num_threads(cores_)
  {
    const int core = omp_get_thread_num();
    const Pinned pinned(workers_[core].processor);
    omp_set_num_threads(1);  // For a BLAS.
    if (core > 0) {
      work(core);
    } else {
      present_cores_ = omp_get_num_threads();
      try {
        drive();
      } catch (...) {
        error = std::current_exception();
      }
      stop();
    }
  }
  feeders.clear();
  for (std::list<Ticket>& queue : queues_) queue.clear();
  untaken_flops_ = 0;
  if (error) std::rethrow_exception(error);
}

Crew::Ticket Crew::submit(Order order) {
  auto job = std::make_shared<Job>();
  static_cast<Order&>(*job) = std::move(order);
  job->urgent = job->urgent && options_.priority;
  job->tallied = job->only_for != any_core;
  if (job->only_for >= 0 && !is_present(job->only_for)) job->only_for = 0;
  if (!job->prepare && job->product.m == 0) job->prepare = [] {};
  if (!job->prepare) job->stage = Job::Stage::open;
  const std::lock_guard lock(mutex_);
  job->queue = &queues_[job->urgent ? 0 : job->only_for >= cores_ ? 1 : 2];
  job->place = job->queue->insert(job->queue->end(), job);
  untaken_flops_ += job->product.flops();
  announce();
  return job;
}

bool Crew::is_done(const Ticket& job) { return !job || job->done; }

bool Crew::may_take(int worker, const Job& job) const {
  return is_present(worker) &&
         (job.only_for == anyone || job.only_for == worker || (job.only_for == any_core && is_core(worker)));
}

/// Zero if the worker should leave the job to others.
Offset Crew::tile_rows(int worker, Job& job) const {
  const Offset left = job.product.m - job.taken_rows;
  if (left == 0 || !may_take(worker, job)) return 0;
  if (job.only_for >= 0) return left;
  const double rate = workers_[worker].rate;
  double all_rates = 0;
  int sharers = 0;
  for (int other = 0; other < workers(); ++other) {
    if (!may_take(other, job)) continue;
    all_rates += workers_[other].rate > 0 ? workers_[other].rate : rate;
    ++sharers;
  }
  if (options_.shares == Options::Shares::even && job.tallied) {
    if (std::ranges::count(job.takers, worker) > 0) return 0;
    job.takers.push_back(worker);
    return std::min(left, (job.product.m + sharers - 1) / sharers);
  }
  if (rate == 0) return std::min(left, 2 * row_step);
  const double share = rate / all_rates * (job.urgent ? job.product.flops() : untaken_flops_);
  const double flops = std::min(share, rate * (is_core(worker) ? core_tile_seconds : device_tile_seconds));
  const double steps = flops / job.product.flops_per_row() / row_step;
  // A worker so slow that its least tile would keep the next panel waiting.
  if (job.urgent && worker > 0 && steps < 0.5) return 0;
  const Offset rows = row_step * std::max<Offset>(1, std::ceil(steps));
  return left < rows + rows / 4 ? left : rows;
}

Crew::Task Crew::take(int worker, const Ticket& job) {
  if (!is_done(job->after) || job->stage == Job::Stage::preparing) return {};
  job->after.reset();
  if (job->stage == Job::Stage::waiting) {
    if (!is_core(worker)) return {};
    job->stage = Job::Stage::preparing;
    return {.job = job, .prepares = true};
  }
  const Offset rows = tile_rows(worker, *job);
  if (rows == 0) return {};
  untaken_flops_ -= job->product.rows(0, rows).flops();
  return {.job = job, .first = std::exchange(job->taken_rows, job->taken_rows + rows), .rows = rows};
}

Crew::Task Crew::take_preparation(int worker) {
  for (const std::list<Ticket>& queue : queues_) {
    for (const Ticket& job : queue) {
      if (job->stage != Job::Stage::waiting) continue;
      if (Task task = take(worker, job); task.job) return task;
    }
  }
  return {};
}

Crew::Task Crew::take(int worker) {
  for (const std::list<Ticket>& queue : queues_) {
    // Devices cannot prepare jobs, so after what is urgent, a core first sees that they have work.
    if (&queue == &queues_[1] && devices() > 0 && is_core(worker)) {
      if (Task task = take_preparation(worker); task.job) return task;
    }
    for (const Ticket& job : queue) {
      if (Task task = take(worker, job); task.job) return task;
    }
  }
  return {};
}

void Crew::perform(int worker, const Task& task) {
  Job& job = *task.job;
  Worker& self = workers_[worker];
  const Product tile = job.product.rows(task.first, task.rows);
  const double start = clock_.seconds();
  attempt_as(self, [&] {
    const trace::Span span(trace::Kind::kernel, task.prepares ? "prepare an update" : "update", "rows",
                           task.rows);
    if (task.prepares) return job.prepare();
    is_core(worker) ? math_.subtract(tile) : device(worker - cores_).subtract(tile, job.urgent);
  });

  const std::lock_guard lock(mutex_);
  if (!task.prepares && job.tallied) {
    // A device has two tiles under way, and their common time counts once.
    const double end = clock_.seconds(), seconds = end - std::max(start, std::exchange(self.last_end, end));
    constexpr double memory = 0.8;
    self.tally = {self.tally.flops + tile.flops(), self.tally.seconds + seconds};
    self.recent = {memory * self.recent.flops + tile.flops(), memory * self.recent.seconds + seconds};
    self.rate = self.recent.rate();
  }
  job.stage = Job::Stage::open;
  job.done_rows += task.rows;
  if (job.done_rows == job.product.m) {
    job.queue->erase(job.place);
    job.done = true;
  }
  if (task.prepares || job.done) announce();
}

// A slow core is busy, not idle, so it sleeps only where a device's threads may want the processor.
void Crew::attempt_as(Worker& worker, const std::function<void()>& work) {
  if (worker.speed_percent == 100) return attempt(work);
  const double start = thread_seconds();
  attempt(work);
  worker.owed_seconds += (thread_seconds() - start) * (100.0 / worker.speed_percent - 1);
  const Timer wasted;
  if (devices() > 0 && worker.owed_seconds > brief_seconds)
    std::this_thread::sleep_for(std::chrono::duration<double>(worker.owed_seconds));
  while (wasted.seconds() < worker.owed_seconds) std::this_thread::yield();
  worker.owed_seconds -= wasted.seconds();
}

void Crew::announce() {
  ++changes_;
  changed_.notify_all();
}

void Crew::work(int worker) {
  const double patience = devices() > 0 ? brief_seconds : spin_seconds;
  for (std::unique_lock lock(mutex_); !stopping_;) {
    const Task task = take(worker);
    const int seen = changes_;
    lock.unlock();
    if (task.job) {
      perform(worker, task);
      lock.lock();
      continue;
    }
    idle_cores_ += is_core(worker);
    for (const Timer idle; is_core(worker) && changes_ == seen && idle.seconds() < patience;)
      std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
    idle_cores_ -= is_core(worker);
  }
}

void Crew::help_until(const std::function<bool()>& condition) {
  for (Timer idle; !condition();) {
    std::unique_lock lock(mutex_);
    if (const Task task = take(0); task.job) {
      lock.unlock();
      perform(0, task);
      idle = Timer();
    } else if (devices() > 0 && idle.seconds() > brief_seconds) {
      // The core may be wanted to feed a device. No message wakes the driver, so it only naps.
      changed_.wait_for(lock, std::chrono::microseconds(50));
    } else {
      lock.unlock();
      std::this_thread::yield();
    }
  }
}

void Crew::provide_for_devices() {
  while (devices() > 0 && present_cores_ == 1) {
    std::unique_lock lock(mutex_);
    const Task task = take_preparation(0);
    if (!task.job) return;
    lock.unlock();
    perform(0, task);
  }
}

void Crew::subtract_now(const Product& product) {
  constexpr double least_to_share = 2e6;
  if (idle_cores_ == 0 || product.flops() < least_to_share)
    return attempt_as(workers_[0], [&] { math_.subtract(product); });
  const Ticket job = submit({.product = product, .only_for = any_core, .urgent = true});
  while (!job->done) {
    std::unique_lock lock(mutex_);
    const Task task = take(0, job);
    lock.unlock();
    task.job ? perform(0, task) : std::this_thread::yield();
  }
}

void Crew::attempt(const std::function<void()>& work) {
  try {
    if (!failed_) work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Crew::rethrow_failure() {
  if (failed_) std::rethrow_exception(failure_);
}

void Crew::clear_tallies() {
  for (Worker& worker : workers_) worker.tally = {};
}

}  // namespace linden::dense
