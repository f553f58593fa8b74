#pragma once

// Bytes between the rank that has a file open and the others.

#include <exception>
#include <string_view>

#include "comm/communicator.hpp"

namespace linden::io {

/// The other rank calls `receive_size` and then `receive`.
inline void send(const Communicator& comm, int to, std::string_view bytes) {
  std::size_t size = bytes.size();
  const Message messages[]{{to, &size, sizeof size}, {to, const_cast<char*>(bytes.data()), size}};
  comm.start(messages, {}).reset();
}

inline void receive(const Communicator& comm, int from, std::span<char> bytes) {
  const Message messages[]{{from, bytes.data(), bytes.size()}};
  comm.start({}, messages).reset();
}

inline std::size_t receive_size(const Communicator& comm, int from) {
  std::size_t size = 0;
  receive(comm, from, {reinterpret_cast<char*>(&size), sizeof size});
  return size;
}

/// Defers an error until its rank has finished an exchange that other ranks are waiting on.
class DeferredError {
 public:
  /// Runs `work` unless something has failed already.
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!error_) work();
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  /// Collective.
  void throw_on_all(const Communicator& comm) const {
    comm.together([&] {
      if (error_) std::rethrow_exception(error_);
    });
  }

 private:
  std::exception_ptr error_;
};

}  // namespace linden::io
