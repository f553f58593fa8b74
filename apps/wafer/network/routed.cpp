// The collectives as routes and PE programs, which Traffic runs word by word.

#include "wafer/network/network.hpp"
#include "wafer/network/traffic.hpp"

namespace linden::wafer {
namespace {

// A PE that passes words on cannot receive and send on one colour, so such streams alternate two.
enum Colour {
  southwards,
  northwards,
  eastwards,
  westwards = 4,
  along_rows = 6,
  along_column = 8,
  to_all = 10
};
static_assert(to_all + 1 == Network::colours);

constexpr int none = Transfer::none;

/// One way along a line. `k` counts the PEs in that direction.
class Pass {
 public:
  Pass(Line line, Port ahead, const Shares& shares)
      : line_(line), forwards_(ahead == Port::south || ahead == Port::east), starts_(line.starts(shares)) {}

  int pe(int k) const { return line_[along(k)]; }
  int first_place(int k) const { return starts_[along(k)]; }
  int own(int k) const { return starts_[along(k) + 1] - starts_[along(k)]; }
  /// The words that belong to the PEs before the k-th, and after it.
  int behind(int k) const { return forwards_ ? starts_[k] : starts_.back() - starts_[along(k) + 1]; }
  int beyond(int k) const { return starts_.back() - behind(k) - own(k); }

  /// Streams run from the pass's far end to its near one. This covers `count` words after `skipped`.
  Transfer over(int skipped, int count, Transfer transfer) const {
    transfer.count = count;
    transfer.first = forwards_ ? starts_.back() - 1 - skipped : skipped;
    transfer.step = forwards_ ? -1 : 1;
    return transfer;
  }

 private:
  int along(int k) const { return forwards_ ? k : line_.length - 1 - k; }

  Line line_;
  bool forwards_;
  std::vector<int> starts_;
};

class RoutedNetwork final : public Network {
 public:
  explicit RoutedNetwork(const Wafer& wafer) : wafer_(wafer), grid_(wafer.grid()) {}

  std::int64_t spread(Field<float>& owned, const Indices& places, Field<float>& kept) override {
    const std::int64_t cycles = multicast(Port::south, southwards, owned, {&kept, &places});
    return cycles + multicast(Port::north, northwards, owned, {&kept, &places});
  }

  std::int64_t sum(Field<float>& terms, const Indices& places, Field<float>& owned) override {
    const std::int64_t cycles = chain(Port::east, eastwards, {&terms, &places}, owned);
    return cycles + chain(Port::west, westwards, {&terms, &places}, owned);
  }

  std::int64_t reduce(Field<float>& values, int count, Reduction pattern) override {
    Traffic rows(wafer_), column(wafer_);
    for (int y = 0; y < grid_.height; ++y)
      plan_reduction(rows, Line::row(grid_, y), Port::west, along_rows, pattern, values, count);
    plan_reduction(column, Line::column(grid_, 0), Port::north, along_column, pattern, values, count);
    const std::int64_t cycles = rows.run();
    return cycles + column.run();
  }

  std::int64_t broadcast(Field<float>& values, int count) override {
    if (grid_.pes() == 1) return 0;
    Traffic traffic(wafer_);
    for (int pe = 0; pe < grid_.pes(); ++pe) {
      const int x = pe % grid_.width, y = pe / grid_.width;
      const bool east = x + 1 < grid_.width, south = x == 0 && y + 1 < grid_.height;
      // An unused output port is set to a used one, which adds no route.
      const Port here = pe > 0 ? Port::ramp : east ? Port::east : Port::south;
      const Port from = x > 0 ? Port::west : y > 0 ? Port::north : Port::ramp;
      traffic.route(pe, to_all, from, {here, east ? Port::east : here, south ? Port::south : here}, count);
      traffic.append(pe, pe == 0 ? Transfer{.count = count, .out = to_all, .add = {&values}}
                                 : Transfer{.count = count, .in = to_all, .keep = {&values}});
    }
    return traffic.run();
  }

