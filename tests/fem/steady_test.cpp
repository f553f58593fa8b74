#include <cmath>
#include <numbers>

#include "fem/simulating.hpp"

namespace linden::test {
namespace {

using std::numbers::pi;

constexpr std::string_view smooth = R"json({
  "mesh": {"box": {"cells": [8, 8], "element": "quad9"}},
  "formulas": {"wave": "sin(phase)", "phase": "x + y"},
  "equation": {"velocity": ["1 + x", 1], "diffusion": 0.05, "reaction": 2,
               "source": "(2 + x)*cos(phase) + 3.1*wave"},
  "boundaries": {"xmin": {"value": "wave"}, "ymin": {"value": "wave"}, "xmax": {"flux": "0.05*cos(phase)"},
                 "ymax": {"transfer": 3, "ambient": "wave", "flux": "0.05*cos(phase)"}},
  "exact": "wave"
})json";

TEST(Steady, EachStabilizationKeepsTheOrderAndTheBalance) {
  for (const std::string name : {"none", "supg", "asgs"}) {
    SCOPED_TRACE(name);
    const Json coarse = solved(smooth, {"stabilization=" + name});
    const Json fine = solved(smooth, {"stabilization=" + name, "refine=1"});
    EXPECT_GT(std::log2(figure(coarse, "error/l2") / figure(fine, "error/l2")), 2.7);
    // With ASGS the reaction acts on the subscale too, which the balance does not count.
    EXPECT_NEAR(figure(fine, "balance/imbalance"), 0, name == "asgs" ? 1e-5 : 1e-8);
    // a u - k ∂u/∂x, integrated along x = 0.
    EXPECT_NEAR(figure(fine, "boundary_flux/xmin"), 1 - std::cos(1) - 0.05 * std::sin(1), 5e-3);
    double total = 0;
    for (const Json& flow : fine.at("boundary_flux").items()) total += flow.number();
    EXPECT_NEAR(total, figure(fine, "balance/inflow"), 1e-10);
  }
}

TEST(Steady, TheEmulatedDeviceAgrees) {
  const Changes changes{"equation.diffusion=0.05*(1 + u^2)", "probes.p=[0.4, 0.7]", "mesh.box.cells=[3, 3]"};
  const Json device = solved(smooth, changes, Context({.backend = "emulated"})),
             host = solved(smooth, changes);
  EXPECT_EQ(device.at("backend").text(), "emulated");
  for (const char* path : {"probes/p", "error/l2", "boundary_flux/ymin", "maximum"})
    EXPECT_NEAR(figure(device, path), figure(host, path), 1e-8) << path;
}

TEST(Steady, AsgsDampsTheWigglesOfAStrongReaction) {
  constexpr std::string_view layer = R"({
    "mesh": {"box": {"cells": [10]}}, "equation": {"diffusion": 1e-4, "reaction": 1, "source": 1},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 0}}})";
  EXPECT_GT(figure(solved(layer, {"stabilization=supg"}), "maximum"), 1.2);
  EXPECT_LT(figure(solved(layer, {"stabilization=asgs"}), "maximum"), 1.02);
}

constexpr std::string_view skew = R"({
  "mesh": {"box": {"cells": [20, 20], "element": "tri3"}},
  "equation": {"velocity": [0.5, -0.866], "diffusion": 1e-6},
  "boundaries": {"xmax": {"value": 0}, "ymin": {"value": 0}, "xmin": {"value": "y > 0.7"}, "ymax": {"value": 1}},
  "probes": {"inside": [0.6, 0.6], "outside": [0.1, 0.2]}})";

TEST(Steady, ShockCapturingRemovesOvershoots) {
  EXPECT_GT(figure(solved(skew), "maximum"), 1.3);
  const Json report = solved(skew, {"stabilization.shock_capturing=1", "solver.tolerance=1e-8"});
  EXPECT_LT(figure(report, "maximum"), 1.1);
  EXPECT_GT(figure(report, "minimum"), -0.05);
  EXPECT_NEAR(figure(report, "probes/inside"), 1, 0.02);
  EXPECT_NEAR(figure(report, "probes/outside"), 0, 0.05);
}

