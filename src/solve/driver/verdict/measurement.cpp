#include "solve/driver/verdict/measurement.hpp"

#include <algorithm>
#include <limits>

namespace linden {

void finish_norms(const Communicator& comm, std::span<Wide> squares) {
  if (comm.size() > 1) {
    // Only doubles travel, so each sum is sent relative to the largest exponent that any rank has for it.
    constexpr double limit = std::numeric_limits<Wide>::max_exponent;
    std::vector<double> exponents(squares.size()), shares(squares.size());
    for (std::size_t k = 0; k < squares.size(); ++k)
      exponents[k] = std::isnormal(squares[k]) ? std::ilogb(squares[k]) : -limit;
    comm.all_reduce<double>(exponents, Combine::max);
    for (std::size_t k = 0; k < squares.size(); ++k)
      shares[k] = static_cast<double>(std::scalbn(squares[k], -static_cast<int>(exponents[k])));
    comm.all_reduce<double>(shares, Combine::sum);
    for (std::size_t k = 0; k < squares.size(); ++k)
      squares[k] = std::scalbn(Wide{shares[k]}, static_cast<int>(exponents[k]));
  }
  for (Wide& square : squares) square = std::sqrt(square);
}

Wide Measurement::total(Wide FieldNorms::* norm, const std::vector<bool>& chosen) const {
  if (fields.size() == 1) return chosen.empty() || chosen[0] ? fields[0].*norm : 0;
  Wide squares = 0;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    if (chosen.empty() || chosen[f]) squares += fields[f].*norm * fields[f].*norm;
  }
  return std::sqrt(squares);
}

}  // namespace linden
