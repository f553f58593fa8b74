#include "core/trace.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace linden::trace {
namespace {

TEST(Trace, KeepsPhasesWhenOtherEventsFillItsRoom) {
  {
    const Span early(Kind::phase, "before the start");
  }
  start(3);
  {
    const Span outer(Kind::call, "outer");
    for (int i = 0; i < 10; ++i) const Span inner(Kind::kernel, "inner", "items", i);
  }
  EXPECT_EQ(phase("late", [] { return 7; }), 7);
  const auto [events, dropped] = stop();
  EXPECT_FALSE(on());
  EXPECT_EQ(dropped, 8);
  ASSERT_EQ(events.size(), 4);
  EXPECT_STREQ(events[0].name, "late");
  EXPECT_STREQ(events[1].name, "outer");
  EXPECT_EQ(events[3].amount, 1);
  EXPECT_LE(events[3].end, events[1].end);
  EXPECT_LE(events[1].end, events[0].begin);
}

TEST(Trace, TellsThreadsApartAndEndsOpenSpans) {
  start(10);
  const Span open(Kind::call, "open");
  std::thread([] { const Span span(Kind::call, "elsewhere"); }).join();
  const std::vector<Event> events = stop().events;
  ASSERT_EQ(events.size(), 2);
  EXPECT_NE(events[0].thread, events[1].thread);
  EXPECT_GE(events[0].end, events[1].end);
}

}  // namespace
}  // namespace linden::trace
