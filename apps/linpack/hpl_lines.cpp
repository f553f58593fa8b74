#include "linpack/hpl_lines.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace linden::dense {
namespace {

std::string rule(char stroke) { return std::string(80, stroke) + '\n'; }

std::string date(std::time_t time) {
  std::array<char, 32> text{};
  return ctime_r(&time, text.data());
}

}  // namespace

std::string hpl_code(const HplCase& wanted, Precision precision) {
  return fmt::format("{}{}{}", precision == Precision::mixed ? 'M' : 'W', wanted.grid.by_columns ? 'C' : 'R',
                     wanted.variant);
}

std::string hpl_heading(Precision precision) {
  return rule('=') + (precision == Precision::mixed
                          ? "Linden Linpack in MIXED PRECISION: single-precision LU, refined to HPL's "
                            "test.\nThis is not an HPL result.\n"
                          : "Linden Linpack: HPL's system and HPL's test, in double precision.\n");
}

std::string hpl_result(const HplCase& wanted, Precision precision, const HplFigures& figures,
                       std::time_t end) {
  const ResidualTest& test = figures.test;
  std::string text = rule('=');
  text += fmt::format("{:<8}{:>12} {:>5} {:>5} {:>5} {:>18} {:>22}\n", "T/V", "N", "NB", "P", "Q", "Time",
                      "Gflops") +
          rule('-');
  text += fmt::format("{}{:>12} {:>5} {:>5} {:>5} {:>18.2f} {:>22.4e}\n", hpl_code(wanted, precision),
                      wanted.order, wanted.block, wanted.grid.rows, wanted.grid.columns, figures.seconds,
                      figures.rate() / 1e9);
  if (precision == Precision::full) {
    text += fmt::format("HPL_pdgesv() start time {}\nHPL_pdgesv() end time   {}\n",
                        date(end - std::lround(figures.seconds)), date(end));
  }
  text += rule('-') + fmt::format("||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {:16.8e} ...... {}\n",
                                  test.scaled(), figures.passed ? "PASSED" : "FAILED");
  if (figures.passed) return text;
  for (const auto& [name, norm] : {std::pair{"Ax-b", test.r}, {"A", test.a}, {"x", test.x}, {"b", test.b}})
    text += fmt::format("{:<12} . . . . . . . . . . . . . . . . . = {:18.6e}\n",
                        fmt::format("||{}||_oo", name), norm);
  return text;
}

std::string hpl_ending(std::size_t passed, std::size_t failed) {
  return rule('=') +
         fmt::format(
             "\nFinished {:6} tests with the following results:\n"
             "         {:6} tests completed and passed residual checks,\n"
             "         {:6} tests completed and failed residual checks,\n"
             "         {:6} tests skipped because of illegal input values.\n",
             passed + failed, passed, failed, 0) +
         rule('-') + "\nEnd of Tests.\n" + rule('=');
}

}  // namespace linden::dense
