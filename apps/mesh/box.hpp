#pragma once

#include <array>

#include "mesh/mesh.hpp"

namespace linden {

/// A grid of intervals, rectangles or bricks. A rectangle makes 2 triangles; a brick makes 6 tetrahedra,
/// 2 prisms or 6 pyramids. Entries beyond the element's dimension are ignored.
struct Box {
  ElementType element = ElementType::hex8;
  std::array<std::int64_t, 3> cells{1, 1, 1};
  Point lower{0, 0, 0}, upper{1, 1, 1};
};

/// Each rank makes its own part. The boundaries are xmin, xmax, ymin and so on, numbered from 1; there are no
/// regions. Throws an InputError for a box without cells or volume. Collective.
Mesh make_box(const Executor& executor, const Communicator& comm, const Box& box);

}  // namespace linden
