#include "dense/devices/protocol.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/fail.hpp"

namespace linden::dense {
namespace {

constexpr socklen_t name_offset = offsetof(sockaddr_un, sun_path);

void check(bool succeeded, std::string_view action) {
  if (!succeeded) fail<ResourceError>("could not {}: {}", action, std::strerror(errno));
}

Descriptor local_socket() {
  Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  check(made.get() >= 0, "make a socket for a device's server");
  return made;
}

/// A message, with room for one open file.
struct Envelope {
  Envelope(void* data, std::size_t bytes, bool with_file) : content{data, bytes} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    header.msg_control = with_file ? control.data() : nullptr;
    header.msg_controllen = with_file ? control.size() : 0;
  }
  iovec content;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::shared_ptr<std::byte> map_shared(const Descriptor& file, std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  check(start != MAP_FAILED, fmt::format("map {} MiB of shared memory", (bytes >> 20) + 1));
  madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

std::pair<Descriptor, std::string> listen_locally() {
  Descriptor listener = local_socket();
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  // Bound to no name, the socket is given an unused one.
  check(bind(listener.get(), generic, name_offset) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
            getsockname(listener.get(), generic, &length) == 0,
        "start a device's server");
  return {std::move(listener), std::string(address.sun_path, length - name_offset)};
}

Descriptor accept_same_user(const Descriptor& listener) {
  Descriptor caller(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t length = sizeof peer;
  const bool known = getsockopt(caller.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0;
  return known && peer.uid == geteuid() ? std::move(caller) : Descriptor();
}

Descriptor connect_locally(const std::string& name) {
  Descriptor connection = local_socket();
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path, sizeof address.sun_path);
  check(connect(connection.get(), reinterpret_cast<sockaddr*>(&address), name_offset + length) == 0,
        "reach the server of a device");
  return connection;
}

bool send_message(const Descriptor& socket, std::span<const std::byte> message, const Descriptor* file) {
  Envelope envelope(const_cast<std::byte*>(message.data()), message.size(), file != nullptr);
  if (cmsghdr* control = CMSG_FIRSTHDR(&envelope.header); control && file) {
    control->cmsg_len = CMSG_LEN(sizeof(int));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    const int number = file->get();
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL)) == std::ssize(message);
}

bool receive_message(const Descriptor& socket, std::span<std::byte> message, Descriptor* file) {
  Envelope envelope(message.data(), message.size(), file != nullptr);
  const ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &envelope.header, MSG_CMSG_CLOEXEC));
  if (const cmsghdr* control = bytes > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr; control && file) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(control), sizeof number);
    *file = Descriptor(number);
  }
  return bytes == std::ssize(message);
}

}  // namespace linden::dense
