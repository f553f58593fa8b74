#pragma once

// The lines of HPL 2.3's output that scripts look for.

#include <ctime>
#include <string>

#include "linpack/run.hpp"

namespace linden::dense {

/// Such as "WR11C2R4". In mixed precision it starts with M, so no script takes the run for HPL's.
std::string hpl_code(const HplCase& wanted, Precision precision);

std::string hpl_heading(Precision precision);
/// `end` is about when the solve ended.
std::string hpl_result(const HplCase& wanted, Precision precision, const HplFigures& figures,
                       std::time_t end);
std::string hpl_ending(std::size_t passed, std::size_t failed);

}  // namespace linden::dense
