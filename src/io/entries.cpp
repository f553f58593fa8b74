#include "io/entries.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "io/triplets.hpp"
#include "linden/context.hpp"
#include "sparse/capacity.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/row_census.hpp"

namespace linden::io {
namespace {

/// The mirror images of the given entries across the diagonal, called twins here.
template <class T>
Triplets<T> mirror(const Triplets<T>& triplets, Symmetry symmetry, std::string_view origin) {
  Triplets<T> twins(symmetry == Symmetry::general ? 0 : triplets.size());
  for_each_part(static_cast<int>(twins.size()), [&](int batch) {
    HostVector<Triplet<T>> found;
    found.reserve(triplets[batch].size());
    for (const auto& [row, column, value] : triplets[batch]) {
      if (row != column) {
        found.push_back({column, row, twin_of(value, symmetry)});
      } else if (const char* fault = diagonal_fault(value, symmetry)) {
        fail("{}: {}, but row {} breaks that", origin, fault, GlobalIndex{row} + 1);
      }
    }
    twins[batch] = std::move(found);
  });
  return twins;
}

/// Interleaves each batch with its twins. Both belong to nearby rows, so both are freed as those rows fill.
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

/// The stored entries, plus each twin whose position is not stored. Where both exist they must agree, except
/// that a stored zero is overwritten: some programs pad the other triangle with zeros.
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
            "{}: the matrix should have a symmetry, but the file stores entries ({}, {}) and ({}, {}) that "
            "break it; "
            "give --symmetry general to read the entries as they are stored",
            origin, layout.first() + row + 1, column + 1, column + 1, layout.first() + row + 1);
      }
      rows.columns.push_back(column);
      rows.values.push_back(value == T(0) ? twin : value);
    }
    rows.offsets.push_back(std::ssize(rows.columns));
  }
  return rows;
}

/// The full matrix, symmetry expanded, with its rows on the layout that `choose(stored, twins)` returns.
template <class T, class Choose>
Matrix<T> expand(const Communicator& comm, const Entries& entries, Triplets<T> stored, const Choose& choose,
                 Request& request) {
  if (entries.symmetry != Symmetry::general && entries.rows != entries.columns)
    fail("{}: a matrix with a symmetry must be square, not {} by {}", entries.origin, entries.rows,
         entries.columns);
  Triplets<T> twins;
  comm.together([&] { twins = mirror(stored, entries.symmetry, entries.origin); });
  const Layout layout = choose(stored, twins), columns = column_layout(layout, entries.columns);
  if (entries.symmetry == Symmetry::general || !has_both_triangles(comm, stored))
    return assemble_matrix(layout, columns, interleave(std::move(stored), std::move(twins)));
  GlobalRows<T> rows;
  {
    const GlobalRows<T> given = assemble_rows(layout, std::move(stored));
    const GlobalRows<T> implied = assemble_rows(layout, std::move(twins));
    comm.together([&] { rows = complete(layout, given, implied, entries.origin); });
  }
  if (!request.symmetry) {
    request.warn(
        entries.origin +
        ": the file declares a symmetry but has entries in both triangles; an entry that is stored on "
        "both sides counts once. Give --symmetry symmetric to confirm that, or general to mirror nothing");
  }
  return make_matrix(layout, columns, std::move(rows));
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

const char* diagonal_fault(Complex value, Symmetry symmetry) {
  constexpr double rounding = 1e-12;
  if (symmetry == Symmetry::skew && value != 0.0)
    return "a skew-symmetric matrix has only zeros on its diagonal";
  if (symmetry == Symmetry::hermitian && std::abs(value.imag()) > rounding * std::abs(value.real()))
    return "a Hermitian matrix has only real numbers on its diagonal";
  return nullptr;
}

void require_sensible_size(const Communicator& comm, std::string_view origin, GlobalIndex rows,
                           GlobalIndex columns, double entries) {
  if (rows < 1 || columns < 1)
    fail("{}: the size is {} by {}; both must be at least 1", origin, rows, columns);
  constexpr double bytes_per_row = 3 * sizeof(Offset), bytes_per_entry = sizeof(Triplet<double>);
  const std::string with = entries > 0 ? fmt::format(", with {:.0f} entries,", entries) : "";
  require_capacity(comm, fmt::format("{}: a size of {} by {}{}", origin, rows, columns, with),
                   static_cast<double>(std::max(rows, columns)),
                   bytes_per_row * static_cast<double>(rows) + bytes_per_entry * entries);
}

void require_triplet_size(const Communicator& comm, std::string_view origin, GlobalIndex rows,
                          GlobalIndex columns, double entries) {
  require_sensible_size(comm, origin, rows, columns, entries);
  constexpr GlobalIndex most = std::numeric_limits<TripletIndex>::max();
  if (std::max(rows, columns) > most)
    fail("{}: the size is {} by {}, and the limit for this format is {}", origin, rows, columns, most);
}

Layout column_layout(const Layout& rows, GlobalIndex columns) {
  return columns == rows.global() ? rows : even_layout(executor_of(rows), comm_of(rows), columns);
}

AnyMatrix to_matrix(Entries entries, Request& request) {
  const Context& context = *request.context;
  entries.symmetry = request.symmetry.value_or(entries.symmetry);
  const auto assemble = [&]<class T>(Triplets<T>& triplets) -> AnyMatrix {
    if (entries.dense) drop_zeros(triplets);
    const auto choose = [&](const Triplets<T>& stored, const Triplets<T>& twins) {
      return balanced_layout(context, entries.rows, stored, twins);
    };
    Matrix<T> A = expand(comm_of(context), entries, std::move(triplets), choose, request);
    require_finite_sums(A, entries.origin);
    return A;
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
  require_capacity(
      comm_of(layout), fmt::format("{}: a vector of {} columns", entries.origin, entries.columns),
      width * comm_of(layout).size(), 2 * sizeof(T) * width * static_cast<double>(entries.rows + 8));

  HostVector<T> values;
  const auto spread = [&]<class From>(Triplets<From>& triplets) {
    for (std::size_t batch = 0; lying && batch < triplets.size(); ++batch) {
      for (Triplet<From>& entry : triplets[batch]) std::swap(entry.row, entry.column);
    }
    Request request;
    const auto keep = [&](const Triplets<From>& /*stored*/, const Triplets<From>& /*twins*/) {
      return layout;
    };
    const Matrix<From> table = expand(comm_of(layout), entries, std::move(triplets), keep, request);
    require_finite_sums(table, entries.origin);
    const GlobalRows<From> rows = global_rows(table);
    comm_of(layout).together([&] {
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
      comm_of(given.layout()).together([&] {
        owned = with_scalar<T>(data_of(given).owned, name);
        ghost = with_scalar<T>(data_of(given).ghost, name);
      });
      return make_matrix(given.layout(), std::move(owned), std::move(ghost), data_of(given).halo);
    }
  };
  return std::visit(convert, A);
}

#define INSTANTIATE(T)                                     \
  template Vector<T> to_vector<T>(const Layout&, Entries); \
  template Matrix<T> to_scalar<T>(const AnyMatrix&, std::string_view);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::io
