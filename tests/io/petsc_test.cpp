#include <bit>

#include "io/reading.hpp"

namespace linden::test {
namespace {

using Petsc = Reading;
constexpr std::int64_t matrix_id = 1211216, vector_id = 1211214;

std::string object(int width, const std::vector<std::int64_t>& integers, const std::vector<double>& values) {
  std::string bytes;
  const auto put = [&](std::int64_t bits, int size) {
    while (size-- > 0) bytes += static_cast<char>(bits >> (8 * size));
  };
  for (const std::int64_t integer : integers) put(integer, width);
  for (const double value : values) put(std::bit_cast<std::int64_t>(value), 8);
  return bytes;
}

TEST_F(Petsc, InfersIndexWidthAndScalar) {
  for (const int width : {4, 8}) {
    const std::vector<std::int64_t> pattern{matrix_id, 2, 2, 3, 2, 1, 1, 0, 1};
    const std::string real = object(width, pattern, {1, 2, 3}), b = object(width, {vector_id, 2}, {7, 8});
    const std::string complex = object(width, pattern, {1, 2, 3, 4, 5, 6});
    const std::string complex_b = object(width, {vector_id, 2}, {7, 8, 9, 0});
    EXPECT_EQ(matrix(real), (Numbers{2, 1, 0, 3}));
    EXPECT_EQ(matrix(gzip(real + b)), (Numbers{2, 1, 0, 3}));
    EXPECT_EQ(matrix(complex + complex_b), (Numbers{{3, 4}, {1, 2}, 0, {5, 6}}));
    EXPECT_FALSE(file(real).right_hand_side);
    EXPECT_TRUE(file(real + b).right_hand_side);
    EXPECT_EQ(vector(2, real + b), (Numbers{7, 8}));
    EXPECT_EQ(vector(2, b + b), (Numbers{7, 8, 7, 8}));
    EXPECT_EQ(vector(2, gzip(complex + complex_b)), (Numbers{{7, 8}, 9}));
    EXPECT_EQ(matrix(object(width, {matrix_id, 2, 2, -1}, {1, 2, 3, 4})), (Numbers{1, 2, 3, 4}));
  }
}

TEST_F(Petsc, ReadsSinglePrecision) {
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(value); };
  const std::string A = object(4, {matrix_id, 2, 2, 2, 1, 1, 0, 1, bits(0.1F), bits(-3)}, {});
  EXPECT_EQ(matrix(A), (Numbers{0.1F, 0, 0, -3}));
  EXPECT_TRUE(warns(A, "single precision"));
  EXPECT_EQ(vector(2, A + object(4, {vector_id, 2, bits(1), 0}, {})), (Numbers{1, 0}));
  const std::string doubles = object(4, {vector_id, 4}, {0.1, 0.3, 0.7, 0.9});
  EXPECT_TRUE(refused(doubles.substr(0, doubles.size() - 16), {"cut off"}));
}

TEST_F(Petsc, RefusesComplexSinglePrecision) {
  const auto bits = [](double value) {
    return std::uint64_t{std::bit_cast<std::uint32_t>(static_cast<float>(value))};
  };
  std::vector<double> pairs, doubles;
  for (int k = 1; k <= 30; ++k) {
    pairs.push_back(std::bit_cast<double>(bits(std::cos(k)) << 32 | bits(std::sin(k))));
    doubles.push_back(std::cos(k));
  }
  EXPECT_TRUE(refused(object(4, {vector_id, 30}, pairs), {"complex in single precision"}));
  EXPECT_EQ(vector(30, object(4, {vector_id, 30}, doubles)), Numbers(doubles.begin(), doubles.end()));
}

TEST_F(Petsc, MirrorsOneTriangleOnlyIfTold) {
  const std::string upper = object(4, {matrix_id, 2, 2, 3, 2, 1, 0, 1, 1}, {1, 2, 3});
  EXPECT_TRUE(warns(upper, "upper triangle"));
  EXPECT_EQ(matrix(upper, {.symmetry = "symmetric"}), (Numbers{1, 2, 2, 3}));
  EXPECT_EQ(warnings(upper, {.symmetry = "general"}), "");
}

TEST_F(Petsc, NamesTheCause) {
  EXPECT_TRUE(
      refused(object(4, {matrix_id, 2, 2, 2, 1, 1, 0, 2}, {1, 1}), {"a.dat", "column at byte 28 is 2"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, 2, 2, 2, -1, 3, 0, 1}, {1, 1}),
                      {"a.dat", "row length at byte 16 is -1"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, 2, 2, 2, 2, 1, 0, 1}, {1, 1}), {"a.dat", "add up to 3"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, 1, 1, 1, 1, 0}, {NAN}), {"a.dat", "byte 24", "finite"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, 1, 1, 2, 2, 0, 0}, {1e308, 1e308}), {"a.dat", "infinity"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, 1, 1, -2}, {}), {"a.dat", "entries is -2"}));
  EXPECT_TRUE(refused(object(4, {matrix_id, -1, 1, 0}, {}), {"a.dat", "at least 1"}));
  EXPECT_TRUE(refused(object(8, {matrix_id, 9, 9, INT64_MAX}, {}), {"a.dat", "cut off"}));
  EXPECT_TRUE(refused(object(4, {1211218, 1, 0}, {}), {"a.dat", "neither a matrix nor a vector"}));
  EXPECT_TRUE(
      refuses([&] { vector(1, object(4, {matrix_id, 1, 1, 1, 1, 0}, {1})); }, {"a.dat", "no vector"}));
}

TEST_F(Petsc, NoticesACutAnywhereInsideAnObject) {
  const std::string A = object(4, {matrix_id, 2, 2, 2, 1, 1, 0, 1}, {1, 2});
  const std::string whole = A + object(4, {vector_id, 2}, {3, 4});
  for (std::size_t size = 4; size < whole.size(); ++size) {
    if (size == A.size()) continue;
    EXPECT_TRUE(refused(whole.substr(0, size), {"a.dat", "cut off"})) << size;
  }
}

}  // namespace
}  // namespace linden::test
