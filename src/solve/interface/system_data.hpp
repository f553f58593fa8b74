#pragma once

// What a LinearSystem holds, and what Linden's own components ask of one.

#include <cstdint>
#include <map>

#include "linden/system.hpp"
#include "solve/interface/stored_matrix.hpp"

namespace linden {

/// `width` values for each owned row, row after row; absent if the width is 0. Copies share the values.
template <class X>
struct RowData {
  int width = 0;
  std::shared_ptr<const HostVector<X>> values;

  RowData() = default;
  RowData(int per_row, HostVector<X> all)
      : width(per_row), values(std::make_shared<const HostVector<X>>(std::move(all))) {}

  explicit operator bool() const { return width > 0; }
  bool operator==(const RowData& other) const {
    return width == other.width && (values == other.values || width == 0 || *values == *other.values);
  }
  const X* row(LocalIndex i) const { return values->data() + Offset{i} * width; }
};

/// The unknowns of the mesh nodes: how many a node has, and which of them each row is.
struct Nodes {
  int size = 0;                     ///< 0 if not known.
  RowData<std::uint8_t> component;  ///< Absent while each node's rows are consecutive and in order.

  bool operator==(const Nodes&) const = default;
  int component_of(const Layout& layout, LocalIndex row) const {
    return component ? *component.row(row) : static_cast<int>((layout.first() + row) % size);
  }
};

/// A row's field, and which of the unknowns that the field has at a node it is.
struct FieldLabel {
  std::int16_t field, component;
  bool operator==(const FieldLabel&) const = default;
};

struct FieldInfo {
  std::string name;
  int block_size;
  bool operator==(const FieldInfo&) const = default;
};

template <class T>
struct Auxiliary {
  Matrix<T> matrix;   ///< On all the system's rows.
  std::string field;  ///< The field that it was given for; may be empty.
};

template <class T>
struct SystemData {
  Layout layout;
  StorageOptions storage;
  std::shared_ptr<const Operator<T>> shell;  ///< A, if it is matrix-free.
  std::shared_ptr<const StoredMatrix<T>> A;  ///< Null if it is matrix-free.
  std::shared_ptr<const StoredMatrix<T>> P;  ///< Null if there is no preconditioning matrix.
  Nodes nodes;
  std::vector<FieldInfo> fields;
  std::vector<std::string>
      dropped_fields;  ///< A restriction left them no rows, but options may still name them.
  RowData<FieldLabel> labels;
  RowData<double> points;
  RowData<double> scales;  ///< By which each row and its unknown were equilibrated; absent if they were not.
  RowData<T> null_space, near_null_space;
  std::map<std::string, Auxiliary<T>, std::less<>> auxiliary;
  /// It is the solver's own system, not a part or an approximation of it, so an exact preconditioner is
  /// applied about once for each right-hand side.
  bool outermost = false;

  std::shared_ptr<const StoredMatrix<T>> store(Matrix<T> M,
                                               std::optional<MatrixProperties> known = {}) const {
    return std::make_shared<const StoredMatrix<T>>(std::move(M), storage, known);
  }
};

template <class T>
const SystemData<T>& data_of(const LinearSystem<T>& system) {
  return Internals::state_of(system);
}

template <class T>
LinearSystem<T> make_system(SystemData<T> data) {
  return Internals::make<LinearSystem<T>>(std::make_shared<const SystemData<T>>(std::move(data)));
}

/// The matrix to precondition with. Throws InputError if there is none.
template <class T>
const StoredMatrix<T>& stored_matrix(const LinearSystem<T>& system);

template <class T>
const MatrixProperties& properties_of(const LinearSystem<T>& system) {
  return stored_matrix(system).properties();
}

template <class T>
const StorageOptions& storage_of(const LinearSystem<T>& system) {
  return data_of(system).storage;
}

/// The same system with M as both A and the matrix to precondition with.
template <class T>
LinearSystem<T> with_matrix(const LinearSystem<T>& system, const Matrix<T>& M);

/// The same system, for a preconditioner that is only one part of another.
template <class T>
LinearSystem<T> as_part(const LinearSystem<T>& system) {
  SystemData<T> data = data_of(system);
  data.outermost = false;
  return make_system(std::move(data));
}

/// Whether both have the same matrices, but for their values. Collective.
template <class T>
bool same_pattern(const LinearSystem<T>& a, const LinearSystem<T>& b);

/// Vectors that a matrix nearly annihilates, on this rank's rows.
template <class T>
struct NearNullSpace {
  int block_size = 0;    ///< Consecutive unknowns that share a node; 0 if not known.
  int count = 0;         ///< 0 if not known.
  HostVector<T> values;  ///< `count` for each row, row after row.
};

/// Those that were given, or else the rigid-body modes of the coordinates. Collective.
template <class T>
NearNullSpace<T> near_null_space_of(const LinearSystem<T>& system);

}  // namespace linden
