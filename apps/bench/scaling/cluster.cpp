#include "bench/scaling/cluster.hpp"

#include <filesystem>

#include "core/fail.hpp"
#include "core/json_text.hpp"
#include "io/source.hpp"

namespace linden::bench {

void Cluster::describe(OptionReader& v) {
  constexpr Bounds amount{1, 1e18}, share{0.001, 1}, seconds{0, 1};
  v("version", version, {1, 1}, "The version of the machine format");
  v("gpus_per_node", gpus_per_node, {1, 1024}, "Consecutive ranks that share a node");
  v("memory_bytes", memory_bytes, amount, "Of one GPU");
  v("memory_bytes_per_second", memory_bytes_per_second, amount, "The nominal bandwidth of one GPU");
  v("stream_efficiency", stream_efficiency, share, "The share of that which a pass over vectors reaches");
  v("product_efficiency", product_efficiency, share, "The share that a sparse product reaches");
  v("entries_per_second", entries_per_second, amount, "The most that a product does, however few its bytes");
  v("launch_seconds", launch_seconds, seconds, "The host's time to launch a kernel or a copy");
  v("kernel_seconds", kernel_seconds, seconds, "The GPU's time for an empty kernel");
  v("wait_seconds", wait_seconds, seconds, "From the end of a GPU's work until a waiting host goes on");
  v("message_seconds", message_seconds, seconds, "The host's time to start one send or receive of a halo");
  v("staging_seconds", staging_seconds, seconds, "MPI's time to copy one message out of, or into, a GPU");
  v("host_bytes_per_second", host_bytes_per_second, amount, "Between a GPU and its host, each way");
  v("cells_per_second", cells_per_second, amount, "The hexahedra that a GPU assembles");
  v("node_bytes_per_second", node_bytes_per_second, amount, "Between two GPUs of a node, each way");
  v("node_latency_seconds", node_latency_seconds, seconds, "Of a message within a node");
  v("network_bytes_per_second", network_bytes_per_second, amount, "Between a GPU and the network, each way");
  v("network_latency_seconds", network_latency_seconds, seconds, "Of a message between nodes");
  v("jitter_seconds", jitter_seconds, seconds,
    "A product or a sum on n nodes loses √n - 1 times this to stragglers");
}

Cluster load_cluster(const std::string& name) {
  if (name == "jupiter") return {};
  if (name == "jureca") {
    return {.memory_bytes = 40e9,
            .memory_bytes_per_second = 1555e9,
            .entries_per_second = 0.58e12,
            .host_bytes_per_second = 25e9,
            .cells_per_second = 2e8,
            .node_bytes_per_second = 100e9,
            .network_bytes_per_second = 12.5e9};
  }
  if (std::error_code error; !std::filesystem::exists(name, error))
    fail("--machine {}: that is neither jupiter, jureca nor a file", name);
  return read_options<Cluster>(parse_machine_file(io::read_small_file(Communicator(), name), name));
}

}  // namespace linden::bench
