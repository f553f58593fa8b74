// Sweeps a constant of a case, here a fin's heat transfer coefficient, and prints what the fin gives off.

#include <linden/linden.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const linden::Context ctx(argc, argv);
  linden::Json fin = linden::Json::parse(R"({
    "mesh": {"box": {"cells": [40, 4], "element": "quad9", "upper": [0.05, 0.002]}},
    "equation": {"diffusion": 200},
    "boundaries": {"xmin": {"value": 100}, "ymax": {"transfer": "h", "ambient": 20}}
  })");  // Or linden::read_case(ctx, "case.json").
  for (const double h : {10.0, 100.0, 1000.0}) {
    const linden::SimulationResult result = linden::simulate(ctx, fin.set("constants.h", h));
    if (!result.converged()) return 1;
    ctx.out() << "h = " << h << ": " << result.report.at("boundary_flux").at("xmin").number() << " W/m\n";
  }
  return 0;
} catch (const linden::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
