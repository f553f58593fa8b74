#include "wafer/network/traffic.hpp"

#include <bit>
#include <deque>

#include "core/fail.hpp"

namespace linden::wafer {
namespace {

using Cycle = std::int64_t;

constexpr int ports = 5;
constexpr unsigned bit(Port port) { return 1U << static_cast<int>(port); }

/// The words of one colour on a link or ramp, and in the buffer at its end.
class Queue {
 public:
  Queue(int latency, int buffer) : words_(latency + buffer), latency_(latency) {}

  bool empty() const { return size_ == 0; }
  bool has_word(Cycle now) const { return size_ > 0 && words_[head_].arrival <= now; }
  /// Room that is freed shows a cycle later, so the order in which routers are visited is immaterial.
  bool has_room(Cycle now) const { return size_ + (last_pop_ == now) < std::ssize(words_); }

  void push(float value, Cycle now) { words_[wrapped(head_ + size_++)] = {value, now + latency_}; }
  float pop(Cycle now) {
    last_pop_ = now;
    --size_;
    return words_[std::exchange(head_, wrapped(head_ + 1))].value;
  }

 private:
  struct Word {
    float value;
    Cycle arrival;
  };
  int wrapped(int slot) const { return slot < std::ssize(words_) ? slot : slot - std::ssize(words_); }

  std::vector<Word> words_;
  int latency_, head_ = 0, size_ = 0;
  Cycle last_pop_ = -1;
};

/// Finds an operand's value for each place of a stream in turn.
class Cursor {
 public:
  Cursor() = default;
  Cursor(std::span<float> values, int first) : values_(values), first_(first), dense_(true) {}
  Cursor(std::span<float> values, std::span<const std::int32_t> places, int first, int step)
      : values_(values), places_(places), step_(step) {
    next_ = step > 0 ? std::ranges::lower_bound(places, first) - places.begin()
                     : std::ranges::upper_bound(places, first) - places.begin() - 1;
  }

  float* at(int place) {
    if (dense_) return &values_[place - first_];
    if (next_ < 0 || next_ >= std::ssize(places_) || places_[next_] != place) return nullptr;
    return &values_[std::exchange(next_, next_ + step_)];
  }

 private:
  std::span<float> values_;
  std::span<const std::int32_t> places_;
  std::ptrdiff_t next_ = 0;
  int first_ = 0, step_ = 1;
  bool dense_ = false;
};

std::string pe_name(Grid grid, int pe) {
  return fmt::format("PE ({}, {})", pe % grid.width, pe / grid.width);
}

}  // namespace

class Traffic::Simulation {
 public:
  explicit Simulation(const Traffic& traffic)
      : machine_(traffic.wafer_.machine()), grid_(traffic.wafer_.grid()), queues_of_(grid_.pes()) {
    for (int pe = 0; pe < grid_.pes(); ++pe) {
      if (!traffic.routes_[pe].empty()) routers_.push_back(make_router(pe, traffic.routes_[pe]));
      if (!traffic.programs_[pe].empty()) begin(cores_.emplace_back(pe, traffic.programs_[pe]));
    }
  }

  Cycle run() {
    const int longest_flight = std::max(machine_.hop_cycles, machine_.ramp_cycles + 1);
    Cycle now = 0;
    for (Cycle last_move = 0; !cores_.empty(); ++now) {
      bool moved = false;
      for (Core& core : cores_) moved |= step(core, now);
      for (Router& router : routers_) moved |= step(router, now);
      std::erase_if(cores_, [](const Core& core) { return core.program.empty(); });
      std::erase_if(routers_, [](const Router& router) { return router.channels.empty(); });
      if (moved) last_move = now;
      if (now - last_move > longest_flight) report_deadlock(last_move);
    }
    if (!std::ranges::all_of(queues_, &Queue::empty))
      fail<Error>("every PE is done, but the network still holds words that none received");
    return now;
  }

 private:
  struct Connection {
    Queue* from;
    std::array<Queue*, ports> to;  ///< One for each bit of `links`.
    unsigned links;
    int left;
  };
  /// A colour's switch positions, the present one last.
  using Channel = std::vector<Connection>;
  struct Router {
    std::vector<Channel> channels;
    std::size_t favoured = 0;
  };
  struct Core {
    Core(int index, std::span<const Transfer> transfers) : pe(index), program(transfers) {}
    int pe;
    std::span<const Transfer> program;  ///< The transfers still to run.
    int done = 0;
    Queue *in = nullptr, *out = nullptr;
    Cursor add, keep;
  };

  /// A router's input at a port, or with `ports`, the input of its PE.
  Queue* queue(int pe, int colour, int input) {
    const int key = colour * (ports + 1) + input;
    for (const auto& [known, found] : queues_of_[pe]) {
      if (known == key) return found;
    }
    const int latency = input == ports                          ? machine_.ramp_cycles
                        : input == static_cast<int>(Port::ramp) ? machine_.ramp_cycles + 1
                                                                : machine_.hop_cycles;
    return queues_of_[pe].emplace_back(key, &queues_.emplace_back(latency, machine_.queue_words)).second;
  }

  Queue* queue_beyond(int pe, int colour, Port port) {
    if (port == Port::ramp) return queue(pe, colour, ports);
    const int x = pe % grid_.width + (port == Port::east) - (port == Port::west);
    const int y = pe / grid_.width + (port == Port::south) - (port == Port::north);
    if (x < 0 || x >= grid_.width || y < 0 || y >= grid_.height)
      fail<Error>("{} routes colour {} off the grid", pe_name(grid_, pe), colour);
    return queue(y * grid_.width + x, colour, static_cast<int>(opposite(port)));
  }

