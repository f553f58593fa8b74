#pragma once

// When an x that meets its tolerance still draws a warning. Every solver shares this rule and its words.

#include <string>
#include <vector>

namespace linden {

/// The relative error from which fewer than half the digits that the tolerance asks for are right, and fewer
/// than four.
double doubtful_error(double tolerance);

/// One warning if `error` is doubtful, and otherwise none. `what` names the unknowns that have it.
std::vector<std::string> error_warnings(double error, double tolerance, std::string_view what = "x");

}  // namespace linden
