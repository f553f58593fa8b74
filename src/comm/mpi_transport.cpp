#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <optional>
#include <thread>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/fortran_handle.hpp"
#include "comm/launcher.hpp"
#include "comm/mpi_devices.hpp"
#include "comm/polling.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "core/timer.hpp"
#include "core/trace.hpp"
#include "linden/mpi.hpp"

namespace linden {
namespace {

constexpr int message_tag = 0, first_announcement_tag = 1;

/// MPI counts in int, so longer messages go in pieces.
template <class Post>
void in_pieces(void* data, std::size_t bytes, const Post& post) {
  constexpr std::size_t longest = std::size_t{1} << 30;
  for (std::size_t done = 0; done < bytes; done += longest) {
    post(static_cast<char*>(data) + done, static_cast<int>(std::min(longest, bytes - done)));
  }
}

MPI_Op operation(Combine how) {
  return how == Combine::sum ? MPI_SUM : how == Combine::max ? MPI_MAX : MPI_MIN;
}

/// `MPI_Abort` may leave through `exit`, whose handlers must then not wait for the other ranks.
bool aborting = false;

bool finalized() {
  int done = 0;
  MPI_Finalized(&done);
  return done != 0;
}

/// Calls `done` until it is true or the time is up.
template <class Done>
bool poll_for(double seconds, const Done& done) {
  for (const Timer timer; !done(); std::this_thread::yield()) {
    if (timer.seconds() >= seconds) return false;
  }
  return true;
}

bool are_complete(std::span<MPI_Request> requests) {
  int all = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &all, MPI_STATUSES_IGNORE);
  return all != 0;
}

void wait_for(std::vector<MPI_Request>& requests) {
  if (requests.empty()) return;
  const trace::Span span(trace::Kind::call, "wait for messages");
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

/// The wait of a destructor. If an exception is on its way, the other ranks may be waiting for a message that
/// this one will now never send, so it gives up in time and withdraws its first requests, the `receives`.
void wait_or_withdraw(std::vector<MPI_Request>& requests, std::size_t receives, bool unwinding) {
  if (!unwinding) return wait_for(requests);
  if (poll_for(Communicator::patience_seconds, [&] { return are_complete(requests); })) return;
  for (MPI_Request& request : std::span(requests).first(receives)) {
    int complete = 0;
    MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
    if (!complete) MPI_Cancel(&request);
  }
  // A receive that was already matched still writes to its buffer, which is about to be freed.
  poll_for(Communicator::patience_seconds, [&] { return are_complete(std::span(requests).first(receives)); });
}

struct Requests final : Polled {
  ~Requests() override { wait_or_withdraw(pending, receives, std::uncaught_exceptions() > exceptions); }
  bool done() override { return are_complete(pending); }
  void wait() {
    wait_for(pending);
    pending.clear();
    receives = 0;
  }
  std::vector<MPI_Request> pending;
  std::size_t receives = 0;  ///< The first of those.
  int exceptions = std::uncaught_exceptions();
  std::optional<trace::Span> under_way;
};

/// Calls MPI_Irecv and MPI_Isend, or their persistent twins, for each message. Returns the receives' number.
template <class Receive, class Send>
std::size_t post(MPI_Comm comm, std::span<const Message> sends, std::span<const Message> receives,
                 Receive receive, Send send, std::vector<MPI_Request>& requests) {
  const auto post_all = [&](std::span<const Message> messages, auto call) {
    for (const Message& message : messages) {
      in_pieces(message.data, message.bytes, [&](char* piece, int count) {
        call(piece, count, MPI_BYTE, message.rank, message_tag, comm, &requests.emplace_back());
      });
    }
  };
  requests.reserve(sends.size() + receives.size());
  post_all(receives, receive);
  const std::size_t posted = requests.size();
  post_all(sends, send);
  return posted;
}

class PersistentChannel final : public Channel {
 public:
  PersistentChannel(MPI_Comm comm, std::span<const Message> sends, std::span<const Message> receives) {
    receives_ = post(comm, sends, receives, MPI_Recv_init, MPI_Send_init, requests_);
  }
  PersistentChannel(const PersistentChannel&) = delete;
  PersistentChannel& operator=(const PersistentChannel&) = delete;
  ~PersistentChannel() override {
    if (finalized()) return;
    wait_or_withdraw(requests_, receives_, std::uncaught_exceptions() > 0);
    for (MPI_Request& request : requests_) MPI_Request_free(&request);
  }

  // MPI_Startall need not keep the pieces of a long message in order.
  void start() override {
    for (MPI_Request& request : requests_) MPI_Start(&request);
  }
  void wait() override { wait_for(requests_); }

 private:
  std::vector<MPI_Request> requests_;
  std::size_t receives_ = 0;
};

class NonblockingChannel final : public Channel {
 public:
  NonblockingChannel(MPI_Comm comm, std::vector<Message> sends, std::vector<Message> receives)
      : comm_(comm), sends_(std::move(sends)), receives_(std::move(receives)) {}

  void start() override {
    requests_.receives = post(comm_, sends_, receives_, MPI_Irecv, MPI_Isend, requests_.pending);
  }
  void wait() override { requests_.wait(); }

 private:
  MPI_Comm comm_;
  std::vector<Message> sends_, receives_;
  Requests requests_;
};

class AlltoallvChannel final : public Channel {
 public:
  AlltoallvChannel(MPI_Comm comm, int ranks, std::span<const Message> sends,
                   std::span<const Message> receives)
      : comm_(comm), out_(ranks, sends), in_(ranks, receives) {}

  void start() override {
    MPI_Ialltoallv(out_.buffer, out_.counts.data(), out_.places.data(), MPI_BYTE, in_.buffer,
                   in_.counts.data(), in_.places.data(), MPI_BYTE, comm_, &requests_.pending.emplace_back());
  }
  void wait() override { requests_.wait(); }

 private:
  struct Side {
    Side(int ranks, std::span<const Message> messages)
        : buffer(messages.empty() ? nullptr : static_cast<char*>(messages[0].data)),
          counts(ranks),
          places(ranks) {
      for (const Message& message : messages) {
        const std::size_t place = static_cast<char*>(message.data) - buffer;
        if (place + message.bytes > std::numeric_limits<int>::max())
          fail<ResourceError>("MPI_Ialltoallv cannot carry 2 GiB of ghosts; change exchange.messages");
        counts[message.rank] = static_cast<int>(message.bytes);
        places[message.rank] = static_cast<int>(place);
      }
    }
    char* buffer;
    std::vector<int> counts, places;
  };

  MPI_Comm comm_;
  Side out_, in_;
  Requests requests_;
};

// Open MPI before 5 and MPICH before 4 say only how they were built, or assert, so they are not asked.
bool mpi_is_gpu_aware([[maybe_unused]] std::string_view backend) {
#if defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
  if (backend != "cuda" && backend != "hip") return false;
  int supported = 0;
  MPIX_GPU_query_support(backend == "cuda" ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &supported);
  return supported != 0;
#elif defined(CRAY_MPICH_VERSION)
  const char* enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return (backend == "cuda" || backend == "hip") && enabled && std::string_view(enabled) == "1";
#elif defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
  int (*query)() = nullptr;
  const char* name = backend == "cuda" ? "MPIX_Query_cuda_support" : "MPIX_Query_rocm_support";
  return (backend == "cuda" || backend == "hip") && SharedLibrary{""}.find(name, query) && query() == 1;
#else
  return false;
#endif
}

class MpiTransport final : public Transport {
 public:
  /// Takes `comm` over.
  explicit MpiTransport(MPI_Comm comm) : comm_(comm) {
    // No return code is read, so a handler of the caller's that returns must not be inherited.
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Comm_dup(comm_, &meeting_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    if (finalized()) return;
    MPI_Comm_free(&meeting_);
    MPI_Comm_free(&comm_);
  }

  MPI_Comm comm() const { return comm_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void all_reduce(std::span<double> values, Combine how) const override {
    const trace::Span span(trace::Kind::call, "all-reduce", "values", std::ssize(values));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation(how),
                  comm_);
  }
  void all_reduce(std::span<std::int64_t> values, Combine how) const override {
    const trace::Span span(trace::Kind::call, "all-reduce", "values", std::ssize(values));
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, operation(how),
                  comm_);
  }
  std::unique_ptr<InFlight> start_sum(std::span<double> values) const override {
    auto requests = std::make_unique<Requests>();
    requests->under_way.emplace(trace::Kind::message, "all-reduce", "values", std::ssize(values));
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, comm_,
                   &requests->pending.emplace_back());
    return requests;
  }
  void all_gather(const void* mine, void* all, std::size_t bytes) const override {
    const trace::Span span(trace::Kind::call, "all-gather");
    MPI_Allgather(mine, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_);
  }
  // NBX (Hoefler, Siebert and Lumsdaine 2010): a rank enters a barrier once its synchronous sends have been
  // received, and takes messages until all ranks are there. A rank that is through may already announce
  // again, so two tags take turns.
  std::vector<Parcel> announce(std::span<const Parcel> sent) const override {
    const trace::Span span(trace::Kind::call, "find neighbours", "sent", std::ssize(sent));
    const int tag = first_announcement_tag + static_cast<int>(announcements_++ % 2);
    std::vector<MPI_Request> sends(sent.size());
    for (std::size_t k = 0; k < sent.size(); ++k)
      MPI_Issend(&sent[k].count, 1, MPI_INT64_T, sent[k].rank, tag, comm_, &sends[k]);
    std::vector<Parcel> received;
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int over = 0; !over;) {
      int arrived = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, tag, comm_, &arrived, &status);
      if (arrived) {
        Parcel& parcel = received.emplace_back(Parcel{status.MPI_SOURCE, 0});
        MPI_Recv(&parcel.count, 1, MPI_INT64_T, parcel.rank, tag, comm_, MPI_STATUS_IGNORE);
      } else if (barrier != MPI_REQUEST_NULL) {
        MPI_Test(&barrier, &over, MPI_STATUS_IGNORE);
      } else if (are_complete(sends)) {
        MPI_Ibarrier(comm_, &barrier);
      }
    }
    return received;
  }
  void broadcast(void* data, std::size_t bytes, int root) const override {
    const trace::Span span(trace::Kind::call, "broadcast", "bytes", static_cast<std::int64_t>(bytes));
    in_pieces(data, bytes, [&](char* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, root, comm_); });
  }

  std::unique_ptr<InFlight> start(std::span<const Message> sends,
                                  std::span<const Message> receives) const override {
    auto requests = std::make_unique<Requests>();
    requests->under_way.emplace(trace::Kind::message, "messages", "sent", std::ssize(sends));
    requests->receives = post(comm_, sends, receives, MPI_Irecv, MPI_Isend, requests->pending);
    return requests;
  }

  std::unique_ptr<Channel> open(std::vector<Message> sends, std::vector<Message> receives,
                                ExchangeOptions::Messages how) const override {
    using Messages = ExchangeOptions::Messages;
    if (how == Messages::alltoallv) return std::make_unique<AlltoallvChannel>(comm_, size_, sends, receives);
    if (sends.empty() && receives.empty()) return nullptr;
    if (how == Messages::persistent) return std::make_unique<PersistentChannel>(comm_, sends, receives);
    return std::make_unique<NonblockingChannel>(comm_, std::move(sends), std::move(receives));
  }

  bool reaches(std::string_view backend) const override { return mpi_is_gpu_aware(backend); }

  std::unique_ptr<Transport> split(int colour) const override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(comm_, colour < 0 ? MPI_UNDEFINED : colour, rank_, &part);
    return colour < 0 ? nullptr : std::make_unique<MpiTransport>(part);
  }
  std::unique_ptr<Transport> split_by_node() const override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    return std::make_unique<MpiTransport>(node);
  }

  bool meet(double seconds) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(meeting_, &request);
    return poll_for(seconds, [&] { return are_complete({&request, 1}); });
  }

  bool is_first_to_fail(double seconds) const override {
    const auto notify = [&](int begin, int end) {
      for (int other = begin; other < end; ++other) {
        MPI_Request notice = MPI_REQUEST_NULL;
        MPI_Isend(nullptr, 0, MPI_BYTE, other, 0, meeting_, &notice);
        MPI_Request_free(&notice);
      }
    };
    notify(rank_ + 1, size_);
    const bool told = poll_for(seconds, [&] {
      int arrived = 0;
      MPI_Iprobe(MPI_ANY_SOURCE, 0, meeting_, &arrived, MPI_STATUS_IGNORE);
      return arrived != 0;
    });
    if (!told) notify(0, rank_);  // A lower rank may still fail before the job has ended.
    return !told;
  }

  [[noreturn]] void abort(int status) const override {
    aborting = true;
    // On any other communicator MPICH has each rank call `exit` from inside MPI, and the status is lost.
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  MPI_Comm comm_, meeting_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
  mutable unsigned announcements_ = 0;
};