  Router make_router(int pe, std::span<const Position> positions) {
    Router router;
    std::vector<int> colours;
    for (const Position& position : positions) {
      Connection connection{
          queue(pe, position.colour, static_cast<int>(position.from)), {}, position.to, position.count};
      for (unsigned rest = position.to; rest != 0; rest &= rest - 1) {
        const int port = std::countr_zero(rest);
        connection.to[port] = queue_beyond(pe, position.colour, static_cast<Port>(port));
      }
      const auto slot = std::ranges::find(colours, position.colour) - colours.begin();
      if (slot == std::ssize(colours)) {
        colours.push_back(position.colour);
        router.channels.emplace_back();
      }
      router.channels[slot].insert(router.channels[slot].begin(), connection);
    }
    return router;
  }

  static Cursor cursor(int pe, const Operand& operand, const Transfer& transfer) {
    if (!operand.values) return {};
    if (!operand.places) return {memory(*operand.values, pe), operand.first};
    return {memory(*operand.values, pe), memory(*operand.places, pe), transfer.first, transfer.step};
  }

  void begin(Core& core) {
    const Transfer& transfer = core.program.front();
    core.done = 0;
    core.in = transfer.in == Transfer::none ? nullptr : queue(core.pe, transfer.in, ports);
    core.out =
        transfer.out == Transfer::none ? nullptr : queue(core.pe, transfer.out, static_cast<int>(Port::ramp));
    core.add = cursor(core.pe, transfer.add, transfer);
    core.keep = cursor(core.pe, transfer.keep, transfer);
  }

  bool step(Core& core, Cycle now) {
    if ((core.in && !core.in->has_word(now)) || (core.out && !core.out->has_room(now))) return false;
    const Transfer& transfer = core.program.front();
    const int place = transfer.first + transfer.step * core.done;
    float word = core.in ? core.in->pop(now) : 0;
    if (const float* term = core.add.at(place)) word += *term;
    if (float* kept = core.keep.at(place)) *kept = word;
    if (core.out) core.out->push(word, now);
    if (++core.done == transfer.count) {
      core.program = core.program.subspan(1);
      if (!core.program.empty()) begin(core);
    }
    return true;
  }

  static bool forward(Connection& connection, Cycle now) {
    if (!connection.from->has_word(now)) return false;
    for (unsigned rest = connection.links; rest != 0; rest &= rest - 1) {
      if (!connection.to[std::countr_zero(rest)]->has_room(now)) return false;
    }
    const float word = connection.from->pop(now);
    for (unsigned rest = connection.links; rest != 0; rest &= rest - 1)
      connection.to[std::countr_zero(rest)]->push(word, now);
    --connection.left;
    return true;
  }

  /// Colours that want the same link take turns.
  static bool step(Router& router, Cycle now) {
    const std::size_t count = router.channels.size();
    unsigned taken = 0;
    bool closed = false;
    for (std::size_t turn = 0, slot = router.favoured; turn < count; ++turn, ++slot) {
      if (slot >= count) slot = 0;
      Channel& channel = router.channels[slot];
      Connection& connection = channel.back();
      if ((connection.links & taken) != 0 || !forward(connection, now)) continue;
      if (taken == 0) router.favoured = slot + 1;
      taken |= connection.links;
      if (connection.left == 0) channel.pop_back();
      closed |= channel.empty();
    }
    if (closed) std::erase_if(router.channels, [](const Channel& channel) { return channel.empty(); });
    return taken != 0;
  }

  [[noreturn]] void report_deadlock(Cycle since) const {
    const Core& core = cores_.front();
    const bool starved = core.in && core.in->empty();
    fail<Deadlock>("routing deadlock after cycle {}, with {} of the PEs stuck: {} waits to {} on colour {}",
                   since, cores_.size(), pe_name(grid_, core.pe), starved ? "receive" : "send",
                   starved ? core.program.front().in : core.program.front().out);
  }

  const Machine& machine_;
  Grid grid_;
  std::deque<Queue> queues_;
  std::vector<std::vector<std::pair<int, Queue*>>> queues_of_;
  std::vector<Router> routers_;
  std::vector<Core> cores_;
};

Traffic::Traffic(const Wafer& wafer)
    : wafer_(wafer), routes_(wafer.grid().pes()), programs_(wafer.grid().pes()) {}

void Traffic::check_colour(int colour) const {
  if (colour < 0 || colour >= wafer_.machine().colours)
    fail<ResourceError>("there is no colour {}: the machine has {}", colour, wafer_.machine().colours);
}

void Traffic::route(int pe, int colour, Port from, std::initializer_list<Port> to, int count) {
  check_colour(colour);
  unsigned links = 0;
  for (const Port port : to) links |= bit(port);
  if (count > 0) routes_[pe].push_back({colour, from, links, count});
}

void Traffic::append(int pe, const Transfer& transfer) {
  if (transfer.count == 0) return;
  for (const int colour : {transfer.in, transfer.out}) {
    if (colour != Transfer::none) check_colour(colour);
  }
  const int last = transfer.first + transfer.step * (transfer.count - 1);
  for (const Operand& operand : {transfer.add, transfer.keep}) {
    if (!operand.values || operand.places) continue;
    if (std::min(transfer.first, last) < operand.first ||
        std::max(transfer.first, last) >= operand.first + operand.values->shares().count(pe))
      fail<Error>("{} reaches outside its own memory", pe_name(wafer_.grid(), pe));
  }
  programs_[pe].push_back(transfer);
}

std::int64_t Traffic::run() { return Simulation(*this).run(); }

}  // namespace linden::wafer
