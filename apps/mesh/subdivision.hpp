#pragma once

// How each reference element is cut when its edges are halved.

#include <optional>

#include "mesh/element.hpp"

namespace linden::meshing {

struct Subdivision {
  struct Weight {
    int node;
    double value;
  };
  /// A node of the children. Only weights that are not zero are listed.
  struct Node {
    Point xi;
    std::optional<int> old;       ///< The parent's node at this position, if any.
    std::vector<Weight> weights;  ///< The parent's shape functions here.
    /// The first-order shape functions here, in 64ths. All elements that have the point agree on them.
    std::vector<Weight> vertex_weights;
  };
  struct Child {
    int kind;                ///< An index into `types`.
    std::vector<int> nodes;  ///< Indices into `Subdivision::nodes`.
  };
  struct ChildFace {
    int child, side;
  };
  /// One way to cut. All have the same kinds of children, in the same order.
  struct Cut {
    std::vector<Child> children;
    std::vector<std::vector<ChildFace>> faces;  ///< For each side of the parent.
  };

  explicit Subdivision(ElementType parent);

  /// The cut with the best shapes for an element with the vertices `x`: a tetrahedron's shortest inner edge.
  int best_cut(std::span<const Point> x) const;

  std::vector<ElementType> types;  ///< The parent's, and for a pyramid also tet4.
  std::vector<Node> nodes;
  std::vector<Cut> cuts;
};

}  // namespace linden::meshing
