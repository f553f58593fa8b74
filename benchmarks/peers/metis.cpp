// metis_peer SYSTEM: the entries of the factors of A + Aᵀ in METIS's order, with no pivoting and no explicit
// zeros. CHOLMOD calls METIS, and counts.

#include <suitesparse/cholmod.h>

#include "direct.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: metis_peer SYSTEM");
  std::ifstream file(argv[1], std::ios::binary);
  const race::Header header = race::read<race::Header>(file, 1)[0];
  const std::vector<int> offsets = race::read<int>(file, header.rows + 1),
                         columns = race::read<int>(file, header.nonzeros);
  cholmod_common common;
  cholmod_start(&common);
  common.nmethods = 1;
  common.method[0].ordering = CHOLMOD_METIS;
  common.supernodal = CHOLMOD_SIMPLICIAL;
  // The conversion from symmetric triplets folds both triangles into one.
  cholmod_triplet* places =
      cholmod_allocate_triplet(header.rows, header.rows, header.nonzeros, 1, CHOLMOD_PATTERN, &common);
  for (int row = 0; places && row < header.rows; ++row) {
    for (int k = offsets[row]; k < offsets[row + 1]; ++k, ++places->nnz) {
      static_cast<int*>(places->i)[k] = row;
      static_cast<int*>(places->j)[k] = columns[k];
    }
  }
  if (!cholmod_analyze(cholmod_triplet_to_sparse(places, 0, &common), &common))
    throw std::runtime_error("CHOLMOD returned status " + std::to_string(common.status));
  const bool two_factors = header.structure == race::Structure::general;
  std::printf("{\"entries\": %.0f}\n", two_factors ? 2 * common.lnz - header.rows : common.lnz);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
