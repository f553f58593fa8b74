# libFuzzer targets; scripts/fuzz.sh builds and runs them. Clang compiles only the parsers, with
# coverage and sanitizers. All else comes from the ordinary build in LINDEN_BUILD.
cmake_minimum_required(VERSION 3.25)
project(LindenFuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(src "${PROJECT_SOURCE_DIR}/../../src")
include_directories("${src}" "${src}/../include")
add_compile_options(-O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
set(libraries fem mesh solve dense io sparse comm exec core)
list(TRANSFORM libraries REPLACE ".+" "${LINDEN_BUILD}/src/\\0/liblinden_\\0.a")

# parsers(NAME pattern...): an object library of the sources below src/ that match.
function(parsers name)
  list(TRANSFORM ARGN PREPEND "${src}/")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
endfunction()

# fuzz_target(NAME DRIVER parsers...)
function(fuzz_target name driver)
  add_executable(${name} ${driver}.cpp)
  target_link_libraries(${name} harness text ${ARGN} ${libraries} MPI::MPI_CXX archive fmt hwloc metis z -l:libgomp.so.1)
endfunction()

add_library(harness OBJECT harness.cpp)
parsers(text core/text.cpp)
parsers(json core/json*.cpp core/options.cpp)
parsers(configuration cli/configuration.cpp solve/ginkgo.cpp dense/linpack/hpl_dat.cpp)
parsers(case fem/formula*.cpp fem/case/case.cpp fem/case/entry.cpp fem/case/scope.cpp)
parsers(gmsh io/scanner.cpp mesh/gmsh*.cpp mesh/organize.cpp mesh/faces.cpp mesh/orient.cpp mesh/hilbert.cpp)
parsers(files io/*.cpp io/formats/*.cpp sparse/assemble.cpp)

fuzz_target(configurations configurations json configuration)
fuzz_target(cases cases json case)
fuzz_target(meshes meshes gmsh)
# One program with three kinds of seed, since a file's first bytes pick its reader.
foreach(name text_matrices fortran_files binary_matrices)
  fuzz_target(${name} matrices files)
endforeach()
