#pragma once

// The messages between a rank and a device's server. Only these small structs cross the socket: the
// matrices stay in memory that both have mapped. Addresses are always the rank's.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "dense/gemm_args.hpp"

namespace linden::dense {

/// An open file or socket.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  int get() const { return number_; }

 private:
  int number_;
};

/// Maps all of a file for reading and writing.
std::shared_ptr<std::byte> map_shared(const Descriptor& file, std::size_t bytes);

struct Request {
  enum class Kind { attach, detach, hold, release, fetch_rows, store_rows, gemm } kind;
  static constexpr std::size_t most_rows = 256;

  std::uint64_t ticket = 0;
  bool urgent = false;
  std::byte* start = nullptr;  ///< Of what is attached or held.
  /// For `attach` and `hold`, all of it; for `release`, what the host wants back; for rows, the first row.
  std::span<std::byte> bytes;
  AnyGemmArgs gemm;
  Offset row_count = 0;
  std::array<Offset, most_rows> rows{};
};

struct Reply {
  std::uint64_t ticket = 0;
  enum class Code { done, no_room, failed } code = Code::done;
  std::array<char, 512> message{};
};

/// The server's first message to a rank.
struct Handshake {
  std::array<char, 256> name{};
  bool is_gpu = false;
  int sharers = 1;             ///< The ranks that use the device.
  std::size_t lane_bytes = 0;  ///< For the operands of one slice of a GEMM.
  std::size_t room = 0;        ///< What this rank may ask the device to hold.
};

template <std::size_t N>
void set_text(std::array<char, N>& field, const std::string& text) {
  field.at(text.copy(field.data(), N - 1)) = '\0';
}

/// Listens on a local socket that has no file, and so leaves nothing behind. Returns its name too.
std::pair<Descriptor, std::string> listen_locally();
/// Closed at once if another user's process is calling.
Descriptor accept_same_user(const Descriptor& listener);
Descriptor connect_locally(const std::string& name);

/// One whole message, perhaps with an open file. False if the other side has gone.
bool send_message(const Descriptor& socket, std::span<const std::byte> message,
                  const Descriptor* file = nullptr);
bool receive_message(const Descriptor& socket, std::span<std::byte> message, Descriptor* file = nullptr);

template <class M>
std::span<std::byte> bytes_in(M& message) {
  return std::as_writable_bytes(std::span(&message, 1));
}

}  // namespace linden::dense
