#pragma once

#include <optional>
#include <string>

#include "sparse/csr.hpp"

namespace linden::direct {

/// If A is structurally singular: an empty row, or else one that a maximum matching leaves out.
template <class W>
std::optional<LocalIndex> unmatched_row(const Csr<W>& A);

/// For a message.
template <class W>
std::string describe_unmatched(const Csr<W>& A, LocalIndex row);

}  // namespace linden::direct
