// Every format of matrix and vector, with its compression and archives, as far as the finished matrix.

#include <array>

#include "comm/where.hpp"
#include "harness.hpp"
#include "io/files.hpp"

void linden::fuzz::try_input(std::string_view bytes, const std::string& path) {
  static const Context context({.backend = "reference", .threads = 1});
  static const std::array<ReadOptions, 6> choices{{{},
                                                   {},
                                                   {},
                                                   {.symmetry = "hermitian"},
                                                   {.index_base = "0", .table = "triplets"},
                                                   {.symmetry = "skew", .table = "dense"}}};
  const auto spread = [](io::Entries entries) {
    const Layout layout = Layout::even(context, entries.rows);
    io::to_vector<io::Complex>(layout, std::move(entries));
  };
  may_refuse([&] {
    io::MatrixFile file = io::read_matrix_file(context, path, choices.at(bytes.size() % choices.size()));
    if (file.right_hand_side) spread(std::move(*file.right_hand_side));
  });
  std::vector<std::string> warnings;
  spread(io::read_vector_file(comm_of(context), path, &warnings));
}
