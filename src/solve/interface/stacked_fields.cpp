#include "solve/interface/stacked_fields.hpp"

#include "solve/choice/candidates.hpp"
#include "sparse/nodes.hpp"

namespace linden {

template <class T>
int count_stacked_fields(const LinearSystem<T>& system, const Traits& traits) {
  const SystemData<T>& data = data_of(system);
  if (!data.A || data.labels || data.nodes.component || traits.depends_on_numbering ||
      data.layout.global() <= most_rows_without_a_choice)
    return 1;
  const Matrix<T>& A = data.A->matrix();
  const MatrixProperties& properties = data.A->properties();
  // Coupled fields lie at least an eighth of the rows apart.
  if (properties.zero_diagonals > 0 || properties.positive_couplings <= 0.01 ||
      8 * properties.half_bandwidth < properties.rows)
    return 1;
  const int known = traits.block_size > 0 ? traits.block_size : system.block_size();
  if (known == 0 && agree_on_block_size(A, properties, 0) > 1) return 1;
  const int fields = find_stacked_fields(A);
  return known == 0 || known == fields ? fields : 1;
}

template <class T>
void label_stacked_fields(SystemData<T>& system, int fields) {
  const Layout& layout = system.layout;
  const GlobalIndex nodes = layout.global() / fields;
  if (const int width = system.points.width; system.points && system.nodes.size == fields) {
    // The coordinates were dealt out as if each node's unknowns were consecutive.
    HostVector<GlobalIndex> origins = owned_numbers(layout);
    parallel_for(layout.owned(), [&](LocalIndex row) { origins[row] = origins[row] % nodes * fields; });
    system.points = {width, Redistribution(layout, origins).gather(system.points.row(0), width)};
  }
  HostVector<std::uint8_t> components(layout.owned());
  parallel_for(layout.owned(), [&](LocalIndex row) {
    components[row] = static_cast<std::uint8_t>((layout.first() + row) / nodes);
  });
  system.nodes = {fields, {1, std::move(components)}};
}

Redistribution interleaving(const Layout& layout, int fields) {
  const Layout nodes = even_layout(executor_of(layout), comm_of(layout), layout.global() / fields);
  HostVector<GlobalIndex> origins(Offset{nodes.owned()} * fields);
  parallel_for(std::ssize(origins), [&](Offset row) {
    origins[row] = row % fields * nodes.global() + nodes.first() + row / fields;
  });
  return {layout, origins};
}

#define INSTANTIATE(T)                                                      \
  template int count_stacked_fields(const LinearSystem<T>&, const Traits&); \
  template void label_stacked_fields(SystemData<T>&, int);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
