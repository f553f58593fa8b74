#pragma once

// Fields as a label on each row, and the nodes that a renumbering must keep whole.

#include "solve/interface/system_data.hpp"

namespace linden {

/// The most unknowns that a mesh node may have.
inline constexpr int largest_node = 32;

/// Checks that the fields partition the rows, and labels each row. Collective.
RowData<FieldLabel> label_rows(const Layout& layout, const std::vector<Field>& fields);

/// The position of the field `name`. Throws InputError if there is none.
int find_field(std::span<const FieldInfo> fields, std::string_view name);

/// This rank's rows of one field, in increasing order.
IndexSet rows_of_field(const Layout& layout, const RowData<FieldLabel>& labels, int field);

/// Changes a permutation of the owned rows so that the unknowns that a field has at a node follow the first
/// of them, in order. If `ranks` is not empty, they also get its rank. Returns whether `perm` changed.
bool keep_nodes_whole(const RowData<FieldLabel>& labels, HostVector<LocalIndex>& perm,
                      std::span<int> ranks = {});

}  // namespace linden
