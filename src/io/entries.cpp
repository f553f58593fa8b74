#include "io/entries.hpp"

#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "linden/context.hpp"
#include "sparse/capacity.hpp"
#include "sparse/row_census.hpp"

namespace linden::io {
namespace {

template <class T>
T twin_of(T value, Symmetry symmetry) {
  return symmetry == Symmetry::skew ? -value : symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

/// The entries across the diagonal from the given ones.
template <class T>
Triplets<T> mirror(const Triplets<T>& triplets, Symmetry symmetry) {
  Triplets<T> twins(symmetry == Symmetry::general ? 0 : triplets.size());
  for_each_part(static_cast<int>(twins.size()), [&](int batch) {
    HostVector<Triplet<T>> found;
    found.reserve(triplets[batch].size());
    for (const auto& [row, column, value] : triplets[batch]) {
      if (row != column) found.push_back({column, row, twin_of(value, symmetry)});
    }
    twins[batch] = std::move(found);
  });
  return twins;
}

/// Each batch beside its twins, which belong to rows nearby, so that both are freed as those rows fill.
template <class T>
Triplets<T> interleave(Triplets<T> stored, Triplets<T> twins) {
  Triplets<T> both;
  for (std::size_t batch = 0; batch < stored.size(); ++batch) {
    both.push_back(std::move(stored[batch]));
    if (!twins.empty()) both.push_back(std::move(twins[batch]));
  }
  return both;
}

template <class T>
bool has_both_triangles(const Communicator& comm, const Triplets<T>& triplets) {
  bool lower = false, upper = false;
  for (const auto& batch : triplets) {
    for (const Triplet<T>& entry : batch) {
      lower |= entry.row > entry.column;
      upper |= entry.row < entry.column;
    }
  }
  return comm.any(lower) && comm.any(upper);
}

template <class T>
Layout balanced_layout(const Context& context, GlobalIndex rows, const Triplets<T>& stored,
                       const Triplets<T>& twins) {
  if (context.ranks() == 1) return Layout::even(context, rows);
  RowCensus census(context, rows);
  for (const Triplets<T>* triplets : {&stored, &twins}) {
    for (const auto& batch : *triplets) {
      for (const Triplet<T>& entry : batch) census.add(entry.row);
    }
  }
  return std::move(census).balance();
}

/// The stored entries, and the twins for which nothing is stored. Where there are both they must
/// agree, but a stored zero gives way: some programs pad the other triangle.
template <class T>
GlobalRows<T> complete(const Layout& layout, const GlobalRows<T>& stored, const GlobalRows<T>& twins,
                       std::string_view origin) {
  constexpr double rounding = 1e-12;
  GlobalRows<T> rows;
  for (LocalIndex row = 0; row < layout.owned(); ++row) {
    Offset s = stored.offsets[row], t = twins.offsets[row];
    const auto next = [&](const GlobalRows<T>& from, Offset k) {
      return k < from.offsets[row + 1] ? from.columns[k] : layout.global();
    };
    for (GlobalIndex column = 0; (column = std::min(next(stored, s), next(twins, t))) < layout.global();) {
      const T value = next(stored, s) == column ? stored.values[s++] : T(0);
      const T twin = next(twins, t) == column ? twins.values[t++] : T(0);
      if (value != T(0) && twin != T(0) && std::abs(value - twin) > rounding * std::abs(value)) {
        fail(
            "{}: the file declares a symmetry, but stores entries ({}, {}) and ({}, {}) that break it; "
            "declare it general, or store one triangle",
            origin, layout.first() + row + 1, column + 1, column + 1, layout.first() + row + 1);
      }
      rows.columns.push_back(column);
      rows.values.push_back(value == T(0) ? twin : value);
    }
    rows.offsets.push_back(std::ssize(rows.columns));
  }
  return rows;
}

/// This rank's rows of all that the entries stand for, on the layout that `choose(stored, twins)` gives.
template <class T, class Choose>
std::pair<Layout, GlobalRows<T>> expand(const Communicator& comm, const Entries& entries, Triplets<T> stored,
                                        const Choose& choose, std::vector<std::string>& warnings) {
  Triplets<T> twins;
  comm.together([&] { twins = mirror(stored, entries.symmetry); });
  const Layout layout = choose(stored, twins);
  GlobalRows<T> rows;
  if (entries.symmetry != Symmetry::general && has_both_triangles(comm, stored)) {
    const GlobalRows<T> given = assemble_rows(layout, std::move(stored));
    const GlobalRows<T> implied = assemble_rows(layout, std::move(twins));
    comm.together([&] { rows = complete(layout, given, implied, entries.origin); });
    warnings.push_back(entries.origin +
                       ": the file declares a symmetry but has entries in both triangles; "
                       "an entry that is stored on both sides counts once");
  } else {
    rows = assemble_rows(layout, interleave(std::move(stored), std::move(twins)));
  }
  comm.together([&] { require_finite_sums(rows, entries.origin); });
  return {layout, std::move(rows)};
}

template <class To, class From>
To narrowed(From value, std::string_view name) {
  if constexpr (is_complex<From> && !is_complex<To>) {
    fail("{}: the values are complex, but real ones are needed", name);
  } else if constexpr (std::is_same_v<To, float>) {
    if (std::abs(value) > std::numeric_limits<float>::max())
      fail("{}: the value {} is too large for single precision", name, value);
    return static_cast<float>(value);
  } else {
    return value;
  }
}

template <class To, class From>
Csr<To> with_scalar(const Csr<From>& block, std::string_view name) {
  HostVector<To> values(block.nonzeros());
  parallel_for(block.nonzeros(), [&](Offset k) { values[k] = narrowed<To>(block.value(k), name); });
  return {block.pattern(), std::move(values)};
}

}  // namespace

void require_sensible_size(const Communicator& comm, std::string_view origin, GlobalIndex rows,
                           GlobalIndex columns) {
  if (rows < 1 || columns < 1)
    fail("{}: the size is {} by {}; both must be at least 1", origin, rows, columns);
  constexpr double bytes_per_row = 3 * sizeof(Offset);
  require_capacity(comm, fmt::format("{}: a size of {} by {}", origin, rows, columns),
                   static_cast<double>(std::max(rows, columns)), bytes_per_row * static_cast<double>(rows));
}

template <class T>
void require_finite_sums(const GlobalRows<T>& rows, std::string_view origin) {
  parallel_for(rows.offsets.back(), [&](Offset k) {
    if (!is_finite(rows.values[k]))
      fail("{}: repeated entries in column {} add up to infinity", origin, rows.columns[k] + 1);
  });
}
template void require_finite_sums(const GlobalRows<double>&, std::string_view);
template void require_finite_sums(const GlobalRows<Complex>&, std::string_view);

Layout column_layout(const Layout& rows, GlobalIndex columns) {
  return columns == rows.global() ? rows : Layout::even(rows.executor(), rows.comm(), columns);
}

AnyMatrix to_matrix(const Context& context, Entries entries, std::vector<std::string>& warnings) {
  const auto assemble = [&]<class T>(Triplets<T>& triplets) -> AnyMatrix {
    if (entries.dense) {
      for (auto& batch : triplets)
        std::erase_if(batch, [](const Triplet<T>& entry) { return entry.value == T(0); });
    }
    const auto choose = [&](const Triplets<T>& stored, const Triplets<T>& twins) {
      return balanced_layout(context, entries.rows, stored, twins);
    };
    auto [layout, rows] = expand(context.comm(), entries, std::move(triplets), choose, warnings);
    return make_matrix(layout, column_layout(layout, entries.columns), std::move(rows));
  };
  return std::visit(assemble, entries.triplets);
}

template <class T>
Vector<T> to_vector(const Layout& layout, Entries entries) {
  const bool lying = entries.rows == 1 && entries.columns == layout.global();
  if (lying) std::swap(entries.rows, entries.columns);
  if (entries.rows != layout.global())
    fail("{}: the vector has {} rows, but the matrix needs {}", entries.origin, entries.rows,
         layout.global());
  const auto width = static_cast<double>(entries.columns);
  require_capacity(layout.comm(), fmt::format("{}: a vector of {} columns", entries.origin, entries.columns),
                   width * layout.comm().size(),
                   2 * sizeof(T) * width * static_cast<double>(entries.rows + 8));

  HostVector<T> values;
  const auto spread = [&]<class From>(Triplets<From>& triplets) {
    for (std::size_t batch = 0; lying && batch < triplets.size(); ++batch) {
      for (Triplet<From>& entry : triplets[batch]) std::swap(entry.row, entry.column);
    }
    std::vector<std::string> ignored;
    const auto keep = [&](const Triplets<From>& /*stored*/, const Triplets<From>& /*twins*/) {
      return layout;
    };
    const GlobalRows<From> rows = expand(layout.comm(), entries, std::move(triplets), keep, ignored).second;
    layout.comm().together([&] {
      values = filled(layout.owned() * entries.columns, T(0));
      for_each_row(rows.offsets, [&](LocalIndex row) {
        for (Offset k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k)
          values[rows.columns[k] * layout.owned() + row] = narrowed<T>(rows.values[k], entries.origin);
      });
    });
  };
  std::visit(spread, entries.triplets);
  return Vector<T>(layout, values, static_cast<int>(entries.columns));
}

template <class T>
Matrix<T> to_scalar(const AnyMatrix& A, std::string_view name) {
  const auto convert = [&]<class From>(const Matrix<From>& given) {
    if constexpr (std::is_same_v<From, T>) {
      return given;
    } else {
      Csr<T> owned, ghost;
      given.layout().comm().together([&] {
        owned = with_scalar<T>(given.data().owned, name);
        ghost = with_scalar<T>(given.data().ghost, name);
      });
      return make_matrix(given.layout(), std::move(owned), std::move(ghost), given.data().halo);
    }
  };
  return std::visit(convert, A);
}

#define INSTANTIATE(T)                                     \
  template Vector<T> to_vector<T>(const Layout&, Entries); \
  template Matrix<T> to_scalar<T>(const AnyMatrix&, std::string_view);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::io
