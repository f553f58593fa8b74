#pragma once

#include <atomic>
#include <list>
#include <thread>
#include <vector>

#include "dense/devices/lane.hpp"

namespace linden::dense {

/// A thread that owns a device, and does the requests of any ranks of its node on their own memory.
/// Requests are cut into slices, and between two slices an urgent one goes first. When a rank's
/// connection closes, however it ended, its requests are dropped and its memory is freed.
class DeviceServer {
 public:
  /// Slices under way at once: one uploading, one computing, one downloading.
  static constexpr int lanes = 3;

  /// `streams` are of one device, and need not differ. It is shared equally among `ranks` ranks.
  DeviceServer(const std::vector<Executor>& streams, int ranks, bool priority);
  DeviceServer(const DeviceServer&) = delete;
  DeviceServer& operator=(const DeviceServer&) = delete;
  ~DeviceServer();

  /// For `DeviceClient`.
  const std::string& address() const { return address_; }
  void pin(int processor);

  /// The ranks whose memory it still keeps.
  int ranks_in_memory() const { return static_cast<int>(presence_.use_count()) - 1; }
  std::int64_t slices() const { return slices_; }
  /// How often a slice was started ahead of an older request's.
  std::int64_t overtakings() const { return overtakings_; }

 private:
  struct Rank {
    std::shared_ptr<const int> presence;
    Descriptor socket;
    RankMemory memory;
  };
  struct Work {
    std::shared_ptr<Rank> rank;
    Request request;
    Reply reply;
    Offset rows = 0, started_rows = 0;
    int slices_under_way = 0;
  };
  struct Slot {
    Lane lane;
    std::shared_ptr<Work> work;  ///< Whose slice is under way.
    std::weak_ptr<Work> last;
  };

  void serve();
  /// False when it is time to stop.
  bool listen(bool may_sleep);
  void accept_rank();
  /// False if the rank has gone.
  bool read_request(const std::shared_ptr<Rank>& rank);
  void start_slice(Slot& slot);
  static void finish_slice(Slot& slot);

  Executor device_;
  bool priority_;
  Handshake handshake_;
  const std::shared_ptr<const int> presence_ = std::make_shared<const int>();
  std::vector<Slot> slots_;
  std::vector<std::shared_ptr<Rank>> ranks_;
  std::list<std::shared_ptr<Work>> waiting_;
  std::atomic<std::int64_t> slices_ = 0, overtakings_ = 0;
  Descriptor listener_, stop_signal_;
  std::string address_;
  std::thread thread_;
};

}  // namespace linden::dense
