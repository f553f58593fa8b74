#include <fmt/core.h>

#include "core/hash.hpp"
#include "io/formats/fortran_format.hpp"
#include "io/reading.hpp"

namespace linden::test {
namespace {

using namespace std::complex_literals;
using HarwellBoeing = Reading;

double field(std::string_view format, std::string_view line) {
  double value = 0;
  io::FortranFormat(format).read(line, {&value, 1});
  return value;
}

TEST(FortranFormat, ReadsAFieldAsFortranDoes) {
  EXPECT_EQ(field("(1PD12.3)", "1.5D+00"), 1.5);
  EXPECT_EQ(field("(1P,D12.3)", "1.5"), 0.15);
  EXPECT_EQ(field("(E12.3)", "1.5+01"), 15);
  EXPECT_EQ(field("(e13.3)", "1.234567-100"), 1.234567e-100);
  EXPECT_EQ(field("(E12.3)", "15"), 0.015);
  EXPECT_EQ(field("(E12.3)", "1 5.0"), 15);
  EXPECT_EQ(field("(2X,3F3.0)", "ab-2."), -2);
  EXPECT_EQ(io::FortranFormat("(5(1X,1PES16.8E3))").per_line(), 5);
  for (const char* bad : {"()", "(A8)", "(0I5)", "(3I0)", "(99999I99999)", "(I5,E9.2)"})
    EXPECT_TRUE(refuses([&] { field(bad, "1"); }, {"not understood"})) << bad;
}

TEST_F(HarwellBoeing, ReadsEveryKind) {
  const auto with = [](const std::string& type, const std::string& values) {
    return "Title\n3 1 1 1\n" + type + " 2 2 2 0\n(3I2) (2I2) (4F4.1)\n 1 3 3\n 1 2\n" + values;
  };
  EXPECT_EQ(matrix(with("RUA", "-1.0-2.0")), (Numbers{-1, 0, -2, 0}));
  EXPECT_EQ(matrix(with("rsa", " 1.0 2.0")), (Numbers{1, 2, 2, 0}));
  EXPECT_EQ(matrix(with("RZA", "     2.0")), (Numbers{0, -2, 2, 0}));
  EXPECT_EQ(matrix(with("CHA", " 1.0 0.0 2.0 3.0")), (Numbers{1, 2. - 3i, 2. + 3i, 0}));
  EXPECT_EQ(matrix(with("PSA", "")), (Numbers{1, 1, 1, 0}));
  EXPECT_EQ(matrix("\n" + replaced(with("RUA", "1.25 2.125"), '\n', "\r\n\r\n").substr(5)),
            (Numbers{1.25, 0, 2.125, 0}));
  EXPECT_TRUE(warns(with("RUA", "  15 2.0"), "decimal point"));
}

TEST_F(HarwellBoeing, AssemblesElements) {
  const std::string pattern = " 3 2 4 6\n(3I2) (4I2) (6F3.0)\n 1 3 5\n 2 1 2 3\n";
  EXPECT_EQ(matrix("T\n3 1 1 1\nRSE" + pattern + " 1. 2. 3. 4. 5. 6.\n"),
            (Numbers{3, 2, 0, 2, 5, 5, 0, 5, 6}));
  EXPECT_EQ(matrix("T\n3 1 1 0\nPUE" + pattern), (Numbers{1, 1, 0, 1, 1, 1, 0, 1, 1}));
}

TEST_F(HarwellBoeing, ReadsRightHandSides) {
  const std::string head = "T\n5 1 1 1 2\nRUA 2 2 2 0\n(3I2) (2I2) (2F4.1) (3F3.0)\n",
                    body = " 1 2 3\n 1 2\n 1.0 2.0\n";
  EXPECT_EQ(vector(2, head + "F X 2\n" + body + " 5. 6. 7.\n 8.\n 9. 9.\n"), (Numbers{5, 6, 7, 8}));
  EXPECT_EQ(vector(2, head + "M 2 1\n" + body + " 1 1 2\n 2\n 7.\n"), (Numbers{0, 0, 0, 7}));
  EXPECT_TRUE(refused(head + "F 1\n" + body, {"a.dat:8", "cut off"}));
}

TEST_F(HarwellBoeing, NamesTheLineAndTheCause) {
  const auto with = [](const std::string& size, const std::string& body) {
    return "T\n3 1 1 1\nRUA " + size + "\n(3I2) (2I2) (2F4.1)\n" + body;
  };
  EXPECT_TRUE(
      refused(with("2 2 2", " 1 2 3\n 1 7\n 1.0 2.0\n"), {"a.dat:6", "row indices", "7 is outside 1 to 2"}));
  EXPECT_TRUE(refused(with("2 2 2", " 1 3 2\n 1 2\n 1.0 2.0\n"), {"a.dat:5", "pointer 3"}));
  EXPECT_TRUE(refused(with("2 2 2", " 1 2 3\n 1 2\n 1.0\n"), {"a.dat:7", "1 of 2 numbers"}));
  EXPECT_TRUE(refused(with("2 2 2", " 1 2 3\n 1 2\n 1.0****\n"), {"a.dat:7", "****"}));
  EXPECT_TRUE(refused(with("2 2 900000000000", ""), {"a.dat:3", "900000000002 numbers"}));
}

TEST_F(HarwellBoeing, ReadsBackWhateverTheFieldsPerLine) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const int n = seed == 6 ? 130 : 3 * static_cast<int>(seed),
              per_line = 1 + static_cast<int>(mix(seed) % 7);
    std::vector<std::string> pointers{"     1"}, rows, values;
    Numbers wanted(n * n);
    for (int k = 0; k < n * n; ++k) {
      if (const double value = noise(seed << 20 | k) - 0.5; value < 0.4) {
        wanted[k % n * n + k / n] = value;
        rows.push_back(fmt::format("{:3}", k % n + 1));
        values.push_back(replaced(fmt::format("{:23.16E}", value), 'E', "D"));
      }
      if (k % n == n - 1) pointers.push_back(fmt::format("{:6}", rows.size() + 1));
    }
    std::string text =
        fmt::format("T\n0 0 0 0\nRUA {0} {0} {1}\n({2}I6) ({2}I3) (1P{2}D23.16)\n", n, rows.size(), per_line);
    for (const auto* list : {&pointers, &rows, &values}) {
      for (std::size_t k = 1; k <= list->size(); ++k)
        text += (*list)[k - 1] + (k % per_line == 0 || k == list->size() ? "\n" : "");
    }
    EXPECT_EQ(matrix(seed % 2 == 0 ? gzip(text) : text), wanted) << seed;
  }
}

}  // namespace
}  // namespace linden::test
