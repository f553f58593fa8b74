#include "graph/metis.hpp"

#include <metis.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <mutex>

#include "core/fail.hpp"

namespace linden {
namespace {

/// METIS seeds and draws from the process's `rand()`. It also traps SIGTERM and SIGABRT, and puts their
/// handlers back without their flags. One call at a time runs under this guard, which undoes both.
class MetisGuard {
 public:
  MetisGuard() {
    // METIS would take a SIGTERM for an error of its own, so the signal waits until the handler is back.
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &terminate, &callers_mask_);
    sigaction(SIGTERM, nullptr, &on_terminate_);
    sigaction(SIGABRT, nullptr, &on_abort_);
    callers_random_state_ = initstate(1, reinterpret_cast<char*>(random_state_.data()), sizeof random_state_);
  }
  MetisGuard(const MetisGuard&) = delete;
  MetisGuard& operator=(const MetisGuard&) = delete;
  ~MetisGuard() {
    setstate(callers_random_state_);
    sigaction(SIGABRT, &on_abort_, nullptr);
    sigaction(SIGTERM, &on_terminate_, nullptr);
    pthread_sigmask(SIG_SETMASK, &callers_mask_, nullptr);
  }

 private:
  static inline std::mutex mutex_;
  std::lock_guard<std::mutex> lock_{mutex_};
  sigset_t callers_mask_{};
  struct sigaction on_terminate_{}, on_abort_{};
  std::array<std::int32_t, 32> random_state_{};  ///< As large as the default, so it gives the same numbers.
  char* callers_random_state_ = nullptr;
};

/// An array that METIS only reads, in METIS's type; copied only if that differs. Null if it is empty.
template <class To>
class Argument {
 public:
  template <class Array>
  explicit Argument(const Array& items) {
    if (items.empty()) return;
    if constexpr (std::is_same_v<typename Array::value_type, To>) {
      data_ = const_cast<To*>(items.data());
    } else {
      converted_.assign(items.begin(), items.end());
      data_ = converted_.data();
    }
  }
  To* data() const { return data_; }

 private:
  HostVector<To> converted_;
  To* data_ = nullptr;
};

/// Checked beforehand, since METIS prints when an allocation fails.
void require_room(const Graph& graph) {
  const Offset vertices = graph.vertices();
  const Offset entries = graph.offsets.back() + vertices;
  if (2 * entries > std::numeric_limits<idx_t>::max())
    fail<ResourceError>("{} entries are too many for the 32-bit indices of METIS", entries);
  const std::size_t wanted = 60 * entries + 120 * vertices;
  if (const std::size_t free = available_host_bytes(); wanted > free) {
    fail<ResourceError>("METIS needs about {} MiB for {} rows, and {} MiB are free", wanted >> 20, vertices,
                        free >> 20);
  }
}

}  // namespace

HostVector<LocalIndex> nested_dissection(const Graph& graph) {
  if (graph.adjacency.empty()) return identity_permutation(graph.vertices());
  require_room(graph);
  idx_t vertices = graph.vertices();
  const Argument<idx_t> offsets(graph.offsets), adjacency(graph.adjacency);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_PFACTOR] = 400;  // Vertices with 40 times the mean degree go last.
  HostVector<idx_t> perm(vertices), iperm(vertices);
  const MetisGuard guard;
  const int status = METIS_NodeND(&vertices, offsets.data(), adjacency.data(), nullptr, options.data(),
                                  perm.data(), iperm.data());
  if (status != METIS_OK)
    fail<ResourceError>("METIS could not order {} rows; it probably ran out of memory", vertices);
  return {perm.begin(), perm.end()};
}

HostVector<int> partition_graph(const Graph& graph, int parts, const PartitionWeights& weights) {
  require_room(graph);
  idx_t vertices = graph.vertices(), constraints = 1, part_count = parts, edge_cut = 0;
  const Argument<idx_t> offsets(graph.offsets), adjacency(graph.adjacency);
  const Argument<idx_t> vertex_weights(weights.vertices), edge_weights(weights.edges);
  const Argument<real_t> shares(weights.parts);
  HostVector<idx_t> part_of(vertices);
  const MetisGuard guard;
  const int status = METIS_PartGraphKway(&vertices, &constraints, offsets.data(), adjacency.data(),
                                         vertex_weights.data(), nullptr, edge_weights.data(), &part_count,
                                         shares.data(), nullptr, nullptr, &edge_cut, part_of.data());
  if (status != METIS_OK)
    fail<ResourceError>("METIS could not partition {} vertices; it probably ran out of memory", vertices);
  return {part_of.begin(), part_of.end()};
}

}  // namespace linden