TEST(Steady, WarnsOfAHighPecletNumberOnlyWithoutStabilization) {
  constexpr std::string_view duct = R"({
    "mesh": {"box": {"cells": [10]}}, "equation": {"velocity": [1], "diffusion": 0.01},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}}})";
  const Json report = solved(duct, {"stabilization=none"});
  EXPECT_NEAR(figure(report, "peclet"), 5, 1e-9);
  EXPECT_NE(report.at("warnings").dump().find("reaches 5"), std::string::npos);
  EXPECT_TRUE(solved(duct).at("warnings").items().empty());
  EXPECT_TRUE(solved(duct, {"stabilization=none", "refine=3"}).at("warnings").items().empty());
}

TEST(Steady, TheLaterValueWinsAtACorner) {
  constexpr std::string_view plate = R"({"mesh": {"box": {"cells": [3, 3]}}, "equation": {"diffusion": 1},
                                         "probes": {"corner": [0, 0]}})";
  const Changes one_way{"boundaries.xmin.value=1", "boundaries.ymin.value=2"};
  const Changes other_way{"boundaries.ymin.value=2", "boundaries.xmin.value=1"};
  EXPECT_NEAR(figure(solved(plate, one_way), "probes/corner"), 2, 1e-12);
  EXPECT_NEAR(figure(solved(plate, other_way), "probes/corner"), 1, 1e-12);
}

TEST(Steady, IntegralsAndErrorNormsAreThoseOfTheField) {
  const Json report = solved(R"({
    "mesh": {"box": {"cells": [2, 3], "upper": [2000, 1000]}}, "scale": 0.001, "equation": {"diffusion": [1, 5]},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 2}}, "exact": "x + y",
    "integrals": {"u.y": "u*y", "edge": {"formula": "u^2", "boundary": "ymax"}}})");
  EXPECT_NEAR(figure(report, "integrals/u.y"), 1, 1e-9);
  EXPECT_NEAR(figure(report, "integrals/edge"), 8.0 / 3, 1e-9);
  EXPECT_NEAR(figure(report, "error/l2"), std::sqrt(2.0 / 3), 1e-9);
  EXPECT_NEAR(figure(report, "error/max"), 1, 1e-9);
}

TEST(Steady, APipeWallFollowsTheLogarithm) {
  const Json report = solved(R"json({
    "mesh": {"box": {"cells": [16, 2], "element": "quad9", "lower": [1, 0], "upper": [2, 3]}},
    "axisymmetric": true, "equation": {"diffusion": 5}, "integrals": {"volume": 1},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}}, "exact": "log(x)/log(2)"})json");
  EXPECT_LT(figure(report, "error/max"), 1e-6);
  EXPECT_NEAR(figure(report, "boundary_flux/xmax"), 2 * pi * 5 * 3 / std::log(2), 1e-4);
  EXPECT_NEAR(figure(report, "integrals/volume"), 9 * pi, 1e-10);
}

// Kirchhoff's transform: exp(u) is linear.
TEST(Steady, ConductivityMayDependOnU) {
  constexpr std::string_view rod = R"json({
    "mesh": {"box": {"cells": [80], "element": "line3"}}, "equation": {"diffusion": "exp(u)"},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 3}}, "exact": "log(1 + (exp(3) - 1)*x)"})json";
  const Json report = solved(rod);
  EXPECT_LT(figure(report, "error/l2"), 1e-4);
  EXPECT_NEAR(figure(report, "boundary_flux/xmax"), std::exp(3) - 1, 1e-3);
  EXPECT_LT(figure(report, "nonlinear_iterations"), 25);
  const SimulationResult cut_short = simulate(cpu_context(), case_of(rod, {"nonlinear.max_iterations=2"}));
  EXPECT_EQ(cut_short.status, Status::max_iterations);
  EXPECT_GT(figure(cut_short.report, "residual"), 1e-8);
}

TEST(Steady, RadiationAloneHoldsTheTemperature) {
  const Json report = solved(R"json({
    "mesh": {"box": {"cells": [10], "upper": [0.1]}}, "constants": {"sigma": 5.67e-8},
    "equation": {"diffusion": 20}, "probes": {"surface": [0.1], "back": [0]},
    "boundaries": {"xmin": {"flux": 5e4}, "xmax": {"flux": "0.8*sigma*(300^4 - u^4)"}}})json");
  const double surface = std::pow(5e4 / (0.8 * 5.67e-8) + std::pow(300, 4), 0.25);
  EXPECT_NEAR(figure(report, "probes/surface"), surface, 1e-6);
  EXPECT_NEAR(figure(report, "probes/back"), surface + 250, 1e-6);
  EXPECT_NEAR(figure(report, "boundary_flux/xmax"), -5e4, 1e-3);
  EXPECT_LT(figure(report, "nonlinear_iterations"), 12);
}

