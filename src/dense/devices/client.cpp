#include "dense/devices/client.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace linden::dense {

using Kind = Request::Kind;

DeviceClient::DeviceClient(const std::string& address) : socket_(connect_locally(address)) {
  if (!receive_message(socket_, bytes_in(handshake_))) fail_for_lack_of_server();
}

// A lane holds a block of U, and at least half as many rows of L and of C.
bool DeviceClient::fits(Offset block, std::size_t row_bytes) const {
  return 2 * (block + 1) * row_bytes <= handshake_.lane_bytes;
}

Offset DeviceClient::largest_block(std::size_t entry_bytes) const {
  constexpr std::size_t most_padding = 128;
  Offset block = 1;
  while (fits(2 * block, 2 * block * entry_bytes + most_padding)) block *= 2;
  return block;
}

void DeviceClient::attach(const Descriptor& file, std::span<std::byte> bytes) {
  call({.kind = Kind::attach, .start = bytes.data(), .bytes = bytes}, &file);
}

void DeviceClient::detach(void* start) noexcept {
  try {
    call({.kind = Kind::detach, .start = static_cast<std::byte*>(start)});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a server that has gone holds nothing.
  }
}

bool DeviceClient::hold(std::span<std::byte> bytes) {
  return bytes.size() <= room() &&
         call({.kind = Kind::hold, .start = bytes.data(), .bytes = bytes}) == Reply::Code::done;
}

void DeviceClient::release(void* start, std::span<std::byte> wanted) {
  call({.kind = Kind::release, .start = static_cast<std::byte*>(start), .bytes = wanted});
}

void DeviceClient::move_rows(void* start, std::size_t row_bytes, std::span<const Offset> rows,
                             Direction direction) {
  Request request{.kind = direction == Direction::to_host ? Kind::fetch_rows : Kind::store_rows,
                  .urgent = true,
                  .start = static_cast<std::byte*>(start),
                  .bytes = {static_cast<std::byte*>(start), row_bytes}};
  for (; !rows.empty(); rows = rows.subspan(request.row_count)) {
    request.row_count = static_cast<Offset>(std::min(rows.size(), Request::most_rows));
    std::ranges::copy(rows.first(request.row_count), request.rows.begin());
    call(request);
  }
}

void DeviceClient::gemm(const AnyGemmArgs& args, bool urgent) {
  if (args.flops() > 0) call({.kind = Kind::gemm, .urgent = urgent, .gemm = args});
}

Reply::Code DeviceClient::call(Request request, const Descriptor* file) {
  std::unique_lock lock(mutex_);
  request.ticket = ++tickets_;
  lock.unlock();
  if (!send_message(socket_, bytes_in(request), file)) fail_for_lack_of_server();
  lock.lock();
  while (!replies_.contains(request.ticket)) {
    if (std::exchange(listening_, true)) {
      replied_.wait(lock);
      continue;
    }
    lock.unlock();
    Reply reply;
    const bool alive = receive_message(socket_, bytes_in(reply));
    lock.lock();
    listening_ = false;
    replied_.notify_all();
    if (!alive) fail_for_lack_of_server();
    replies_[reply.ticket] = reply;
  }
  const Reply reply = replies_.extract(request.ticket).mapped();
  if (reply.code == Reply::Code::failed) throw ResourceError(reply.message.data());
  return reply.code;
}

void DeviceClient::fail_for_lack_of_server() const {
  fail<ResourceError>("the rank that serves the device {} has gone", name());
}

}  // namespace linden::dense