void require_running_mpi() {
  if (!mpi_is_running()) fail("a context on a communicator must be made between MPI_Init and MPI_Finalize");
}

bool started_here = false;

void finalize() {
  if (!aborting && !finalized()) MPI_Finalize();
}

void start_mpi() {
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  started_here = true;
  std::atexit(finalize);
  if (provided < MPI_THREAD_FUNNELED)
    fail<ResourceError>("this MPI allows no threads; Linden needs MPI_THREAD_FUNNELED");
}

std::shared_ptr<const Transport> duplicate(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) fail("the communicator is MPI_COMM_NULL; only its members may make a context");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(comm, &joins_two_groups);
  if (joins_two_groups) fail("the communicator joins two groups; merge them with MPI_Intercomm_merge");
  MPI_Comm own = MPI_COMM_NULL;
  if (MPI_Comm_dup(comm, &own) != MPI_SUCCESS)
    fail<ResourceError>("MPI could not duplicate the communicator");
  return std::make_shared<MpiTransport>(own);
}

}  // namespace

// Exit handlers run in the reverse of their order.
void finalize_mpi_before_runtimes() {
  if (started_here) std::atexit(finalize);
}

bool mpi_is_running() {
  int started = 0;
  MPI_Initialized(&started);
  return started && !finalized();
}

std::shared_ptr<const Transport> mpi_world() {
  const JobLauncher launcher = JobLauncher::find();
  int running = 0;
  MPI_Initialized(&running);
  if (!running) {
    if (!launcher.present) return nullptr;  // A lone MPI_Init costs half a second.
    start_mpi();
  }
  std::shared_ptr<const Transport> world = duplicate(MPI_COMM_WORLD);
  if (started_here) launcher.require_joined(world->size());
  return world;
}

Context make_context(MPI_Comm comm, const ContextOptions& options) {
  require_running_mpi();
  return context_on(Communicator(duplicate(comm)), options);
}

Communicator from_fortran_handle(int handle) {
  require_running_mpi();
  const MPI_Comm comm = MPI_Comm_f2c(handle);
  if (comm == MPI_Comm{}) fail("comm is {}, which is not MPI_Comm_c2f of a communicator", handle);
  return Communicator(duplicate(comm));
}

int to_fortran_handle(const Communicator& comm) {
  return MPI_Comm_c2f(comm.transport_ ? dynamic_cast<const MpiTransport&>(*comm.transport_).comm()
                                      : MPI_COMM_SELF);
}

}  // namespace linden