 private:
  /// Each router sends its own PE's words first, and then lets those from behind through.
  std::int64_t multicast(Port ahead, int colour, Field<float>& owned, Operand kept) const {
    Traffic traffic(wafer_);
    for (int x = 0; x < grid_.width; ++x) {
      const Pass pass(Line::column(grid_, x), ahead, owned.shares());
      for (int k = 0; k < grid_.height; ++k) {
        const int pe = pass.pe(k);
        const bool last = k + 1 == grid_.height;
        if (!last) traffic.route(pe, colour, Port::ramp, {ahead}, pass.own(k));
        traffic.route(pe, colour, opposite(ahead), {Port::ramp, last ? Port::ramp : ahead}, pass.behind(k));
        // A PE picks from its own share as it sends it, so the last one has that to do only once.
        if (!last || ahead == Port::south) {
          const Operand own{.values = &owned, .first = pass.first_place(k)};
          traffic.append(pe, pass.over(pass.beyond(k), pass.own(k),
                                       {.out = last ? none : colour, .add = own, .keep = kept}));
        }
        traffic.append(pe,
                       pass.over(pass.beyond(k) + pass.own(k), pass.behind(k), {.in = colour, .keep = kept}));
      }
    }
    return traffic.run();
  }

  /// The sums with the farthest to go leave first, which hides much of the chain's latency.
  std::int64_t chain(Port ahead, int colours, Operand terms, Field<float>& owned) const {
    Traffic traffic(wafer_);
    for (int y = 0; y < grid_.height; ++y) {
      const Pass pass(Line::row(grid_, y), ahead, owned.shares());
      for (int k = 0; k < grid_.width; ++k) {
        const int pe = pass.pe(k), in = k == 0 ? none : colours + (k + 1) % 2, out = colours + k % 2;
        if (k > 0) traffic.route(pe, in, opposite(ahead), {Port::ramp}, pass.beyond(k) + pass.own(k));
        traffic.route(pe, out, Port::ramp, {ahead}, pass.beyond(k));
        traffic.append(pe, pass.over(0, pass.beyond(k), {.in = in, .out = out, .add = terms}));
        // The owner's terms join the sum from the west, and that result the sum from the east.
        const Operand own{.values = &owned, .first = pass.first_place(k)};
        if (ahead == Port::east || k > 0) {
          traffic.append(pe, pass.over(pass.beyond(k), pass.own(k),
                                       {.in = in, .add = ahead == Port::east ? terms : own, .keep = own}));
        }
      }
    }
    return traffic.run();
  }

  /// A PE sends on the colour of its depth in the tree, while it adds its last sender's words.
  static void plan_reduction(Traffic& traffic, Line line, Port ahead, int colours, Reduction pattern,
                             Field<float>& values, int count) {
    const std::vector<std::vector<int>> from = senders(pattern, line.length);
    std::vector<int> depth(line.length);
    std::vector<std::array<int, 2>> passing(line.length);
    for (int k = 0; k < line.length; ++k) {
      for (const int sender : from[k]) {
        depth[sender] = depth[k] + 1;
        for (int between = k + 1; between < sender; ++between) passing[between][depth[sender] % 2] += count;
      }
      const int pe = line[k], in = colours + (depth[k] + 1) % 2, out = k == 0 ? none : colours + depth[k] % 2;
      traffic.route(pe, in, opposite(ahead), {Port::ramp}, count * static_cast<int>(from[k].size()));
      if (k > 0) traffic.route(pe, out, Port::ramp, {ahead}, count);
      for (const int parity : {0, 1})
        traffic.route(pe, colours + parity, opposite(ahead), {ahead}, passing[k][parity]);

      if (k > 0 && from[k].empty()) traffic.append(pe, {.count = count, .out = out, .add = {&values}});
      for (const int sender : from[k]) {
        traffic.append(pe, {.count = count,
                            .in = in,
                            .out = sender == from[k].back() ? out : none,
                            .add = {&values},
                            .keep = {&values}});
      }
    }
  }

  const Wafer& wafer_;
  Grid grid_;
};

}  // namespace

std::unique_ptr<Network> make_routed_network(const Wafer& wafer) {
  return std::make_unique<RoutedNetwork>(wafer);
}

}  // namespace linden::wafer
