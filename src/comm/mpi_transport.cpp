#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "comm/transport.hpp"
#include "core/timer.hpp"

namespace linden {
namespace {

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

bool finalized() {
  int done = 0;
  MPI_Finalized(&done);
  return done != 0;
}

struct Requests final : InFlight {
  ~Requests() override { MPI_Waitall(static_cast<int>(pending.size()), pending.data(), MPI_STATUSES_IGNORE); }
  std::vector<MPI_Request> pending;
};

class MpiTransport final : public Transport {
 public:
  /// Takes `comm` over.
  explicit MpiTransport(MPI_Comm comm) : comm_(comm) {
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

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void all_reduce(std::span<double> values, Combine how) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation(how),
                  comm_);
  }
  void all_reduce(std::span<std::int64_t> values, Combine how) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, operation(how),
                  comm_);
  }
  std::unique_ptr<InFlight> start_sum(std::span<double> values) const override {
    auto requests = std::make_unique<Requests>();
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, comm_,
                   &requests->pending.emplace_back());
    return requests;
  }
  void all_gather(const void* mine, void* all, std::size_t bytes) const override {
    MPI_Allgather(mine, static_cast<int>(bytes), MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE, comm_);
  }
  void all_to_all(const void* out, void* in, std::size_t bytes) const override {
    MPI_Alltoall(out, static_cast<int>(bytes), MPI_BYTE, in, static_cast<int>(bytes), MPI_BYTE, comm_);
  }
  void broadcast(void* data, std::size_t bytes, int root) const override {
    in_pieces(data, bytes, [&](char* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, root, comm_); });
  }

  std::unique_ptr<InFlight> start(std::span<const Message> sends,
                                  std::span<const Message> receives) const override {
    auto requests = std::make_unique<Requests>();
    for (const Message& message : receives) {
      in_pieces(message.data, message.bytes, [&](char* piece, int count) {
        MPI_Irecv(piece, count, MPI_BYTE, message.rank, 0, comm_, &requests->pending.emplace_back());
      });
    }
    for (const Message& message : sends) {
      in_pieces(message.data, message.bytes, [&](char* piece, int count) {
        MPI_Isend(piece, count, MPI_BYTE, message.rank, 0, comm_, &requests->pending.emplace_back());
      });
    }
    return requests;
  }

  std::unique_ptr<Transport> split(int colour) const override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(comm_, colour, rank_, &part);
    return std::make_unique<MpiTransport>(part);
  }
  std::unique_ptr<Transport> split_by_node() const override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    return std::make_unique<MpiTransport>(node);
  }

  bool meet(double seconds) const override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(meeting_, &request);
    int met = 0;
    for (const Timer timer; !met && timer.seconds() < seconds; std::this_thread::yield()) {
      MPI_Test(&request, &met, MPI_STATUS_IGNORE);
    }
    return met != 0;
  }

  [[noreturn]] void abort(int status) const override {
    MPI_Abort(comm_, status);
    std::_Exit(status);
  }

 private:
  MPI_Comm comm_, meeting_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
};

}  // namespace

std::shared_ptr<const Transport> mpi_world() {
  int running = 0;
  MPI_Initialized(&running);
  if (!running) {
    if (!started_by_launcher()) return nullptr;  // A lone MPI_Init costs half a second.
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    std::atexit([] {
      if (!finalized()) MPI_Finalize();
    });
  }
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  return std::make_shared<MpiTransport>(own);
}

}  // namespace linden
