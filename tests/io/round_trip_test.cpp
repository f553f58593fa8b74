#include <unistd.h>

#include <cmath>
#include <sstream>

#include "core/hash.hpp"
#include "io/output.hpp"
#include "io/reading.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::test {
namespace {

using RoundTrip = Reading;

/// Uses every digit, and most of the range, of T.
template <class T>
Number awkward(std::uint64_t seed) {
  const auto part = [](std::uint64_t key) {
    constexpr int range = std::numeric_limits<Real<T>>::max_exponent - 8;
    return static_cast<Real<T>>(
        std::ldexp(noise(key) - 0.5, static_cast<int>(range * (2 * noise(~key) - 1))));
  };
  return {part(2 * seed), is_complex<T> ? part(2 * seed + 1) : 0};
}

TEST_F(RoundTrip, MatricesAndVectorsReadBackExactly) {
  for_each_scalar([&]<class T>(T) {
    for (std::uint64_t seed = 1; seed <= 6; ++seed) {
      SCOPED_TRACE(seed);
      Entries entries = random_entries(1 + mix(seed) % (seed * seed * 4), 1 + mix(~seed) % 50, 9, seed);
      std::uint64_t key = mix(seed);
      for (Entries::Entry& entry : entries.list) entry.value = awkward<T>(++key);
      const int columns = 1 + seed % 3;
      Numbers values(entries.rows * columns);
      for (Number& value : values) value = awkward<T>(++key);
      const Matrix<T> A = distribute<T>(executor_named("cpu"), entries);
      const std::string packing = std::array{"", ".gz", "", ".bz2", ".xz", ".zst"}[seed - 1];
      for (const std::string format : {"a.mtx", "a.petsc", "a.npz", "a.csv", "a.npy"}) {
        const std::string name = format + packing;
        if (format != "a.npy") {
          write_matrix(scratch.path(name), A);
          EXPECT_EQ(dense(read_matrix<T>(cpu_context(), scratch.path(name), {"general", "1"})), dense(A))
              << name;
          EXPECT_EQ(matrix(gzip(scratch.get(name))), dense(A)) << name;
        }
        write_vector(scratch.path(name), distribute<T>(A.layout(), values, columns));
        EXPECT_EQ(gather(read_vector<T>(A.layout(), scratch.path(name))), values) << name;
      }
    }
  });
}

TEST_F(RoundTrip, ATableKeepsEmptyRowsAndWholeNumbers) {
  const Matrix<double> A = distribute<double>(executor_named("cpu"), Entries{3, 4, {{0, 0, 5}}});
  write_matrix(scratch.path("a.csv"), A);
  EXPECT_EQ(scratch.get("a.csv"), "row,column,value\n1,1,5\n3,4,0\n");
  write_vector(scratch.path("x.csv"), distribute<double>(A.layout(), {1, 2, 1e30, 4, 5, 0.5}, 2));
  EXPECT_EQ(scratch.get("x.csv"), "1.0,4.0\n2.0,5.0\n1.0e+30,0.5\n");
}

TEST_F(RoundTrip, TheOrderOfALargeFilesEntriesDoesNotMatter) {
  write_matrix(scratch.path("a.mtx"), stencil<double>(cpu_context(), 9, 110));
  const std::string sorted = scratch.get("a.mtx");
  std::vector<std::string> lines;
  std::istringstream text(sorted);
  for (std::string line; std::getline(text, line);) lines.push_back(line + '\n');
  for (std::size_t k = 3; k < lines.size(); ++k) lines[k].swap(lines[2 + mix(k) % (k - 1)]);
  std::string shuffled;
  for (const std::string& line : lines) shuffled += line;
  write_matrix(scratch.path("a.petsc"), std::get<0>(file(shuffled).matrix));
  write_matrix(scratch.path("a.mtx"), read_matrix<double>(cpu_context(), scratch.path("a.petsc")));
  EXPECT_TRUE(scratch.get("a.mtx") == sorted);
}

TEST_F(RoundTrip, RanksGetAboutEqualEntriesInWholeNodes) {
  Entries entries{.rows = 3000, .columns = 3000};
  for (GlobalIndex row = 0; row < entries.rows; ++row) {
    for (int k = 0; k < (row < 600 ? 40 : 2); ++k) entries.add(row, (row + k) % entries.rows, 1);
  }
  for (const char* name : {"a.mtx", "a.petsc"}) {
    write_matrix(scratch.path(name), distribute<double>(executor_named("cpu"), entries));
    const Matrix<double> A = read_matrix<double>(cpu_context(), scratch.path(name));
    EXPECT_LE(data_of(A).owned.nonzeros() + data_of(A).ghost.nonzeros(),
              1.15 * A.nonzeros() / world().size());
    EXPECT_EQ(A.layout().first() % 12, 0);
  }
}

TEST_F(RoundTrip, AFailedWriteLeavesTheEarlierFileAlone) {
  const std::string path = scratch.put("x.mtx", "earlier");
  const auto write = [&] {
    io::Output output(world(), path);
    output.write("later");
    output.write_items(1, [](Offset /*begin*/, Offset /*end*/, std::string& /*bytes*/) {
      if (world().rank() == world().size() - 1) throw ResourceError("no room");
    });
    output.commit();
  };
  EXPECT_TRUE(refuses<ResourceError>(write, {"no room"}));
  EXPECT_EQ(scratch.get("x.mtx"), "earlier");
  EXPECT_EQ(scratch.names(), std::vector<std::string>{"x.mtx"});
}

TEST_F(RoundTrip, WritesThroughALink) {
  const bool linked = world().rank() > 0 || symlink("target.mtx", scratch.path("link.mtx").c_str()) == 0;
  ASSERT_TRUE(world().all(linked));
  write_vector(scratch.path("link.mtx"), Vector<double>(Layout::even(cpu_context(), 2), 0.1));
  EXPECT_EQ(scratch.get("target.mtx"), "%%MatrixMarket matrix array real general\n2 1\n0.1\n0.1\n");
}

TEST_F(RoundTrip, SaysWhyAnOutputCannotBeWritten) {
  const auto check = [&](const char* name) {
    return [=, this] { io::check_writable(world(), scratch.path(name)); };
  };
  EXPECT_TRUE(refuses(check("x.txt"), {"x.txt", ".mtx", ".petsc"}));
  EXPECT_TRUE(refuses<ResourceError>(check("none/x.mtx"), {"none/x.mtx", "No such file"}));
  EXPECT_TRUE(refuses<ResourceError>(check(""), {"folder"}));
  check("x.mtx")();
  EXPECT_TRUE(scratch.names().empty());
}

}  // namespace
}  // namespace linden::test
