#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "dense/devices/protocol.hpp"
#include "exec/backend.hpp"

namespace linden::dense {

/// A rank's connection to a device's server. Calls return when the work is done, and several threads may
/// make them at once. If the device fails or its server has gone, they throw a ResourceError.
class DeviceClient {
 public:
  explicit DeviceClient(const std::string& address);

  std::string name() const { return handshake_.name.data(); }
  bool is_gpu() const { return handshake_.is_gpu; }
  int sharers() const { return handshake_.sharers; }
  /// The bytes that this rank may ask the device to hold.
  std::size_t room() const { return handshake_.room; }
  /// Whether the device can work on block columns with such rows.
  bool fits(Offset block, std::size_t row_bytes) const;
  Offset largest_block(std::size_t entry_bytes) const;

  /// The other calls take addresses in attached memory. `bytes` is where this rank has mapped `file`.
  void attach(const Descriptor& file, std::span<std::byte> bytes);
  void detach(void* start) noexcept;

  /// Copies the bytes to the device, if there is room. A GEMM then uses that copy for its A or its C.
  [[nodiscard]] bool hold(std::span<std::byte> bytes);
  /// Ends a hold, after copying `wanted` back.
  void release(void* start, std::span<std::byte> wanted = {});
  /// Copies some rows of a held matrix.
  void move_rows(void* start, std::size_t row_bytes, std::span<const Offset> rows, Direction direction);

  void gemm(const AnyGemmArgs& args, bool urgent);

 private:
  Reply::Code call(Request request, const Descriptor* file = nullptr);
  [[noreturn]] void fail_for_lack_of_server() const;

  Descriptor socket_;
  Handshake handshake_;
  std::mutex mutex_;
  std::condition_variable replied_;
  std::map<std::uint64_t, Reply> replies_;
  std::uint64_t tickets_ = 0;
  bool listening_ = false;  ///< Whether one of the callers is reading the socket for all.
};

}  // namespace linden::dense
