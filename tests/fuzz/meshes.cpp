// Gmsh files, as far as the mesh that is ready to be shared out.

#include "harness.hpp"
#include "mesh/survey.hpp"

void linden::fuzz::try_input(std::string_view /*bytes*/, const std::string& path) { survey_mesh(path); }
