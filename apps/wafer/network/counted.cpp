// The collectives of routed.cpp, with the same arithmetic in the same order, but with data moved in bulk. A
// link passes one word a cycle, so a step takes the maximum over the links of their load plus the remaining
// latency.

#include "wafer/network/network.hpp"

namespace linden::wafer {

class CountedNetwork final : public Network {
 public:
  explicit CountedNetwork(const Wafer& wafer) : machine_(wafer.machine()), grid_(wafer.grid()) {}

  std::int64_t spread(Field<float>& owned, const Indices& places, Field<float>& kept) override {
    std::vector<std::vector<float>> streams(grid_.width);
    Passes slowest;
    for (int x = 0; x < grid_.width; ++x) {
      const Line line = Line::column(grid_, x);
      for (int k = 0; k < line.length; ++k) {
        for (const float word : owned.on(line[k])) streams[x].push_back(word);
      }
      slowest.include(multicast_cycles(line, owned.shares()));
    }
    for_each_row(places.shares().total(), [&](int y) {
      for (int x = 0, pe = y * grid_.width; x < grid_.width; ++x, ++pe)
        std::ranges::transform(places.on(pe), kept.on(pe).begin(), [&](int at) { return streams[x][at]; });
    });
    return slowest.there + slowest.back;
  }

  std::int64_t sum(Field<float>& terms, const Indices& places, Field<float>& owned) override {
    std::vector<Passes> rows(grid_.height);
    for_each_row(places.shares().total(), [&](int y) {
      const Line line = Line::row(grid_, y);
      const std::vector<int> starts = line.starts(owned.shares());
      std::vector<float> eastwards(starts.back()), westwards(starts.back());
      for (int k = 0; k < line.length; ++k) {
        const std::span<const std::int32_t> at = places.on(line[k]);
        const std::span<const float> term = terms.on(line[k]);
        for (auto i = std::ssize(at) - 1; i >= 0 && at[i] >= starts[k]; --i) eastwards[at[i]] += term[i];
      }
      for (int k = line.length - 1; k >= 0; --k) {
        const std::span<const std::int32_t> at = places.on(line[k]);
        const std::span<const float> term = terms.on(line[k]);
        for (int i = 0; i < std::ssize(at) && at[i] < starts[k]; ++i) westwards[at[i]] += term[i];
        const std::span<float> own = owned.on(line[k]);
        for (int i = starts[k]; i < starts[k + 1]; ++i) own[i - starts[k]] = westwards[i] + eastwards[i];
      }
      rows[y] = chain_cycles(starts);
    });
    Passes slowest;
    for (const Passes& row : rows) slowest.include(row);
    return slowest.there + slowest.back;
  }

  std::int64_t reduce(Field<float>& values, int count, Reduction pattern) override {
    const Senders in_row = senders(pattern, grid_.width), in_column = senders(pattern, grid_.height);
    for_each_row(grid_.pes(), [&](int y) { add_up(Line::row(grid_, y), in_row, values, count); });
    add_up(Line::column(grid_, 0), in_column, values, count);
    return reduction_cycles(in_row, count) + reduction_cycles(in_column, count);
  }

  std::int64_t broadcast(Field<float>& values, int count) override {
    const std::span<const float> words = values.on(0);
    for (int pe = 1; pe < grid_.pes(); ++pe) {
      for (int i = 0; i < count; ++i) values.on(pe)[i] = words[i];
    }
    return grid_.pes() == 1 ? 0 : count + machine_.latency(grid_.width + grid_.height - 2);
  }

 private:
  using Senders = std::vector<std::vector<int>>;

  /// The cycles for the two directions along a line.
  struct Passes {
    std::int64_t there = 0, back = 0;
    void include(const Passes& other) {
      there = std::max(there, other.there);
      back = std::max(back, other.back);
    }
  };

  template <class Body>
  void for_each_row(std::int64_t work, const Body& body) const {
    const int parts = parts_for(work);
    for_each_part(parts, [&](int part) {
      for (int y = grid_.height * part / parts; y < grid_.height * (part + 1) / parts; ++y) body(y);
    });
  }

  /// The link into the last PE carries every other share, the nearest first.
  Passes multicast_cycles(Line line, const Shares& shares) const {
    const int last = line.length - 1;
    Passes passes{.there = shares.count(line[last])};
    const auto receive = [&](std::int64_t& clock, int sender, int hops) {
      const int words = shares.count(line[sender]);
      if (words > 0) clock = std::max<std::int64_t>(clock, machine_.latency(hops)) + words;
    };
    for (int hops = 1; hops <= last; ++hops) {
      receive(passes.there, last - hops, hops);
      receive(passes.back, hops, hops);
    }
    return passes;
  }

  /// The link into the k-th PE carries the sums for it and for all beyond, after k relays.
  Passes chain_cycles(std::span<const int> starts) const {
    const int length = static_cast<int>(starts.size()) - 1;
    const auto finish = [&](std::int64_t relays, int load) {
      return load == 0 ? 0 : relays * machine_.latency(1) + load;
    };
    Passes passes;
    for (int k = 0; k < length; ++k)
      passes.include({finish(k, starts.back() - starts[k]), finish(k, starts[length - std::max(k, 1)])});
    return passes;
  }

  static void add_up(Line line, const Senders& from, Field<float>& values, int count) {
    for (int k = line.length - 1; k >= 0; --k) {
      for (const int sender : from[k]) {
        for (int i = 0; i < count; ++i) values.on(line[k])[i] += values.on(line[sender])[i];
      }
    }
  }

  /// A PE takes its senders' words in turn, and passes the sums on as the last one's come in.
  std::int64_t reduction_cycles(const Senders& from, int count) const {
    std::vector<std::int64_t> sends_at(from.size());
    std::int64_t clock = 0;
    for (int k = static_cast<int>(from.size()) - 1; k >= 0; --k) {
      clock = 0;
      for (const int sender : from[k]) {
        sends_at[k] = std::max(clock, sends_at[sender] + machine_.latency(sender - k));
        clock = sends_at[k] + count;
      }
    }
    return clock;
  }

  const Machine& machine_;
  Grid grid_;
};

std::unique_ptr<Network> make_counted_network(const Wafer& wafer) {
  return std::make_unique<CountedNetwork>(wafer);
}

}  // namespace linden::wafer
