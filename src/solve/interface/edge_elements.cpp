#include "solve/interface/edge_elements.hpp"

#include "sparse/entrywise.hpp"
#include "sparse/redistribution.hpp"

namespace linden {

// An edge's unknown is the field's mean at its two ends, times the vector between them.
template <class T>
void add_interpolations(SystemData<T>& system, const Layout& nodes, const RowData<double>& points) {
  const Matrix<T> gradient = system.auxiliary.find(gradient_name)->second.matrix;
  const MatrixData<T>& G = data_of(gradient);
  const int dimensions = points.width;
  const HostVector<double> owned =
      Redistribution(nodes, owned_numbers(gradient.column_layout())).gather(points.row(0), dimensions);
  const HostVector<double> ghosts = G.halo->fetch(owned.data(), dimensions);
  HostVector<double> midpoints = filled(Offset{G.owned.rows()} * dimensions, 0.0);
  for (int axis = 0; axis < dimensions; ++axis) {
    HostVector<T> half_vector(G.owned.rows());
    parallel_for(G.owned.rows(), [&](LocalIndex edge) {
      Accumulator<T> sum = 0;
      int ends = 0;
      for (const auto& [block, positions] : {std::pair(&G.owned, &owned), std::pair(&G.ghost, &ghosts)}) {
        for (Offset k = block->begin(edge); k < block->end(edge); ++k) {
          if (block->value(k) == T(0)) continue;
          const double position = (*positions)[Offset{block->index(k)} * dimensions + axis];
          sum += Accumulator<T>(block->value(k)) * position;
          double& middle = midpoints[Offset{edge} * dimensions + axis];
          middle += (position - middle) / ++ends;
        }
      }
      half_vector[edge] = ends == 2 ? T(sum / 2.0) : T(0);  // An end on the boundary may have been removed.
    });
    const auto entry = [&](LocalIndex edge, LocalIndex /*node*/, T value) {
      return value == T(0) ? T(0) : half_vector[edge];
    };
    const Matrix<T> interpolation =
        make_matrix(G.layout, map_entries(G.owned, entry), map_entries(G.ghost, entry), G.halo);
    system.auxiliary.insert_or_assign(std::string(interpolation_names.at(axis)),
                                      Auxiliary<T>{interpolation, ""});
  }
  system.points = {dimensions, std::move(midpoints)};
}

#define INSTANTIATE(T) \
  template void add_interpolations(SystemData<T>&, const Layout&, const RowData<double>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
