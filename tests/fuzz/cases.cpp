// Case files and formulas.

#include <array>

#include "core/json_text.hpp"
#include "fem/case/case.hpp"
#include "harness.hpp"

void linden::fuzz::try_input(std::string_view bytes, const std::string& /*path*/) {
  if (bytes.starts_with('{')) {
    parse_case(parse_settings(bytes, "case"));
    return;
  }
  const Formula formula = Formula::parse(bytes, {{"h", 2.0}});
  formula(std::array{0.5, -1.0, 0.0, 2.0});
  formula.derivative(variable::u).with(variable::t, 1.0).compile();
}
