#pragma once

#include "c/boundary.hpp"

struct linden_matrix {
  /// The caller's indices, kept for new values unless the matrix has its entries in their order.
  struct Places {
    bool compressed = false;
    linden::HostVector<std::int64_t> rows, columns;  ///< `rows` are offsets, if compressed.
  };

  linden::Context context;
  linden::c::AnyScalar<linden::Matrix> A;
  bool from_file = false;
  std::optional<Places> places;
  std::shared_ptr<const linden::Vector<double>> coordinates;

  const linden::Layout& layout() const {
    return std::visit([](const auto& matrix) -> const linden::Layout& { return matrix.layout(); }, A);
  }
};
