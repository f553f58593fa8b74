#pragma once

#include <string>
#include <vector>

#include "linden/matrix.hpp"

namespace linden::cli {

/// Lines of text, in a frame, that show where a matrix is not zero. Collective.
template <class T>
std::vector<std::string> sparsity_picture(const Matrix<T>& A);

}  // namespace linden::cli
