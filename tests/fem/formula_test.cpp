#include "fem/formula.hpp"

#include <cmath>
#include <numbers>

#include "support/executors.hpp"

namespace linden::test {
namespace {

const std::vector<double> place{0.3, 0.7, -0.2, 1.5, 2.0};

double value_of(std::string_view text) { return Formula::parse(text)(place); }

TEST(Formula, FollowsTheUsualPrecedence) {
  const std::pair<const char*, double> cases[] = {{"-y^2", -0.49},
                                                  {"2^3^2", 512},
                                                  {"u^-1", 0.5},
                                                  {"1 - x - y", 0},
                                                  {"12/u/3", 2},
                                                  {"2*-u + +1", -3},
                                                  {"u**3", 8},
                                                  {"1.5D1*u + 5d-1", 30.5},
                                                  {"COS(Pi*u)", 1},
                                                  {"1.5e1*u + .5", 30.5},
                                                  {"u^1.5", std::sqrt(8)},
                                                  {"u^x", std::pow(2, 0.3)},
                                                  {"x < y ? 1 : 2", 1},
                                                  {"x > y ? 1 : z >= 0 ? 2 : 3", 3},
                                                  {"x < y && y < z", 0},
                                                  {"x < y || y < z", 1},
                                                  {"!(u == 2) + (u != 3)", 1},
                                                  {"min(x, y, z)", -0.2},
                                                  {"if(u <= 2, t, 0)", 1.5},
                                                  {"atan2(u, u)", std::numbers::pi / 4},
                                                  {"log10(50*u)", 2},
                                                  {"cos(pi*u)", 1},
                                                  {"floor(t) + ceil(t) + sign(z)", 2},
                                                  {"z > 0 ? sqrt(z) : 4", 4}};
  for (const auto& [text, wanted] : cases) EXPECT_NEAR(value_of(text), wanted, 1e-14) << text;
}

TEST(Formula, FoldsConstantsAndSharesWork) {
  const Formula::Names names{{"k", 3.0}, {"r", Formula::parse("sqrt(x^2 + y^2)")}};
  EXPECT_EQ(Formula::parse("2*k + 0*x", names).constant(), 6);
  EXPECT_EQ(Formula::parse("k*t + u", names).variables(), 1U << variable::t | 1U << variable::u);
  EXPECT_EQ(Formula::parse("r*sqrt(x^2 + y^2)", names).compile().size(), names.at("r").compile().size() + 1);
  const Formula frozen = Formula::parse("x*exp(-t)*cos(t)").with(variable::t, 1.5);
  EXPECT_EQ(frozen.compile().size(), 2);
  EXPECT_NEAR(frozen(place), 0.3 * std::exp(-1.5) * std::cos(1.5), 1e-16);
}

TEST(Formula, DerivativesMatchDifferences) {
  for (const char* text :
       {"x*y/(1 + x^2)", "sin(x)*cos(2*x) + tan(x)", "exp(-x)*log(x) - sqrt(x)", "x^y + y^x",
        "asin(x) + 2*acos(x) + atan(x) + atan2(x, y*x^2)", "sinh(x)*cosh(x) + tanh(3*x)",
        "erf(x) + 3*erfc(x)", "abs(z*x) + min(x^2, y) + max(x^3, z)", "x < y ? x^2.5 : 0"}) {
    const Formula f = Formula::parse(text);
    std::vector<double> left = place, right = place;
    left[0] -= 1e-6;
    right[0] += 1e-6;
    EXPECT_NEAR(f.derivative(variable::x)(place), (f(right) - f(left)) / 2e-6, 1e-8) << text;
  }
  EXPECT_TRUE(Formula::parse("2*y*(1 - x^2)").derivative(variable::z).is_zero());
  EXPECT_EQ(Formula::parse("sqrt(x^2 + y^2)").derivative(variable::x)({}), 0);
}

TEST(Formula, APackAgreesWithSinglePoints) {
  constexpr int lanes = 8;
  const Formula f = Formula::parse("x < 0.5 ? sin(x*y) : u/(1 + x)");
  double inputs[variable::count][lanes] = {}, result[lanes];
  for (int v = 0; v < variable::first_field; ++v)
    for (int l = 0; l < lanes; ++l) inputs[v][l] = 0.1 * l + v;
  kernels::evaluate<lanes>(CompiledFormula(Executor::reference(), f).program(), inputs[0], result);
  for (int l = 0; l < lanes; ++l) {
    const double x = 0.1 * l;
    EXPECT_NEAR(result[l], x < 0.5 ? std::sin(x * (x + 1)) : (x + 4) / (1 + x), 1e-15);
  }
}

TEST(Formula, ALongSeriesAndItsDerivativeFitTheRegisters) {
  std::string text = "0";
  double slope = 0;
  for (int n = 1; n <= 200; ++n) {
    text += " + sin(" + std::to_string(n) + "*x)*exp(-" + std::to_string(n) + "*y)";
    slope += n * std::cos(n * 0.3) * std::exp(-n * 0.7);
  }
  const Formula f = Formula::parse(text);
  EXPECT_NEAR((f * f).derivative(variable::x)(place), 2 * f(place) * slope, 1e-13);
}

TEST(Formula, ErrorsQuoteItAndPointAtThePlace) {
  EXPECT_TRUE(refuses([] { value_of("2*w"); }, {"\"2*w\"", "\"w\" is unknown", "x, y, z", "\n  2*w\n    ^"}));
  EXPECT_TRUE(refuses([] { value_of("sine(x)"); }, {"sine", "\"sin\""}));
  EXPECT_TRUE(refuses([] { value_of("2 x"); }, {"operator"}));
  EXPECT_TRUE(refuses([] { value_of("(x + 1"); }, {"\")\" is missing"}));
  EXPECT_TRUE(refuses([] { value_of(""); }, {"is missing"}));
  EXPECT_TRUE(refuses([] { value_of("atan2(x)"); }, {"2 arguments, not 1"}));
  EXPECT_TRUE(refuses([] { value_of("0 < x < 1"); }, {"&&"}));
  EXPECT_TRUE(refuses([] { value_of("1/0"); }, {"1/0", "finite"}));
  EXPECT_TRUE(refuses([] { value_of("1e999"); }, {"double"}));
  EXPECT_TRUE(refuses([] { value_of(std::string(5000, '(')); }, {"nesting"}));
  EXPECT_TRUE(refuses([] { value_of(std::string(50000, '1')); }, {"longer"}));
}

}  // namespace
}  // namespace linden::test
