#pragma once

#include <map>
#include <utility>

#include "exec/array.hpp"
#include "kernels/assembly/elements.hpp"
#include "mesh/element.hpp"

namespace linden {

/// Shape functions at Gauss points, in an executor's memory. Each table is made when first asked for.
class Rules {
 public:
  explicit Rules(Executor executor) : executor_(std::move(executor)) {}
  /// `degree` is as for `quadrature`.
  kernels::Rule operator()(ElementType type, int degree);

 private:
  Executor executor_;
  std::map<std::pair<ElementType, int>, Array<const kernels::ShapeSample>> tables_;
};

}  // namespace linden
