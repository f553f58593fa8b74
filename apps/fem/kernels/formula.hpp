#pragma once

// The bytecode interpreter for formulas: straight-line code for a small register machine. A register holds
// a pack of lanes, so a CPU decodes each instruction once for all of them.

#include <math.h>  // NOLINT(modernize-deprecated-headers): devices know the C names only

#include <cstdint>

#include "fem/kernels/elementary.hpp"

namespace linden::kernels {

/// The rows of a formula's inputs. Nodal field i is `first_field + i`.
namespace variable {
inline constexpr int x = 0, y = 1, z = 2, t = 3, u = 4, first_field = 5;
inline constexpr int max_fields = 11, count = first_field + max_fields;
}  // namespace variable

// clang-format off
enum class Opcode : std::uint8_t {
  constant, input,
  // Unary, on a. `shift` adds the instruction's number, and `scale` multiplies by it.
  shift, scale, abs, sign, floor, ceil, sqrt, exp, log, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh,
  erf, erfc,
  // Binary, on a and b. A comparison gives 1 or 0.
  add, subtract, multiply, divide, power, atan2, min, max, less, less_equal, equal,
  // b where a is not zero, else c.
  select
};
// clang-format on

struct Instruction {
  double number;
  Opcode operation;
  std::uint8_t to, a, b, c;  ///< Registers; for `input`, a is the variable.
};

inline constexpr int formula_registers = 32;

/// A compiled formula, whose code is in the executor's memory. Without code it is `constant`.
struct Program {
  const Instruction* code = nullptr;
  double constant = 0;
  int length = 0;
  std::uint32_t variables = 0;  ///< A bit for each row of the inputs that is read.

  LINDEN_HOST_DEVICE bool is_constant() const { return length == 0; }
  LINDEN_HOST_DEVICE bool is_zero() const { return length == 0 && constant == 0; }
  LINDEN_HOST_DEVICE bool uses(int variable) const { return (variables >> variable & 1) != 0; }
};

#if !defined(__clang__)  // Code writes a register before it reads it, but GCC cannot know.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// One instruction on W lanes. `to` is never a register that the instruction reads.
template <int W>
LINDEN_HOST_DEVICE void execute(Opcode operation, double number, const double* __restrict a,
                                const double* __restrict b, const double* __restrict c,
                                double* __restrict to) {
#define LINDEN_LANES(name, value)                \
  case Opcode::name:                             \
    for (int l = 0; l < W; ++l) to[l] = (value); \
    break
  switch (operation) {
    LINDEN_LANES(constant, number);
    LINDEN_LANES(input, a[l]);
    LINDEN_LANES(shift, a[l] + number);
    LINDEN_LANES(scale, a[l] * number);
    LINDEN_LANES(abs, ::fabs(a[l]));
    LINDEN_LANES(sign, (a[l] > 0 ? 1.0 : 0.0) - (a[l] < 0 ? 1.0 : 0.0));
    LINDEN_LANES(floor, ::floor(a[l]));
    LINDEN_LANES(ceil, ::ceil(a[l]));
    LINDEN_LANES(sqrt, ::sqrt(a[l]));
    LINDEN_LANES(log, ::log(a[l]));
    LINDEN_LANES(sin, ::sin(a[l]));
    LINDEN_LANES(cos, ::cos(a[l]));
    LINDEN_LANES(tan, ::tan(a[l]));
    LINDEN_LANES(asin, ::asin(a[l]));
    LINDEN_LANES(acos, ::acos(a[l]));
    LINDEN_LANES(atan, ::atan(a[l]));
    LINDEN_LANES(sinh, ::sinh(a[l]));
    LINDEN_LANES(cosh, ::cosh(a[l]));
    LINDEN_LANES(tanh, ::tanh(a[l]));
    LINDEN_LANES(erf, ::erf(a[l]));
    LINDEN_LANES(erfc, ::erfc(a[l]));
    LINDEN_LANES(add, a[l] + b[l]);
    LINDEN_LANES(subtract, a[l] - b[l]);
    LINDEN_LANES(multiply, a[l] * b[l]);
    LINDEN_LANES(divide, a[l] / b[l]);
    LINDEN_LANES(power, ::pow(a[l], b[l]));
    LINDEN_LANES(atan2, ::atan2(a[l], b[l]));
    LINDEN_LANES(min, a[l] < b[l] ? a[l] : b[l]);
    LINDEN_LANES(max, a[l] > b[l] ? a[l] : b[l]);
    LINDEN_LANES(less, a[l] < b[l] ? 1.0 : 0.0);
    LINDEN_LANES(less_equal, a[l] <= b[l] ? 1.0 : 0.0);
    LINDEN_LANES(equal, a[l] == b[l] ? 1.0 : 0.0);
    LINDEN_LANES(select, a[l] != 0 ? b[l] : c[l]);
    // A log-normal coefficient spends its time here. Without the pragma, GCC unrolls a few lanes as scalars.
    case Opcode::exp:
#pragma omp simd
      for (int l = 0; l < W; ++l) to[l] = exponential(a[l]);
      break;
  }
#undef LINDEN_LANES
}

/// result[l] is the formula of the variables inputs[v * W + l]; only the rows that it uses are read.
/// The body is long, so call it from one place, in a loop over the formulas. W may span several points.
template <int W>
LINDEN_HOST_DEVICE void evaluate(const Program& program, const double* inputs, double* result) {
  if (program.is_constant()) {
    for (int l = 0; l < W; ++l) result[l] = program.constant;
    return;
  }
  alignas(W >= 8 ? 64 : 8) double registers[formula_registers][W];
  for (int i = 0; i < program.length; ++i) {
    const Instruction step = program.code[i];
    const double* a = step.operation == Opcode::input ? inputs + step.a * W : registers[step.a];
    execute<W>(step.operation, step.number, a, registers[step.b], registers[step.c],
               i + 1 == program.length ? result : registers[step.to]);
  }
}

#if !defined(__clang__)
#pragma GCC diagnostic pop
#endif

/// `evaluate` on the lanes of L, out of line, so that one copy of the interpreter serves all kernels.
template <class L>
LINDEN_OUTLINED void interpret(const Program& program, const typename L::Real* variables,
                               typename L::Real& result) {
  evaluate<L::width>(program, reinterpret_cast<const double*>(variables), reinterpret_cast<double*>(&result));
}

}  // namespace linden::kernels
