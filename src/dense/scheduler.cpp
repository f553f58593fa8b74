#include "dense/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <thread>

#include "comm/cores.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/trace.hpp"

namespace linden::dense {
namespace {

/// A core's tile is short, so that the driver polls its messages and urgent jobs soon find a core. A
/// device's tile must be long enough to hide its transfers.
constexpr double core_tile_seconds = 4e-3, device_tile_seconds = 20e-3;
/// Tiles are multiples of this many rows.
constexpr Offset row_step = 24;
/// Two feeder threads keep one tile queued behind the running one, so the device never idles.
constexpr int feeders_per_device = 2;
/// An idle core looks for work this long before it sleeps; only briefly if feeder threads may need the core.
constexpr double spin_seconds = 10e-3, brief_seconds = 300e-6;

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

struct Scheduler::Job : JobSpec {
  enum class Stage { waiting, preparing, open } stage = Stage::waiting;
  bool measured = true;
  Offset taken_rows = 0, done_rows = 0;
  std::vector<int> takers;  ///< Only with even shares.
  std::list<JobHandle>* queue = nullptr;
  std::list<JobHandle>::iterator place;
  std::atomic<bool> done = false;
};

Scheduler::Scheduler(const Communicator& comm, const Executor& cpu, int threads, DeviceSet devices,
                     const Options& options)
    : options_(options), blas_(cpu, Options::Gemm::linden), devices_(std::move(devices)) {
  const int servers = static_cast<int>(devices_.servers.size());
  const int wanted = options.feeder_cores >= 0 ? options.feeder_cores : std::min(servers, threads / 2);
  feeder_cores_ = servers > 0 ? wanted : 0;
  cores_ = threads - feeder_cores_;
  comm.together([&] {
    if (cores_ < 1)
      fail("feeder_cores is {}, which leaves none of this rank's {} threads to compute", wanted, threads);
    blas_ = BlasKernels(cpu, options.gemm);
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

void Scheduler::require_room(Offset block, std::size_t row_bytes) const {
  for (const auto& client : devices_.clients) {
    if (client->fits(block, row_bytes)) continue;
    fail<ResourceError>("blocks of {} are too large for the memory of the device ({}); use {} or less", block,
                        client->name(), client->largest_block(row_bytes / block));
  }
}

void Scheduler::run(const std::function<void()>& drive) {
  stopping_ = false;
  const ThreadScope threads(cores_);
  present_cores_ = start_threads(cores_);
  std::exception_ptr error;
  std::vector<std::jthread> feeders;
  const auto stop = [&] {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    notify_workers();
  };
  try {
    for (int feeder = 0; feeder < feeders_per_device * devices(); ++feeder)
      feeders.emplace_back([this, feeder] { work(worker_of_device(feeder / feeders_per_device)); });
  } catch (...) {
    stop();
    throw;
  }
  for_each_part(present_cores_, [&](int core) {
    const Pinned pinned(workers_[core].processor);
    const ThreadScope one_thread(1);  // For a BLAS.
    if (core > 0) return work(core);
    try {
      drive();
    } catch (...) {
      error = std::current_exception();
    }
    stop();
  });
  feeders.clear();
  for (std::list<JobHandle>& queue : queues_) queue.clear();
  untaken_flops_ = 0;
  if (error) std::rethrow_exception(error);
}

Scheduler::JobHandle Scheduler::submit(JobSpec spec) {
  auto job = std::make_shared<Job>();
  static_cast<JobSpec&>(*job) = std::move(spec);
  job->urgent = job->urgent && options_.priority;
  job->measured = job->only_for != any_core;
  if (job->only_for >= 0 && !is_present(job->only_for)) job->only_for = 0;
  if (!job->prepare && job->gemm.m == 0) job->prepare = [] {};
  if (!job->prepare) job->stage = Job::Stage::open;
  const std::lock_guard lock(mutex_);
  job->queue = &queues_[job->urgent ? 0 : job->only_for >= cores_ ? 1 : 2];
  job->place = job->queue->insert(job->queue->end(), job);
  untaken_flops_ += job->gemm.flops();
  notify_workers();
  return job;
}

bool Scheduler::is_done(const JobHandle& job) { return !job || job->done; }

bool Scheduler::may_take(int worker, const Job& job) const {
  return is_present(worker) &&
         (job.only_for == anyone || job.only_for == worker || (job.only_for == any_core && is_core(worker)));
}

/// Zero if the worker should leave the job to others.
Offset Scheduler::tile_rows(int worker, Job& job) const {
  const Offset left = job.gemm.m - job.taken_rows;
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
  if (options_.shares == Options::Shares::even && job.measured) {
    if (std::ranges::count(job.takers, worker) > 0) return 0;
    job.takers.push_back(worker);
    return std::min(left, (job.gemm.m + sharers - 1) / sharers);
  }
  if (rate == 0) return std::min(left, 2 * row_step);
  const double share = rate / all_rates * (job.urgent ? job.gemm.flops() : untaken_flops_);
  const double flops = std::min(share, rate * (is_core(worker) ? core_tile_seconds : device_tile_seconds));
  const double steps = flops / job.gemm.flops_per_row() / row_step;
  // Skip a worker so slow that its smallest tile would delay the next panel.
  if (job.urgent && worker > 0 && steps < 0.5) return 0;
  const Offset rows = row_step * std::max<Offset>(1, std::ceil(steps));
  return left < rows + rows / 4 ? left : rows;
}

Scheduler::WorkItem Scheduler::take(int worker, const JobHandle& job) {
  if (!is_done(job->after) || job->stage == Job::Stage::preparing) return {};
  job->after.reset();
  if (job->stage == Job::Stage::waiting) {
    if (!is_core(worker)) return {};
    job->stage = Job::Stage::preparing;
    return {.job = job, .prepares = true};
  }
  const Offset rows = tile_rows(worker, *job);
  if (rows == 0) return {};
  untaken_flops_ -= job->gemm.rows(0, rows).flops();
  return {.job = job, .first = std::exchange(job->taken_rows, job->taken_rows + rows), .rows = rows};
}

Scheduler::WorkItem Scheduler::take_preparation(int worker) {
  for (const std::list<JobHandle>& queue : queues_) {
    for (const JobHandle& job : queue) {
      if (job->stage != Job::Stage::waiting) continue;
      if (WorkItem item = take(worker, job); item.job) return item;
    }
  }
  return {};
}

Scheduler::WorkItem Scheduler::take(int worker) {
  for (const std::list<JobHandle>& queue : queues_) {
    // Devices cannot prepare jobs, so a core prepares theirs right after the urgent queue.
    if (&queue == &queues_[1] && devices() > 0 && is_core(worker)) {
      if (WorkItem item = take_preparation(worker); item.job) return item;
    }
    for (const JobHandle& job : queue) {
      if (WorkItem item = take(worker, job); item.job) return item;
    }
  }
  return {};
}

void Scheduler::perform(int worker, const WorkItem& item) {
  Job& job = *item.job;
  Worker& self = workers_[worker];
  const AnyGemmArgs tile = job.gemm.rows(item.first, item.rows);
  const double start = clock_.seconds();
  run_throttled(self, [&] {
    const trace::Span span(trace::Kind::kernel, item.prepares ? "prepare an update" : "update", "rows",
                           item.rows);
    if (item.prepares) return job.prepare();
    if (is_core(worker)) return blas_.gemm(tile);
    device(worker - cores_).gemm(tile, job.urgent);
  });

  const std::lock_guard lock(mutex_);
  if (!item.prepares && job.measured) {
    // A device has two tiles under way, and their common time counts once.
    const double end = clock_.seconds();
    const double seconds = end - std::max(start, self.last_end);
    self.last_end = end;
    constexpr double decay = 0.8;
    self.throughput = {self.throughput.flops + tile.flops(), self.throughput.seconds + seconds};
    self.recent = {decay * self.recent.flops + tile.flops(), decay * self.recent.seconds + seconds};
    self.rate = self.recent.rate();
  }
  job.stage = Job::Stage::open;
  job.done_rows += item.rows;
  if (job.done_rows == job.gemm.m) {
    job.queue->erase(job.place);
    job.done = true;
  }
  if (item.prepares || job.done) notify_workers();
}

// A throttled core spins, as a slow one would be busy. It sleeps only if feeder threads may need it.
void Scheduler::run_throttled(Worker& worker, const std::function<void()>& work) {
  if (worker.speed_percent == 100) return run_guarded(work);
  const double start = thread_seconds();
  run_guarded(work);
  worker.owed_seconds += (thread_seconds() - start) * (100.0 / worker.speed_percent - 1);
  const Timer wasted;
  if (devices() > 0 && worker.owed_seconds > brief_seconds)
    std::this_thread::sleep_for(std::chrono::duration<double>(worker.owed_seconds));
  while (wasted.seconds() < worker.owed_seconds) std::this_thread::yield();
  worker.owed_seconds -= wasted.seconds();
}

void Scheduler::notify_workers() {
  ++changes_;
  changed_.notify_all();
}

void Scheduler::work(int worker) {
  const double spin_limit = devices() > 0 ? brief_seconds : spin_seconds;
  for (std::unique_lock lock(mutex_); !stopping_;) {
    const WorkItem item = take(worker);
    const int seen = changes_;
    lock.unlock();
    if (item.job) {
      perform(worker, item);
      lock.lock();
      continue;
    }
    idle_cores_ += is_core(worker);
    for (const Timer idle; is_core(worker) && changes_ == seen && idle.seconds() < spin_limit;)
      std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, [&] { return changes_ != seen; });
    idle_cores_ -= is_core(worker);
  }
}

void Scheduler::help_until(const std::function<bool()>& condition) {
  for (Timer idle; !condition();) {
    std::unique_lock lock(mutex_);
    if (const WorkItem item = take(0); item.job) {
      lock.unlock();
      perform(0, item);
      idle = Timer();
    } else if (devices() > 0 && idle.seconds() > brief_seconds) {
      // Yield the core to the feeder threads, but briefly: an MPI message does not wake the driver.
      changed_.wait_for(lock, std::chrono::microseconds(50));
    } else {
      lock.unlock();
      std::this_thread::yield();
    }
  }
}

void Scheduler::prepare_device_jobs() {
  while (devices() > 0 && present_cores_ == 1) {
    std::unique_lock lock(mutex_);
    const WorkItem item = take_preparation(0);
    if (!item.job) return;
    lock.unlock();
    perform(0, item);
  }
}

void Scheduler::gemm_now(const AnyGemmArgs& args) {
  constexpr double least_to_share = 2e6;
  if (idle_cores_ == 0 || args.flops() < least_to_share)
    return run_throttled(workers_[0], [&] { blas_.gemm(args); });
  const JobHandle job = submit({.gemm = args, .only_for = any_core, .urgent = true});
  while (!job->done) {
    std::unique_lock lock(mutex_);
    const WorkItem item = take(0, job);
    lock.unlock();
    if (item.job) {
      perform(0, item);
    } else {
      std::this_thread::yield();
    }
  }
}

void Scheduler::run_guarded(const std::function<void()>& work) {
  try {
    if (!failed_) work();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void Scheduler::rethrow_failure() {
  if (failed_) std::rethrow_exception(failure_);
}

void Scheduler::reset_throughput() {
  for (Worker& worker : workers_) worker.throughput = {};
}

}  // namespace linden::dense
