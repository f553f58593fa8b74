#pragma once

// SciPy's sparse matrices, as `scipy.sparse.save_npz` writes them: arrays in a zip archive.

#include "io/archive.hpp"
#include "io/format.hpp"

namespace linden::io {

bool holds_scipy_matrix(const Archive& archive);

/// Both are collective.
Content read_scipy_matrix(const Archive& archive, const Communicator& comm);
void write_scipy_matrix(Output& output, const RealOrComplex<Rows>& matrix);

}  // namespace linden::io
