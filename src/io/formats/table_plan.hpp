#pragma once

// What a table of numbers means, from its first lines: CSV, plain columns, or Matrix Market with no banner.

#include <algorithm>

#include "io/cells.hpp"
#include "io/request.hpp"

namespace linden::io {

struct TablePlan {
  /// What a line's cell holds.
  enum class Role { nothing, ignored, row, column, value, imaginary };

  Dialect dialect;
  /// The first line of numbers, and those numbers if they may be a size and not an entry.
  std::int64_t first_line = 0;
  std::vector<std::int64_t> size;
  /// Whether `size` cannot be an entry.
  bool size_is_sure = false;

  bool triplets = false, complex = false;
  /// Cells beyond these must be empty.
  std::vector<Role> roles;

  std::int64_t values_per_line() const { return std::ranges::count(roles, Role::value); }
};

TablePlan plan_table(const Sample& sample, const std::string& name, Request& request);

}  // namespace linden::io
