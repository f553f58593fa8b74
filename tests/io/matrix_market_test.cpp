#include "core/parallel.hpp"
#include "io/reading.hpp"
#include "io/scanner.hpp"

namespace linden::test {
namespace {

using namespace std::complex_literals;
using MatrixMarket = Reading;

std::string mtx(const std::string& kind, const std::string& rest) {
  return "%%MatrixMarket matrix " + kind + '\n' + rest;
}
std::string general(const std::string& rest) { return mtx("coordinate real general", rest); }

TEST_F(MatrixMarket, ReadsEveryKind) {
  EXPECT_EQ(matrix(general("2 3 2\n2 3 1.5\n1 1 -2\n")), (Numbers{-2, 0, 0, 0, 0, 1.5}));
  EXPECT_EQ(matrix(mtx("coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 -1\n")), (Numbers{4, -1, -1, 0}));
  EXPECT_EQ(matrix(mtx("coordinate real symmetric", "2 2 1\n1 2 3\n")), (Numbers{0, 3, 3, 0}));
  EXPECT_EQ(matrix(mtx("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n")), (Numbers{0, 1, 1, 1}));
  EXPECT_EQ(matrix(mtx("coordinate real skew-symmetric", "2 2 1\n2 1 3\n")), (Numbers{0, -3, 3, 0}));
  EXPECT_EQ(matrix(mtx("coordinate complex symmetric", "2 2 1\n2 1 1 2\n")),
            (Numbers{0, 1. + 2i, 1. + 2i, 0}));
  EXPECT_EQ(matrix(mtx("coordinate complex hermitian", "2 2 2\n1 1 5 0\n2 1 1 2\n")),
            (Numbers{5, 1. - 2i, 1. + 2i, 0}));
  EXPECT_EQ(matrix(mtx("array real general", "2 3\n1\n2\n3\n4\n5\n6\n")), (Numbers{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(matrix(mtx("array real symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
            (Numbers{1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(matrix(mtx("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            (Numbers{0, -1, -2, 1, 0, -3, 2, 3, 0}));
  EXPECT_EQ(matrix(mtx("array complex hermitian", "2 2\n1 0\n2 3\n4 0\n")),
            (Numbers{1, 2. - 3i, 2. + 3i, 4}));
  EXPECT_EQ(file(mtx("coordinate unsigned-integer general", "1 1 0\n")).field, "integer");
}

TEST_F(MatrixMarket, SumsRepeatedEntriesAndKeepsStoredZeros) {
  const std::string text = general("2 2 4\n2 2 1\n1 2 0\n2 1 7\n2 2 3\n");
  EXPECT_EQ(matrix(text), (Numbers{0, 0, 7, 4}));
  EXPECT_EQ(std::get<0>(file(text).matrix).nonzeros(), 3);
  EXPECT_EQ(std::get<0>(file(mtx("array real general", "2 2\n1\n0\n0\n1\n")).matrix).nonzeros(), 2);
}

TEST_F(MatrixMarket, NeverDoublesASymmetricFileWithBothTriangles) {
  const std::string both =
      mtx("coordinate real symmetric", "3 3 6\n1 1 9\n2 1 2\n1 2 2\n2 3 5\n3 1 4\n1 3 0\n");
  EXPECT_EQ(matrix(both), (Numbers{9, 2, 4, 2, 0, 5, 4, 5, 0}));
  EXPECT_EQ(file(both).warnings.size(), 1);
  EXPECT_TRUE(
      refused(mtx("coordinate real symmetric", "2 2 2\n2 1 2\n1 2 3\n"), {"a.dat:2", "(1, 2)", "general"}));
}

TEST_F(MatrixMarket, ForgivesHowTheTextWasSaved) {
  const std::string clean = general("% note\n2 2 2\n1 1 3\n2 2 4\n");
  const std::vector<std::string> forms{
      replaced(clean, '\n', "\r\n"),
      replaced(clean, '\n', "\r"),
      replaced(clean, '\n', " \n\n  "),
      replaced(clean, ' ', "\t \t"),
      replaced(clean, '\n', " % remark\n% line\n"),
      clean.substr(0, clean.size() - 1),
      clean.substr(1),
      clean + '\x1a',
      "\xef\xbb\xbf\n" + clean,
      "%%MATRIXMARKET MATRIX COORDINATE REAL GENERAL\n2 2 2\n+1 1.0 +.3D+01\n2.000e+00 2 4.\n",
      replaced(clean, ' ', "\xc2\xa0"),
      "Exported today\n% a note\n" + clean,
      "MatrixMarket matrix coordinate real general\n2 2 2\n1 1 3\n2 2 4\n",
      "%% Matrix Market real coordinate\n2 2 2\n1 1 3\n2 2 4\n",
      "%%MatrixMarkt matrix coordinate double unsymmetric\n2 2 2\n1 1 3\n2 2 4\n",
      mtx("coordinate real general (checked)", "2 2 2\n1 1 3\n2 2 4\n"),
      "%%MatrixMarket\n2 2 2\n1 1 3\n2 2 4\n",
      "%%MatrixMarket;matrix;coordinate;real;general\n2;2;2;;\n1;1;3,0;;\n2;2;4,0;;\n;;;;\n",
      general("2,2,2\n1,1,3.0\n2,2,4.0\n"),
      general("2 2 2\n1 1 3,0\n2 2 0,4e1\n"),
      gzip(clean),
      gzip(clean.substr(0, 20)) + gzip(clean.substr(20)) + std::string(9, '\0'),
  };
  for (const std::string& form : forms) EXPECT_EQ(matrix(form), (Numbers{3, 0, 0, 4})) << form;
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char c : clean) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(matrix(little), (Numbers{3, 0, 0, 4}));
  std::string wide;
  for (const char c : little) wide += {c, '\0'};
  EXPECT_EQ(matrix("\xff\xfe" + std::string(2, '\0') + wide.substr(4)), (Numbers{3, 0, 0, 4}));
  EXPECT_THROW(matrix(little.substr(2)), InputError);  // UTF-16 needs its mark.
  EXPECT_EQ(matrix(gzip(big)), (Numbers{3, 0, 0, 4}));
  EXPECT_EQ(matrix(general("1 2 2\n1 1 1.25-100\n1 2 1e-999\n")), (Numbers{1.25e-100, 0}));
}

TEST(Scanner, ReadsIntegersOfEveryLength) {
  for (std::int64_t number = 9; number < 1e15; number = 10 * number + number % 7) {
    const std::string text = std::to_string(number) + "\xc2\xa0-0.5 12:45678";
    io::Scanner scanner(text);
    EXPECT_EQ(scanner.integer(""), number);
    EXPECT_EQ(scanner.real(""), -0.5);
    EXPECT_TRUE(refuses([&] { scanner.integer(""); }, {"12:45678"}));
  }
}

TEST_F(MatrixMarket, FlagsOverruleTheFile) {
  const std::string clashing = mtx("coordinate real symmetric", "2 2 2\n2 1 2\n1 2 3\n");
  EXPECT_EQ(matrix(clashing, {.symmetry = "general"}), (Numbers{0, 3, 2, 0}));
  EXPECT_EQ(matrix(general("2 2 1\n2 1 2\n"), {.symmetry = "skew"}), (Numbers{0, -2, 2, 0}));
  EXPECT_EQ(matrix(general("2 2 1\n0 1 2\n"), {.index_base = "0"}), (Numbers{0, 2, 0, 0}));
  EXPECT_EQ(warnings(general("2 2 1\n2 1 2\n")), "");
  EXPECT_TRUE(warns(mtx("coordinate real", "2 2 1\n2 1 2\n"), "--symmetry"));
  EXPECT_TRUE(refuses([&] { file(general("2 1 0\n"), {.symmetry = "symmetric"}); }, {"a.dat:2", "square"}));
  EXPECT_TRUE(refuses([&] { file(clashing, {.symmetry = "symetric"}); }, {"did you mean"}));
}

TEST_F(MatrixMarket, PassesOverAnUnknownWordOnlyIfTheBodyLeavesNoDoubt) {
  const std::string whole = "2 2 3\n1 1 3\n1 2 1\n2 1 2\n", half = "2 2 2\n1 1 3\n2 1 2\n";
  for (const char* kind :
       {"odd real general", "coordinate odd general", "coordinate real odd", "coordinate real general odd"}) {
    EXPECT_EQ(matrix(mtx(kind, whole)), (Numbers{3, 1, 2, 0})) << kind;
    EXPECT_TRUE(warns(mtx(kind, whole), "a.dat:1: the banner has the unknown word \"odd\"")) << kind;
  }
  EXPECT_EQ(matrix(mtx("sparse real symmetric", half)), (Numbers{3, 2, 2, 0}));
  EXPECT_EQ(matrix(mtx("dense real general", "2 2\n1\n2\n3\n4\n")), (Numbers{1, 3, 2, 4}));
  EXPECT_TRUE(refused(mtx("coordinate real symetric", half), {"did you mean \"symmetric\"", "--symmetry"}));
  EXPECT_EQ(matrix(mtx("coordinate real symetric", half), {.symmetry = "symmetric"}), (Numbers{3, 2, 2, 0}));
  EXPECT_TRUE(refused(mtx("coordinate real anti-symmetric", half), {"a.dat:1", "anti"}));
  EXPECT_TRUE(refused(mtx("coordinate complx general", "1 1 1\n1 1 2 3\n"), {"complx", "a.dat:3"}));
}

TEST_F(MatrixMarket, ReadsTheVectorsThatLisAppends) {
  const std::string both = general("2 2 2 1 1\n1 1 3\n2 2 4\n1 7\n2 8\n1 5\n2 6\n");
  EXPECT_EQ(matrix(both), (Numbers{3, 0, 0, 4}));
  EXPECT_EQ(vector(2, both), (Numbers{7, 8}));
  EXPECT_FALSE(file(general("1 1 1 0 1\n1 1 3\n1 5\n")).right_hand_side);
  EXPECT_TRUE(refused(general("1 1 1 1 0\n1 5\n1 1 3\n"), {"a.dat:2", "then a vector"}));
}

TEST_F(MatrixMarket, ReadsVectors) {
  EXPECT_EQ(vector(2, mtx("array real general", "2 2\n1\n2\n3\n4\n")), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(vector(3, mtx("array real general", "1 3\n1 2 3\n")), (Numbers{1, 2, 3}));
  EXPECT_EQ(vector(2, mtx("array real symmetric", "2 2\n1\n2\n3\n")), (Numbers{1, 2, 2, 3}));
  EXPECT_EQ(vector(2, mtx("coordinate complex general", "2 2 1\n1 2 5 6\n")), (Numbers{0, 0, 5. + 6i, 0}));
  EXPECT_TRUE(refuses([&] { vector(5, general("3 1 0\n")); }, {"a.dat:2", "3 rows", "needs 5"}));
  EXPECT_TRUE(
      refuses<ResourceError>([&] { vector(90000, general("90000 2000000000 0\n")); }, {"a.dat:2", "memory"}));
}

TEST_F(MatrixMarket, NamesTheLineAndTheCause) {
  EXPECT_TRUE(refused("", {"a.dat", "empty"}));
  EXPECT_TRUE(refused("%%MatrixMarket tensor\n", {"a.dat:1", "tensor"}));
  EXPECT_TRUE(refused(mtx("coordinat real general", ""), {"a.dat:1", "did you mean \"coordinate\""}));
  EXPECT_TRUE(refused(mtx("array pattern general", ""), {"a.dat:1", "pattern"}));
  EXPECT_TRUE(refused(general("% only\n"), {"a.dat:2", "before its size line"}));
  EXPECT_TRUE(refused(general("2 2\n"), {"a.dat:2", "number of entries is missing"}));
  EXPECT_TRUE(refused(general("2 2 -1\n"), {"a.dat:2", "-1"}));
  EXPECT_TRUE(refused(general("0 0 0\n"), {"a.dat:2", "at least 1"}));
  EXPECT_TRUE(refused(general("2 2 1 1\n"), {"a.dat:2", "should end"}));
  EXPECT_TRUE(refused(mtx("array real symmetric", "2 3\n"), {"a.dat:2", "square"}));
  EXPECT_TRUE(refused(general("3 3 3\n1 1 1"), {"a.dat:3", "1 of the 3", "line 2"}));
  EXPECT_TRUE(refused(general("3 3 1\n1 1 1\n2 2 1\n"), {"a.dat:2", "promises 1", "has 2"}));
  EXPECT_TRUE(refused(general("2 2 2\n1 1 1\n7 2 1\n"), {"a.dat:4", "row is 7", "1 to 2"}));
  EXPECT_TRUE(refused(general("2 2 1\n1 0 1\n"), {"a.dat:3", "column is 0", "counts from 1"}));
  EXPECT_TRUE(refused(general("2 2 1\n1.5 1 1\n"), {"a.dat:3", "\"1.5\"", "whole"}));
  EXPECT_TRUE(refused(general("2 2 1\n99999999999999999999 1 1\n"), {"a.dat:3", "too large"}));
  EXPECT_TRUE(refused(general("2 2 2\n1 1\n2 2 1\n"), {"a.dat:3", "value is missing"}));
  EXPECT_TRUE(refused(general("2 2 1\n1 1 1 2\n"), {"a.dat:3", "complex"}));
  EXPECT_TRUE(refused(general("2 2 2\n1 1 1,500\n2 2 0.5\n"), {"a.dat:3", "decimal point"}));
  for (const std::string word : {"nan", "-Inf", "1e999", "1D999"})
    EXPECT_TRUE(refused(general("1 1 1\n1 1 " + word), {"a.dat:3", word, "finite"}));
  for (const std::string word : {"oops", "1e", "1.5x", "+-1", "0x10", "1-2", "+"})
    EXPECT_TRUE(refused(general("1 1 1\n1 1 " + word), {"a.dat:3", word, "not a number"}));
  EXPECT_TRUE(refused(general("1 1 2\n1 1 1e308\n1 1 1e308\n"), {"a.dat", "infinity"}));
  EXPECT_TRUE(refused(mtx("coordinate real skew-symmetric", "1 1 1\n1 1 1\n"), {"a.dat:3", "diagonal"}));
  EXPECT_TRUE(refused(mtx("coordinate complex hermitian", "1 1 1\n1 1 1 1\n"), {"a.dat:3", "diagonal"}));
  EXPECT_TRUE(refused(mtx("array real general", "2 2\n1 2\n3 4\n"), {"a.dat:3", "column after column"}));
}

TEST_F(MatrixMarket, AllocatesNothingOnAHeadersWord) {
  EXPECT_TRUE(refused(general("9 9 900000000000\n1 1 1\n"), {"a.dat:3", "900000000000"}));
  EXPECT_TRUE(
      refused<ResourceError>(general("900000000000000 900000000000000 1\n1 1 1\n"), {"a.dat:2", "memory"}));
  EXPECT_TRUE(
      refused(general("9 9 900000000000\n") + std::string(1 << 20, '\n'), {"a.dat:2", "only", "bytes"}));
  EXPECT_TRUE(refused<ResourceError>(gzip(general("9 9 900000000000\n")), {"a.dat:2", "memory"}));
  EXPECT_TRUE(refused<ResourceError>(general("1 900000000000 1\n1 1 1\n"), {"a.dat:2", "ranks"}));
}

TEST_F(MatrixMarket, RefusesOverlongLines) {
  const ThreadScope threads(2);  // More would read larger blocks, which hold such a line.
  const std::string blanks(17 << 20, ' ');
  EXPECT_TRUE(refused(general("%" + blanks + "\n1 1 0\n"), {"a.dat:2", "longer"}));
  EXPECT_TRUE(refused(gzip(general("1 1 2\n1 1 1\n1 1" + blanks + "1\n")), {"a.dat:4", "longer"}));
}

TEST_F(MatrixMarket, CountsLinesAcrossBlocksRanksAndThreads) {
  // Both the header and the body are longer than what is read at once.
  constexpr int remarks = 9000, entries = 100000;
  const std::string padding(90, ' ');
  std::string text =
      general(replaced(std::string(remarks, '\n'), '\n', "%" + padding + "\r\n") + "1 1 100000\r\n");
  text += replaced(std::string(entries, '\n'), '\n', "1 1 1" + padding + "\r\n");
  const std::string place = "a.dat:" + std::to_string(remarks + entries + 3) + ':';
  EXPECT_EQ(matrix(text), Numbers{entries});
  EXPECT_EQ(matrix(gzip(text)), Numbers{entries});
  EXPECT_TRUE(refused(text + "1 1 oops", {place, "oops"}));
  EXPECT_TRUE(refused(gzip(text + "1 1 oops"), {place, "oops"}));
}

TEST_F(MatrixMarket, NamesTroubleWithTheFileItself) {
  const std::string packed = gzip(general("1 1 1\n1 1 1\n"));
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_TRUE(refused(packed.substr(0, packed.size() - 3), {"a.dat", "cut off"}));
  EXPECT_TRUE(refused(damaged, {"a.dat", "damaged"}));
  EXPECT_TRUE(refused("BZh91AY", {"a.dat", "bzip2"}));
  EXPECT_TRUE(refused(gzip(gzip(gzip(gzip(packed)))), {"a.dat", "4 times"}));
  EXPECT_TRUE(
      refuses([&] { read_matrix<double>(cpu_context(), scratch.path("none")); }, {"none", "No such file"}));
  EXPECT_TRUE(refuses([&] { read_matrix<double>(cpu_context(), scratch.path("")); }, {"directory"}));
}

TEST_F(MatrixMarket, RefusesValuesThatTheScalarCannotHold) {
  const std::string complex = scratch.put("c.mtx", mtx("array complex general", "1 1\n1 2\n"));
  const std::string huge = scratch.put("h.mtx", general("1 1 1\n1 1 1e39\n"));
  EXPECT_TRUE(refuses([&] { read_matrix<double>(cpu_context(), complex); }, {"c.mtx", "complex"}));
  EXPECT_TRUE(
      refuses([&] { read_vector<double>(Layout::even(cpu_context(), 1), complex); }, {"c.mtx", "complex"}));
  EXPECT_TRUE(refuses([&] { read_matrix<float>(cpu_context(), huge); }, {"h.mtx", "single precision"}));
}

}  // namespace
}  // namespace linden::test
