#include "io/output.hpp"

#include <atomic>

#include "io/source.hpp"
#include "support/executors.hpp"
#include "support/scratch.hpp"

namespace linden::test {
namespace {

constexpr Offset items_per_rank = 70'000;

void append_lines(Offset begin, Offset end, std::string& text) {
  for (Offset item = begin; item < end; ++item) text += std::to_string(item) + '\n';
}

TEST(Output, ManyItemsAreWrittenByTheirRanksUnlessTheyAreCompressed) {
  const Scratch scratch;
  std::string wanted = "head\n";
  append_lines(0, items_per_rank * world().size(), wanted);
  wanted += "foot\n";
  for (const std::string name : {"a.txt", "a.txt.gz"}) {
    std::atomic<Offset> encoded = 0;
    io::Output output(world(), scratch.path(name));
    output.write("head\n");
    output.write_items(items_per_rank, [&, first = items_per_rank * world().rank()](Offset begin, Offset end,
                                                                                    std::string& text) {
      encoded += end - begin;
      append_lines(first + begin, first + end, text);
    });
    output.write("foot\n");
    output.commit();
    const bool shared = world().size() > 1 && name == "a.txt";
    EXPECT_EQ(encoded, (shared ? 2 : 1) * items_per_rank)
        << "a rank that writes its own part measures it first";
    EXPECT_TRUE(io::Source(Communicator(), scratch.path(name)).read(0, 2 * wanted.size()) == wanted);
  }
}

}  // namespace
}  // namespace linden::test
