#pragma once

#include <functional>
#include <string>

#include "comm/communicator.hpp"
#include "io/file.hpp"
#include "linden/types.hpp"

namespace linden::io {

/// A file that the first rank writes for all. It takes the place of an earlier one only at
/// `commit`; without that, nothing is left of it. Every call is collective.
class Output {
 public:
  /// Appends the bytes for the items [begin, end). Called on any thread.
  using Encode = std::function<void(Offset begin, Offset end, std::string& bytes)>;

  Output(Communicator comm, std::string path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Only the first rank's bytes count.
  void write(std::string_view bytes);
  /// Writes each rank's `count` items, rank after rank, a batch at a time.
  void write_items(Offset count, const Encode& encode);
  void commit();

 private:
  void open();
  void put(std::string_view bytes);

  Communicator comm_;
  std::string path_, target_, draft_;
  File file_;
};

}  // namespace linden::io
