#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/json_entry.hpp"
#include "fem/formula.hpp"
#include "mesh/element.hpp"

namespace linden {

/// A nodal field that formulas use: a random one, or a component of one in the mesh file.
struct FieldUse {
  Origin origin;
  std::string name;
  bool random = false;
  int component = -1;     ///< Negative for a field that must have only one.
  bool optional = false;  ///< Needed only if the mesh has this dimension.
};

/// Turns a case's entries into formulas and numbers, given its names.
class Scope {
 public:
  /// Defines the names of `random`, `constants` and `formulas`; the last two may use each other in any order.
  explicit Scope(const JsonEntry& root);

  /// A number, a formula in quotes, or {"field": NAME, "component": I}.
  Formula formula(const JsonEntry& entry);
  /// One that must not depend on u.
  Formula known_formula(const JsonEntry& entry);
  /// A list of formulas, or {"field": NAME} for all its components.
  std::vector<Formula> vector(const JsonEntry& entry);

  /// These may be written as formulas of constants.
  double number(const JsonEntry& entry);
  double positive(const JsonEntry& entry);
  std::int64_t whole(const JsonEntry& entry, std::int64_t least, std::int64_t most);
  /// Coordinates that are not given are those of `fallback`.
  Point point(const JsonEntry& entry, Point fallback = {});

  /// In the order of the formulas' variables; the random ones come first.
  const std::vector<FieldUse>& fields() const { return fields_; }

 private:
  void declare(const JsonEntry& entry);
  void define(const JsonEntry& entry, std::vector<std::string>& waiting);
  Formula field(FieldUse use);

  std::map<std::string, JsonEntry, std::less<>> declared_;
  Formula::Names names_;
  std::vector<FieldUse> fields_;
};

/// A list of one to three things, or one thing that stands for a list of one.
std::vector<JsonEntry> components(const JsonEntry& entry);

}  // namespace linden
