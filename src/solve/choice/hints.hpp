#pragma once

#include "solve/interface/system_data.hpp"

namespace linden {

/// Drops a gradient or coordinates that do not describe the matrix, and returns a warning for each. It goes
/// by a sample of rows. Collective.
template <class T>
std::vector<std::string> drop_false_hints(SystemData<T>& system);

/// Whether a curl-curl matrix with the discrete gradient G is that of waves, curl curl - k², in a quarter of
/// a sample of its rows. Collective.
template <class T>
bool has_negative_mass(const Matrix<T>& A, const Matrix<T>& G);

}  // namespace linden
