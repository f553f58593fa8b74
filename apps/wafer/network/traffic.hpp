#pragma once

// The network, a word and a cycle at a time.

#include <initializer_list>

#include "linden/error.hpp"
#include "wafer/machine/wafer.hpp"

namespace linden::wafer {

/// A router's four links, and the ramp to its own PE.
enum class Port : std::uint8_t { north, south, west, east, ramp };

constexpr Port opposite(Port link) { return static_cast<Port>(static_cast<int>(link) ^ 1); }

/// No word can move, and some PE is not done.
class Deadlock : public Error {
 public:
  using Error::Error;
};

/// A PE's part in a stream whose words have consecutive places.
struct Operand {
  Field<float>* values = nullptr;
  /// The place of each value, rising. Words at other places pass by.
  const Indices* places = nullptr;
  int first = 0;  ///< Without `places`: that of the first value. No word may lie outside the values.
};

/// One instruction, which handles a word a cycle: it receives the word or starts from zero, adds to
/// it, keeps it, and sends it on. All four are optional. It waits for words, and for room to send.
struct Transfer {
  static constexpr int none = -1;

  int count = 0;
  int first = 0, step = 1;    ///< The places of the words; `step` is 1 or -1.
  int in = none, out = none;  ///< Colours.
  Operand add, keep;
};

/// Routes and PE programs for one step. A link or ramp carries one word a cycle each way, whatever
/// the colour. Each colour has its own short queues, and a full one holds up its sender.
class Traffic {
 public:
  explicit Traffic(const Wafer& wafer);

  /// Appends a position to the router's switch for `colour`: the next `count` words are taken from
  /// `from`, and copied to each of `to`.
  void route(int pe, int colour, Port from, std::initializer_list<Port> to, int count);
  /// Appends to the PE's program.
  void append(int pe, const Transfer& transfer);

  /// Runs every program to its end, once, and returns the cycles. Throws Deadlock.
  std::int64_t run();

 private:
  class Simulation;

  struct Position {
    int colour;
    Port from;
    unsigned to;  ///< A bit for each port.
    int count;
  };

  void check_colour(int colour) const;
  template <class T>
  static auto memory(T& field, int pe) {
    return field.on(pe);
  }

  const Wafer& wafer_;
  std::vector<std::vector<Position>> routes_;
  std::vector<std::vector<Transfer>> programs_;
};

}  // namespace linden::wafer
