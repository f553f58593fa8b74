#include "fem/simulating.hpp"

namespace linden::test {
namespace {

constexpr std::string_view plate = R"({
  "mesh": {"box": {"cells": [3, 3]}},  // Comments are allowed.
  "equation": {"diffusion": 1},
  "boundaries": {"xmin": {"value": 0}}
})";

testing::AssertionResult refused(Changes changes, std::initializer_list<std::string_view> words) {
  return refuses([&] { simulate(cpu_context(), case_of(plate, changes)); }, words);
}

TEST(CaseFile, AMisspeltKeyListsThoseThereAre) {
  EXPECT_TRUE(refuses(
      [] { simulate(cpu_context(), case_of("{\n\"mesh\": \"a.msh\",\n\"equation\": {\"difusion\": 1}}")); },
      {"case.json:3: ", "equation.difusion", "did you mean \"diffusion\"", "density, velocity"}));
  EXPECT_TRUE(refused({"colour=1"}, {"colour", "mesh", "boundaries"}));
  EXPECT_TRUE(refused({"boundaries.left.value=1"}, {"left", "xmin", "ymax"}));
  EXPECT_TRUE(refused({"regions.copper.source=1"}, {"regions.copper"}));
  EXPECT_TRUE(refused({"stabilization=upwind"}, {"upwind", "none, supg, asgs"}));
  EXPECT_TRUE(refused({"mesh.box.element=quad5"}, {"quad5", "quad4"}));
  EXPECT_TRUE(refused({"solver.method=cgg"}, {"cgg"}));
  EXPECT_TRUE(refused({R"(equation.velocity={"field": "wind"})"}, {"equation.velocity", "wind"}));
}

TEST(CaseFile, AValueOfTheWrongKindIsNamed) {
  EXPECT_TRUE(refused({"version=2"}, {"version", "not 2"}));
  EXPECT_TRUE(refused({"mesh=null"}, {"mesh", "box"}));
  EXPECT_TRUE(refused({"mesh.box.cells=[3, 0]"}, {"mesh.box.cells[1]", "whole number"}));
  EXPECT_TRUE(refused({"mesh.box.element=hex8"}, {"mesh.box.cells", "3 for hex8"}));
  EXPECT_TRUE(refused({"time.end=1"}, {"time.step is missing"}));
  EXPECT_TRUE(refused({"time.end=1", "time.step=-1"}, {"time.step", "above zero"}));
  EXPECT_TRUE(refused({"boundaries.xmax=5"}, {"boundaries.xmax", "value, flux"}));
  EXPECT_TRUE(refused({"equation.velocity=[1, 1, 1]"}, {"3 components", "2-D"}));
  EXPECT_TRUE(refused({"equation.diffusion=[[1, 0], [1]]"}, {"square tensor"}));
  EXPECT_TRUE(refused({"equation.diffusion=[1, 2, 3]"}, {"3 by 3", "2-D"}));
  EXPECT_TRUE(refuses<ResourceError>([] { solved(plate, {"refine=25"}); }, {"refine"}));
}

TEST(CaseFile, ABadFormulaIsQuoted) {
  EXPECT_TRUE(refused({"constants.q=1", "equation.source=2*w"}, {"equation.source", "\"2*w\"", "q"}));
  EXPECT_TRUE(refused({"formulas.a=b + 1", "formulas.b=2*a"}, {"a uses b uses a"}));
  EXPECT_TRUE(refused({"constants.x=1"}, {"constants.x", "another name"}));
  EXPECT_TRUE(refused({"constants.a=1", "formulas.a=x"}, {"already defined"}));
  EXPECT_TRUE(refused({"boundaries.xmin.value=u"}, {"independent of u"}));
  EXPECT_TRUE(refused({"boundaries.xmin.value=1/x"}, {"boundaries.xmin", "not a finite number at (0, "}));
  EXPECT_TRUE(refused({"equation.source=sqrt(x - 0.5)"}, {"source", "finite"}));
  EXPECT_TRUE(refused({"integrals.bad=log(-x)"}, {"integrals.bad", "finite"}));
}

TEST(CaseFile, BadPhysicsIsRefused) {
  EXPECT_TRUE(refused({"equation.diffusion=-1"}, {"equation.diffusion", "negative"}));
  EXPECT_TRUE(refused({"equation.diffusion=x - 0.5"}, {"diffusion", "negative"}));
  EXPECT_TRUE(refused({"equation.diffusion=[[1, 2], [2, 1]]"}, {"diffusion", "negative"}));
  EXPECT_TRUE(refused({"equation.diffusion=0"}, {"nothing determines u"}));
  EXPECT_TRUE(refused({"boundaries.xmin.flux=1"}, {"boundaries.xmin", "cannot also"}));
  EXPECT_TRUE(refused({"boundaries.xmax.ambient=20"}, {"boundaries.xmax.transfer is missing"}));
  EXPECT_TRUE(refused({"axisymmetric=true", "mesh.box.lower=[-1, 0]"}, {"radius", "-1"}));
  EXPECT_TRUE(refused({"probes.far=[7, 0]"}, {"probes.far", "(7, 0, 0) is outside"}));
  EXPECT_TRUE(refused({"probes.above=[0.5, 0.5, 1]"}, {"probes.above", "outside"}));
  EXPECT_TRUE(refused({R"(lines.cut={"from": [2, 2], "to": [3, 3]})"}, {"lines.cut", "outside"}));
}

TEST(CaseFile, NamesAreDefinedInAnyOrderAndServeAsNumbers) {
  const Json report =
      solved(plate, {"constants.area=side^2", "constants.side=2", R"(mesh.box.upper=["side", "area"])",
                     "random.g.length=1", "integrals.size=exp(g)"});
  EXPECT_NEAR(figure(report, "integrals/size"), 8, 1e-12);
  EXPECT_NE(report.at("warnings").dump().find("at their mean"), std::string::npos);
}

}  // namespace
}  // namespace linden::test
