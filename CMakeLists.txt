cmake_minimum_required(VERSION 3.25)
project(Linden VERSION 0.1.0 LANGUAGES CXX)

option(LINDEN_WITH_MPI "Run on several ranks" ON)
option(LINDEN_BUILD_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(LINDEN_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)
option(LINDEN_SANITIZE "Check addresses and undefined behaviour, with portable kernels only" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(LindenTargets)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# A folder uses only the folders before it.
add_subdirectory(src/core)
add_subdirectory(src/exec)
add_subdirectory(src/comm)
add_subdirectory(src/sparse)
add_subdirectory(src/io)
add_subdirectory(src/dense)
add_subdirectory(src/solve)
add_subdirectory(src/host)
add_subdirectory(src/mesh)
add_subdirectory(src/fem)
add_subdirectory(src/wafer)
add_subdirectory(src/bench)
add_subdirectory(src/cli)

add_library(linden_library INTERFACE)
target_link_libraries(linden_library INTERFACE linden_io linden_solve linden_host linden_mesh linden_fem)
add_library(Linden::linden ALIAS linden_library)

add_subdirectory(benchmarks/handover)
add_subdirectory(benchmarks/reading)
add_subdirectory(benchmarks/reuse)

if(LINDEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(benchmarks/cusparse)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
