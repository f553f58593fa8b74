#include "sparse/import.hpp"

#include <atomic>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "sparse/assemble.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class T>
T finite_value(const Values<T>& given, Offset k) {
  const T value = given.values[k];
  if (!is_finite(value)) fail("{}[{}] is not a finite number", given.name, k + given.base);
  return value;
}

template <class T>
HostVector<T> copy_values(const Values<T>& given) {
  HostVector<T> values(given.values.size());
  parallel_for(std::ssize(values), [&](Offset k) { values[k] = finite_value(given, k); });
  return values;
}

template <class T>
void require_same_length(const Indices& indices, const Values<T>& values) {
  if (indices.size() != std::ssize(values.values))
    fail("{} has {} elements, but {} has {}", indices.name(), indices.size(), values.name,
         values.values.size());
}

/// Returns whether the columns increase within every row.
template <class Column>
bool copy_columns(const Indices& given, std::span<const Offset> offsets, GlobalIndex count,
                  HostVector<Column>& columns) {
  columns.resize(given.size());
  std::atomic<bool> increasing = true;
  for_each_row(offsets, [&](LocalIndex row) {
    GlobalIndex before = -1;
    for (Offset k = offsets[row], end = offsets[row + 1]; k < end; ++k) {
      const GlobalIndex column = given.below(count, k);
      if (column <= std::exchange(before, column)) increasing.store(false, std::memory_order_relaxed);
      columns[k] = static_cast<Column>(column);
    }
  });
  return increasing;
}

}  // namespace

void Indices::refuse(std::int64_t count, Offset k) const {
  fail("{}[{}] is {}, outside {} to {}", name_, k + base_, as_given(k), base_, count - 1 + base_);
}

HostVector<Offset> import_offsets(const Indices& given, LocalIndex rows, const Indices& columns) {
  if (given.size() != rows + Offset{1})
    fail("{} has {} elements, but {} rows need {}", given.name(), given.size(), rows, rows + Offset{1});
  if (given[0] != 0) fail("{} must start at {}, not {}", given.name(), given.base(), given.as_given(0));
  HostVector<Offset> offsets(given.size());
  parallel_for(given.size(), [&](Offset i) {
    offsets[i] = given[i];
    if (i > 0 && offsets[i] < given[i - 1])
      fail("{} decreases at element {}", given.name(), i + given.base());
  });
  if (offsets.back() != columns.size()) {
    fail("{} ends at {}, but {} has {} elements", given.name(), given.as_given(rows), columns.name(),
         columns.size());
  }
  return offsets;
}

template <class T>
Imported<T> import_rows(const Layout& layout, const Indices& offsets, const Indices& columns,
                        const Values<T>& values) {
  GlobalRows<T> rows;
  comm_of(layout).together([&] {
    require_same_length(columns, values);
    rows.offsets = import_offsets(offsets, layout.owned(), columns);
  });
  // One rank's sorted rows are already a block, and need no 64-bit copy of their columns.
  if (HostVector<LocalIndex> narrow;
      comm_of(layout).size() == 1 && copy_columns(columns, rows.offsets, layout.global(), narrow)) {
    auto pattern =
        std::make_shared<const Pattern>(Pattern{layout.owned(), std::move(rows.offsets), std::move(narrow)});
    return {make_matrix(layout, Csr<T>(std::move(pattern), copy_values(values)),
                        empty_block<T>(layout.owned()), make_halo(layout, {})),
            true};
  }
  comm_of(layout).together([&] {
    const bool increasing = copy_columns(columns, rows.offsets, layout.global(), rows.columns);
    rows.values = copy_values(values);
    if (!increasing) sort_and_merge(rows);
  });
  const Matrix<T> A = make_matrix(layout, layout, std::move(rows));
  require_finite_sums(A, values.name);
  return {A};
}

template <class T>
Imported<T> import_triplets(const Layout& layout, const Indices& rows, const Indices& columns,
                            const Values<T>& values) {
  constexpr Offset batch_size = 1 << 18;
  Triplets<T> triplets((rows.size() + batch_size - 1) / batch_size);
  comm_of(layout).together([&] {
    if (constexpr auto most = std::numeric_limits<TripletIndex>::max(); layout.global() > most)
      fail("triplets can index at most {} rows; give compressed rows", most);
    require_same_length(rows, values);
    require_same_length(columns, values);
    for_each_part(static_cast<int>(triplets.size()), [&, count = layout.global()](int batch) {
      const Offset first = batch * batch_size;
      triplets[batch].resize(std::min(batch_size, rows.size() - first));
      for (Offset k = first; Triplet<T> & entry : triplets[batch]) {
        entry = {static_cast<TripletIndex>(rows.below(count, k)),
                 static_cast<TripletIndex>(columns.below(count, k)), finite_value(values, k)};
        ++k;
      }
    });
  });
  const Matrix<T> A = assemble_matrix(layout, layout, std::move(triplets));
  require_finite_sums(A, values.name);
  return {A};
}

template <class T>
Matrix<T> import_values(const Matrix<T>& A, const Values<T>& values) {
  const MatrixData<T>& data = data_of(A);
  if (std::ssize(values.values) != A.nonzeros())
    fail("{} has {} elements, but the matrix was made from {}", values.name, values.values.size(),
         A.nonzeros());
  return make_matrix(data.layout, Csr<T>(data.owned.pattern(), copy_values(values)), data.ghost, data.halo);
}

#define INSTANTIATE(T)                                                                                   \
  template Imported<T> import_rows(const Layout&, const Indices&, const Indices&, const Values<T>&);     \
  template Imported<T> import_triplets(const Layout&, const Indices&, const Indices&, const Values<T>&); \
  template Matrix<T> import_values(const Matrix<T>&, const Values<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
