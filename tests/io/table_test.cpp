#include "core/hash.hpp"
#include "io/reading.hpp"

namespace linden::test {
namespace {

using namespace std::complex_literals;
using Table = Reading;

TEST_F(Table, ReadsTripletsHoweverTheyWereSaved) {
  const std::string plain = "1,1,3.5\n1,2,-1\n2,1,2\n2,2,4000\n", clean = "row,col,value\n" + plain;
  const std::string german = replaced(replaced(clean, ',', ";"), '.', ",");
  const std::vector<std::string> forms{
      clean,
      plain,
      german,
      "sep=;\r\n" + replaced(german, '\n', ";\r\n") + ";;;\r\n",
      replaced(german, ';', "\t"),
      replaced(german, ';', " "),
      replaced(plain, ',', " \t\t "),
      replaced(clean, ',', ", "),
      replaced(clean, '\n', "\r"),
      "\xef\xbb\xbf\"" + replaced(replaced(clean, ',', "\",\""), '\n', "\"\n\"") + '"',
      "Stiffness of part 7\nRows,2\n\nRow,Column,K (N/m)\n-,-,N/m\n" + plain,
      "# i j a\n% more\n" + replaced(plain, '\n', " # note\n\n"),
      "value,note,j,i\n3.5,\"a, b\",1,1\n-1,,2,1\n2,c,1,2\n4D3,d,2.0,2\n",
      ",row,col,data\n0,1,1,3.5\n1,1,2,−1\n2,2,1,2\n3,2,2,4000\n",
      "2 2 4\n" + replaced(plain, ',', " "),
      "2,2,4000\n1,1,3.5\n1,2,-1\n2,1,2\n2,2,0\n",
      "3.5 -1\n2 4000\n",
      "2 2\n3.5\n2\n-1\n4000\n",
  };
  for (const std::string& form : forms) {
    const ReadOptions options{.table = form.starts_with("2,2,4000") ? "triplets" : "auto"};
    EXPECT_EQ(matrix(form, options), (Numbers{3.5, -1, 2, 4000})) << form;
    EXPECT_EQ(warnings(form, options), "") << form;
  }
}

TEST_F(Table, ReadsComplexNumbersAndPatterns) {
  EXPECT_EQ(matrix("row,col,real,imag\n1,1,2,3\n"), Numbers{2. + 3i});
  EXPECT_EQ(matrix("1 1 1\n1 1 2 3\n"), Numbers{2. + 3i});
  EXPECT_EQ(matrix("1+2i,-3e-1i\n(4+-5e+0j),6\n"), (Numbers{1. + 2i, -0.3i, 4. - 5i, 6}));
  EXPECT_EQ(file("2 2 2\n1 2\n2 1\n").field, "pattern");
  EXPECT_EQ(matrix("2 2 2 1\n1 1 3\n2 1 4\n"), (Numbers{3, 4, 4, 0}));
}

TEST_F(Table, ReadsVectors) {
  for (const char* form :
       {"1.5\n-2\n3\n", "Load case 3\nb\n1.5\n-2\n3", "1.5 -2 3\n", "1,5\n-2\n3\n", "b\n1,5\n-2,0\n3,0\n",
        ",0\n0,1.5\n1,-2\n2,3\n", "node;f\n1;1,5\n2;-2\n3;3\n", "3 1\n1.5\n-2\n3\n",
        "part,b\n1st fin,1.5\nbase,-2\nlid,3\n", "part,b\nfin,1.5\nbase,-2\nlid,3\n"})
    EXPECT_EQ(vector(3, form), (Numbers{1.5, -2, 3})) << form;
  EXPECT_EQ(vector(2, "b,\n1,\n2,\n"), (Numbers{1, 2}));
  EXPECT_EQ(vector(2, "a,b\n1,5\n2,6\n"), (Numbers{1, 2, 5, 6}));
  EXPECT_EQ(vector(2, "re,im\n1,5\n2,6\n"), (Numbers{1. + 5i, 2. + 6i}));
  EXPECT_EQ(vector(200000, replaced(std::string(200000, ' '), ' ', "0.25 ")), Numbers(200000, 0.25));
}

TEST_F(Table, SaysWhereAFileIsAmbiguous) {
  const std::string lower = "i,j,v\n1,1,3\n2,1,1\n2,2,4\n", square = "1 1 5\n2 2 6\n3 3 7\n";
  EXPECT_TRUE(warns(lower, "lower triangle"));
  EXPECT_EQ(matrix(lower), (Numbers{3, 0, 1, 4}));
  EXPECT_EQ(matrix(lower, {.symmetry = "symmetric"}), (Numbers{3, 1, 1, 4}));
  EXPECT_EQ(warnings(lower, {.symmetry = "general"}), "");
  EXPECT_TRUE(warns("0,0,3\n1,1,4\n", "--index-base"));
  EXPECT_EQ(matrix("0,0,3\n1,1,4\n"), (Numbers{3, 0, 0, 4}));
  EXPECT_EQ(matrix("1,1,3\n", {.index_base = "0"}), (Numbers{0, 0, 0, 3}));
  EXPECT_TRUE(warns(square, "--table"));
  EXPECT_EQ(matrix(square), (Numbers{5, 0, 0, 0, 6, 0, 0, 0, 7}));
  EXPECT_EQ(matrix(square, {.table = "dense"}), (Numbers{1, 1, 5, 2, 2, 6, 3, 3, 7}));
  EXPECT_EQ(matrix("4 1 0\n1 4 1\n0 1 4\n"), (Numbers{4, 1, 0, 1, 4, 1, 0, 1, 4}));
  // The library prints no warnings, so it refuses.
  EXPECT_TRUE(refuses([&] { read_matrix<double>(cpu_context(), scratch.put("a.csv", lower)); },
                      {"a.csv:2", "--symmetry"}));
  EXPECT_TRUE(refuses([&] { vector(3, "1,5\n2,5\n3,5\n"); }, {"a.dat:1", "decimal commas"}));
}

TEST_F(Table, NeverPassesOverABadCell) {
  const std::string rest = "2,2,4.5\n3,3,1\n4,4,1\n";
  EXPECT_TRUE(refused("1,1,n/a\n" + rest, {"a.dat:1", "n/a"}));
  EXPECT_TRUE(refused("b\n#DIV/0!\n2.5\n", {"a.dat:2", "#DIV/0!"}));
  EXPECT_TRUE(refused("about 1,2\n2.5,3\n", {"a.dat:1", "about"}));
  EXPECT_TRUE(refused("row,col,value\n1,1,\n" + rest, {"a.dat:2", "cell 3"}));
  EXPECT_TRUE(refused(rest + "#N/A,1,1\n", {"a.dat:4", "#N/A"}));
  EXPECT_TRUE(refused(rest + "1,1,3,5\n", {"a.dat:4", "cell 4"}));
  EXPECT_TRUE(refused(rest + "1,1,\"4,000\"\n", {"a.dat:4", "thousands"}));
  EXPECT_TRUE(refused(rest + "1,1,5 %\n", {"a.dat:4", "5 %"}));
  EXPECT_TRUE(refused(rest + "1,1.5,NaN\n", {"a.dat:4", "whole"}));
  EXPECT_TRUE(refused("1;1;0,5\n2;2;1.234,5\n", {"a.dat:2", "thousands"}));
  EXPECT_TRUE(refused("3 3 7\n1 1 1\n2 2 1\n2 1 1\n", {"a.dat:1", "promises 7", "has 3"}));
  EXPECT_TRUE(refused("row,col,value\n", {"a.dat:1", "no line of numbers"}));
  EXPECT_TRUE(refused("i,j,mass,stiffness\n1,1,2,3\n", {"which column"}));
  EXPECT_TRUE(refused("i,j,v\n1,90000000000,3\n", {"a.dat:2", "outside"}));
}

TEST_F(Table, NeverTakesMarksBetweenThousandsForSomethingElse) {
  for (const char* form : {"load\n950\n1,200\n3,400\n", "950\n1,200\n3,400\n", "load\n1,200\n-3,400\n5,000\n",
                           "load\n1,234.5\n2,500.0\n3,100.5\n", "1.234,5\n2.500,0\n3.100,5\n",
                           "1,234,567\n2,500,000\n3,100,200\n", "load\n1 200\n3 400\n5 600\n",
                           "part,a,b\nfin,\"1,234.5\",2\nlid,\"2,500.0\",3\nend,950,4\n",
                           "a,b\n\"1,234.5\",2\n\"2,500.0\",3\n\"3,100.5\",4\n"})
    EXPECT_TRUE(refuses([&] { vector(3, form); }, {"a.dat:", "thousands"})) << form;
  for (const char* form : {"950\n1.200\n3.400\n", "a;b\n1.200;2\n3.400;3\n", "i;j;v\n1;1;1,200\n2;2;950\n"})
    EXPECT_TRUE(warns(form, "thousands")) << form;
  // One number that cannot have such marks settles it.
  EXPECT_EQ(vector(3, "load\n950\n1,250\n0,125\n"), (Numbers{950, 1.25, 0.125}));
  EXPECT_EQ(vector(2, "a,b\n1,200\n3,400\n"), (Numbers{1, 3, 200, 400}));
  for (const std::string& form :
       std::vector<std::string>{"1.250\n3.500\n", "950\n1.250\n3.5\n",
                                "4 4 10\n" + replaced(std::string(10, ' '), ' ', "1 1 4.000\n")})
    EXPECT_EQ(warnings(form), "") << form;
}

TEST_F(Table, DropsOnlyLabelsAndHeadings) {
  const auto in_first_column = [](const std::string& cell) {
    return "a;b\n" + cell + ";2.5\n" + cell + ";3.5\n";
  };
  for (const std::string cell : {"1'200", "1’200", "1 200", "$1200", "12 kN", "5%", "(1200)"})
    EXPECT_TRUE(refuses([&] { vector(2, in_first_column(cell)); }, {"a.dat:2"})) << cell;
  EXPECT_TRUE(refuses([&] { vector(2, "1'200\n950\n800\n"); }, {"a.dat:1", "1'200"}));
  for (const std::string cell : {"node 1", "2024-01-05", "12:30"})
    EXPECT_EQ(vector(2, in_first_column(cell)), (Numbers{2.5, 3.5})) << cell;
}

TEST_F(Table, ADenseTableReadsBackInAnyDialect) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Numbers values((5 + seed) * (5 + seed));
    std::string text;
    for (std::size_t k = 0; k < values.size(); ++k) {
      values[k] = static_cast<int>(mix(100 * seed + k) % 99) / 8.0 - 6;
      text += std::to_string(values[k].real()) + ((k + 1) % (5 + seed) == 0 ? '\n' : ",; \t"[seed % 4]);
    }
    EXPECT_EQ(matrix(seed > 4 ? replaced(text, '.', ",") : text), values) << text;
  }
}

}  // namespace
}  // namespace linden::test