// u = 6 / (1 + x)² solves u'' = u².
TEST(Steady, ASecondOrderReactionIsASourceOrAReaction) {
  for (const char* term : {"equation.source=-u^2", "equation.reaction=u"}) {
    const Json report = solved(R"({
      "mesh": {"box": {"cells": [40], "element": "line3"}}, "equation": {"diffusion": 1},
      "boundaries": {"xmin": {"value": 6}, "xmax": {"value": 1.5}}, "exact": "6/(1 + x)^2"})",
                               {term});
    EXPECT_LT(figure(report, "error/max"), 1e-5);
    EXPECT_NEAR(figure(report, "balance/production"), -10.5, 1e-5);
    EXPECT_LT(figure(report, "nonlinear_iterations"), 9);
  }
}

constexpr std::string_view insulated = R"json({
  "mesh": {"box": {"cells": [20, 20], "element": "quad9"}}, "equation": {"diffusion": 1, "source": "-exp(x)"},
  "boundaries": {"xmin": {"flux": -1}, "xmax": {"flux": "exp(1)"}}, "exact": "exp(x) - exp(1) + 1"})json";

TEST(Steady, BalancedFluxesGiveTheSolutionWithZeroMean) {
  const Json report = solved(insulated, {"solver.tolerance=1e-10"});
  EXPECT_LT(figure(report, "error/max"), 1e-5);
  EXPECT_NE(report.at("warnings").dump().find("zero mean"), std::string::npos);
  for (const char* speed : {"3", "-3"}) {
    const Json flowing =
        solved(insulated, {"solver.tolerance=1e-10", std::string("constants.a=") + speed,
                           R"(equation.velocity=["a", 0])", "equation.source=(a - 1)*exp(x)"});
    EXPECT_LT(figure(flowing, "error/max"), 1e-4);
  }
}

TEST(Steady, UnbalancedFluxesFailWithTheImbalance) {
  const SimulationResult result = simulate(cpu_context(), case_of(insulated, {"boundaries.ymax.flux=0.25"}));
  EXPECT_EQ(result.status, Status::singular);
  EXPECT_NE(result.report.at("message").text().find("the imbalance is 0.25"), std::string::npos);
  EXPECT_FALSE(result.report.find("probes"));
}

/// Two bars on [0, 2], with a velocity and a scalar at the nodes.
constexpr std::string_view two_bars = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
4
0 1 "left"
0 2 "right"
1 3 "steel"
1 4 "copper"
$EndPhysicalNames
$Nodes
3
1 0 0 0
2 1 0 0
3 2 0 0
$EndNodes
$Elements
4
1 15 2 1 1 1
2 15 2 2 2 3
3 1 2 3 1 1 2
4 1 2 4 2 2 3
$EndElements
$NodeData
1
"wind"
1
0
3
0
3
3
1 1 0 0
2 2 0 0
3 3 0 0
$EndNodeData
)";

TEST(Steady, RegionsOverrideByNameOrNumber) {
  const Scratch scratch;
  const Json report = solved(R"({
    "equation": {"diffusion": 7}, "regions": {"steel": {"diffusion": 1}, "4": {"diffusion": 3}},
    "boundaries": {"left": {"value": 0}, "right": {"value": 4}}, "probes": {"joint": [1]}})",
                             {"mesh=" + scratch.put("bars.msh", two_bars)});
  EXPECT_NEAR(figure(report, "probes/joint"), 3, 1e-9);
  EXPECT_NEAR(figure(report, "boundary_flux/right"), 3, 1e-9);
}

// With a = 1 + x and u = x, (a u)' = 1 + 2x.
TEST(Steady, TheVelocityMayComeFromTheMeshFile) {
  const Scratch scratch;
  const Json report = solved(R"({
    "refine": 2, "formulas": {"a": {"field": "wind", "component": 0}},
    "equation": {"velocity": {"field": "wind"}, "diffusion": 0.1, "source": "a + x"},
    "boundaries": {"left": {"value": "a - 1"}, "right": {"flux": 0.1}}, "exact": "x"})",
                             {"mesh=" + scratch.put("bars.msh", two_bars)});
  EXPECT_LT(figure(report, "error/max"), 1e-9);
  EXPECT_NEAR(figure(report, "boundary_flux/right"), 0.1 - 6, 1e-8);
}

}  // namespace
}  // namespace linden::test
