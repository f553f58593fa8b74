#pragma once

#include "solve/interface/system_data.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden {

/// Gives each coarse unknown the field that its column of the prolongator P weighs most on. Collective.
template <class T>
RowData<FieldLabel> coarse_labels(const GhostedCsr<T>& P, const RowData<FieldLabel>& fine, int fields) {
  HostVector<double> weights = filled(Offset{P.halo->extent()} * fields, 0.0);
  for (LocalIndex row = 0; row < P.layout.owned(); ++row) {
    for (Offset k = P.block.begin(row); k < P.block.end(row); ++k)
      weights[Offset{P.block.index(k)} * fields + fine.row(row)->field] += std::norm(P.block.value(k));
  }
  P.halo->scatter_reverse(weights, [](double& mine, double theirs) { mine += theirs; }, fields);
  HostVector<FieldLabel> labels(P.halo->layout().owned());
  for (Offset column = 0; column < std::ssize(labels); ++column) {
    const double* first = &weights[column * fields];
    labels[column] = {static_cast<std::int16_t>(std::max_element(first, first + fields) - first), 0};
  }
  return {1, std::move(labels)};
}

}  // namespace linden
