#include "comm/nccl.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/shared_library.hpp"
#include "exec/gpu/device_backend.hpp"

namespace linden {
namespace {

/// The few calls of NCCL 2 that are needed, so that building needs no NCCL.
struct Library {
  using Identity = std::array<char, 128>;
  static constexpr int float64 = 8, sum = 0;

  Library() {
    const SharedLibrary library({"libnccl.so.2"}, SharedLibrary::Binding::now);
    if (!library)
      fail<ResourceError>("exchange.reductions is nccl, but NCCL did not load: {}", library.failure());
    const auto find = [&]<class Function>(Function*& function, const char* name) {
      function = library.require<Function>(name);
    };
    find(new_identity, "ncclGetUniqueId");
    find(join, "ncclCommInitRank");
    find(all_reduce, "ncclAllReduce");
    find(leave, "ncclCommDestroy");
    find(explain, "ncclGetErrorString");
  }

  void check(int status, std::string_view action) const {
    if (status != 0) fail<ResourceError>("NCCL failed to {}: {}", action, explain(status));
  }

  int (*new_identity)(Identity*) = nullptr;
  int (*join)(ncclComm**, int ranks, Identity, int rank) = nullptr;
  int (*all_reduce)(const void* in, void* out, std::size_t count, int type, int operation, ncclComm*,
                    void* stream) = nullptr;
  int (*leave)(ncclComm*) = nullptr;
  const char* (*explain)(int) = nullptr;
};

const Library& nccl() {
  static const Library library;
  return library;
}

}  // namespace

Nccl::Nccl(const Communicator& comm, Executor executor) : executor_(std::move(executor)) {
  Library::Identity identity{};
  comm.together([&] {
    if (executor_.name() != "cuda") {
      fail("exchange.reductions is nccl, which needs the cuda back end, but rank {} works on {}", comm.rank(),
           executor_.name());
    }
    const Library& library = nccl();
    if (comm.rank() == 0) library.check(library.new_identity(&identity), "start");
  });
  const Library::Identity first = comm.all_gather(identity).front();
  int status = 0;
  // NCCL takes the thread's current device.
  gpu::driver_of(executor_.backend()).as_current([&] {
    status = nccl().join(&group_, comm.size(), first, comm.rank());
  });
  comm.together([&] { nccl().check(status, "connect the ranks"); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the library.
Nccl::~Nccl() { nccl().leave(group_); }

void Nccl::start_sum(double* values, std::size_t count) const {
  void* stream = gpu::driver_of(executor_.backend()).native_stream();
  nccl().check(nccl().all_reduce(values, values, count, Library::float64, Library::sum, group_, stream),
               "sum");
}

}  // namespace linden
