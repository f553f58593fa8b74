#include "io/encoding.hpp"

#include <gtest/gtest.h>

#include "io/source.hpp"
#include "support/scratch.hpp"

namespace linden::io {
namespace {

TEST(Encoding, RecognisesUnmarkedText) {
  for (const std::string text :
       {"", "{}", "{\"µ\": 1}", "// the end of the line and the rest of the file: ü", "{\"温度\": 1}"})
    EXPECT_EQ(to_utf8(text, "f"), text);
  EXPECT_EQ(to_utf8("{\"probes\": {\"S\xf8ndre\": [1]}}", "f"), "{\"probes\": {\"Søndre\": [1]}}");
  EXPECT_EQ(to_utf8("# the cost in \x80\nmethod = cg", "f"), "# the cost in €\nmethod = cg");
  EXPECT_EQ(valid_utf8("a\xff.mtx"), "a\ufffd.mtx");
}

TEST(Encoding, ConvertsSurrogatePairsAcrossBuffers) {
  std::string utf16 = "\xfe\xff", utf8;
  for (int k = 0; k < 30000; ++k) {
    utf16 += std::string("\0u\xd8\x35\xdf\x0b", 6);
    utf8 += "u\U0001d70b";
  }
  const test::Scratch scratch;
  EXPECT_TRUE(read_small_file(Communicator(), scratch.put("f", utf16)) == utf8);
}

}  // namespace
}  // namespace linden::io
