#pragma once

// Text and numbers as a page shows them. A number that is not finite is a dash.

#include <string>
#include <string_view>

namespace linden::report {

/// Any bytes, as the text of an element or of a quoted attribute in HTML or SVG.
std::string escaped(std::string_view text);

/// Such as "1,000,000", "0.1235" or "1.235e-9". A whole number keeps all its digits.
std::string number_text(double value, int digits = 4);
/// Three digits, a prefix and the unit, such as "12.3 ms" or "4.5 GB".
std::string with_unit(double value, std::string_view unit);
/// Of a share of one, such as "82%".
std::string percent(double share);

/// About how many pixels a label takes.
double label_width(std::string_view text);
/// With an ellipsis for its end, if it would take more than `pixels`.
std::string shortened(std::string_view text, double pixels);

}  // namespace linden::report
