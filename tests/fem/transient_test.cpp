#include <algorithm>
#include <cmath>

#include "fem/simulating.hpp"

namespace linden::test {
namespace {

/// The elements hold u = (1 + x²) cos t exactly, so the error is that of the steps alone.
constexpr std::string_view swinging = R"json({
  "mesh": {"box": {"cells": [4], "element": "line3"}},
  "formulas": {"swing": "(1 + x^2)*cos(t)", "k": "0.1", "a": "1"},
  "equation": {"density": 2, "velocity": ["a"], "diffusion": "k",
               "source": "-2*(1 + x^2)*sin(t) + (4*a*x - 2*k)*cos(t)"},
  "boundaries": {"xmin": {"value": "swing"}, "xmax": {"flux": "2*k*cos(t)"}},
  "time": {"end": 1, "step": 0.05, "initial": "swing"}, "exact": "swing"})json";

TEST(Transient, EachSchemeHasItsOrder) {
  for (const auto& [scheme, order] : {std::pair("euler", 1), {"crank-nicolson", 2}, {"bdf2", 2}}) {
    for (const char* twist :
         {"stabilization=supg", "stabilization=asgs", "formulas.a=1 + t", "equation.reaction=u - swing"}) {
      SCOPED_TRACE(std::string(scheme) + ", " + twist);
      const std::string choice = std::string("time.scheme=") + scheme;
      const Json coarse = solved(swinging, {choice, twist}),
                 fine = solved(swinging, {choice, twist, "time.step=0.025"});
      EXPECT_NEAR(std::log2(figure(coarse, "error/l2") / figure(fine, "error/l2")), order, 0.25);
      EXPECT_NEAR(figure(fine, "balance/imbalance"), 0, 1e-8);
    }
  }
}

TEST(Transient, FlowsAreThoseOfTheEnd) {
  for (const char* scheme : {"time.scheme=bdf2", "time.scheme=crank-nicolson"}) {
    const Json report = solved(swinging, {scheme, "time.step=0.01"});
    EXPECT_NEAR(figure(report, "boundary_flux/xmin"), 2 * std::cos(1), 3e-4) << scheme;
    EXPECT_NEAR(figure(report, "balance/storage"), -8.0 / 3 * std::sin(1), 3e-4) << scheme;
  }
}

TEST(Transient, TheMatrixIsAssembledOnlyWhenItChanges) {
  EXPECT_EQ(figure(solved(swinging, {"time.scheme=euler"}), "matrices"), 1);
  EXPECT_EQ(figure(solved(swinging, {"time.scheme=crank-nicolson"}), "matrices"), 1);
  EXPECT_EQ(figure(solved(swinging, {"time.scheme=bdf2"}), "matrices"), 2);
  EXPECT_EQ(figure(solved(swinging, {"formulas.a=1 + t"}), "matrices"), 20);
}

TEST(Transient, TheStepsEndAtTheEnd) {
  EXPECT_EQ(figure(solved(swinging, {"time.end=0.9", "time.step=0.3"}), "steps"), 3);
  const Json report = solved(swinging, {"time.step=0.3"});
  EXPECT_EQ(figure(report, "steps"), 4);
  EXPECT_EQ(figure(report, "time"), 1);
}

TEST(Transient, CrankNicolsonDoesNotRingAfterAQuench) {
  const Json report = solved(R"json({
    "mesh": {"box": {"cells": [400], "upper": [4]}}, "equation": {"diffusion": 1},
    "boundaries": {"xmin": {"value": 0}}, "exact": "erf(x/(2*sqrt(t)))",
    "time": {"end": 0.2, "step": 0.01, "scheme": "crank-nicolson", "initial": 1}})json");
  EXPECT_LT(figure(report, "error/max"), 5e-3);
}

TEST(Transient, AChangeBelowTheToleranceIsNotLost) {
  const Json report = solved(R"({
    "mesh": {"box": {"cells": [8, 8]}}, "equation": {"diffusion": 1e-3, "source": 1e-5},
    "time": {"end": 1, "step": 0.05, "initial": 300}, "exact": "300 + 1e-5*t"})",
                             {"solver.tolerance=1e-8", "solver.preconditioner=jacobi"});
  EXPECT_LT(figure(report, "error/max"), 1e-7);
}

TEST(Transient, TheEmulatedDeviceAgrees) {
  const Changes changes{"time.scheme=crank-nicolson", "time.step=0.25"};
  EXPECT_NEAR(figure(solved(swinging, changes, Context({.backend = "emulated"})), "error/l2"),
              figure(solved(swinging, changes), "error/l2"), 1e-9);
}

// A thin plate that radiates into space: ρ d u' = -σ u⁴.
TEST(Transient, APlateCoolsByRadiation) {
  const Json report = solved(R"json({
    "mesh": {"box": {"cells": [3], "upper": [0.001]}}, "equation": {"density": 2e6, "diffusion": 400},
    "boundaries": {"xmax": {"flux": "-5.67e-8*u^4"}}, "time": {"end": 20, "step": 0.25, "initial": 1000},
    "exact": "(1e-9 + 3*5.67e-8*t/2000)^(-1/3)"})json");
  EXPECT_LT(figure(report, "error/max"), 0.1);
}

TEST(Transient, AFailureLeavesTheFinishedSteps) {
  const Scratch scratch;
  const Json description =
      case_of(swinging, {"boundaries.xmin.value=sqrt(0.12 - t)", R"(probes={"in, left": [0]})"});
  EXPECT_TRUE(refuses([&] { simulate(cpu_context(), description, {.output = scratch.path("u.vtu")}); },
                      {"boundaries.xmin", "not a finite number", "t = 0.15"}));
  EXPECT_NE(scratch.get("u.pvd").find("u_0002."), std::string::npos);
  EXPECT_EQ(scratch.get("u.pvd").find("u_0003."), std::string::npos);
  const std::string table = scratch.get("u_probes.csv");
  EXPECT_TRUE(table.starts_with("t,\"in, left\"\n0,1\n0.05,0.26457513")) << table;
  EXPECT_EQ(std::ranges::count(table, '\n'), 4);
}

}  // namespace
}  // namespace linden::test
