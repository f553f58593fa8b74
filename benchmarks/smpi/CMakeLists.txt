# Linden's halos, sums and methods, compiled against SimGrid's MPI. It is a project of its own, since that MPI
# takes the place of the real one; `make check-model` builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(LindenOnSmpi LANGUAGES CXX)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_path(SMPI_INCLUDE smpi_helpers.h PATH_SUFFIXES smpi REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)

set(root "${PROJECT_SOURCE_DIR}/../..")
set(sources
  bench/scaling/cluster bench/scaling/model bench/scaling/shares
  comm/communicator comm/exchange comm/halo comm/layout comm/mpi_transport comm/nccl
  core/host_memory core/json core/json_dialect core/json_text core/options core/parallel core/text core/trace
  exec/executor
  solve/krylov/basis solve/krylov/cg solve/krylov/gmres solve/monitor solve/precond/diagonal solve/precond/jacobi
  sparse/assemble sparse/capacity sparse/csr sparse/fast_matrix sparse/grid_blocks sparse/matrix
  sparse/matrix_data sparse/redistribution sparse/stencil sparse/totals sparse/vector sparse/vector_math)
list(TRANSFORM sources REPLACE ".+" "${root}/src/\\0.cpp")

# The simulator loads a program as a library. What those sources hold beyond its needs is dropped.
add_library(on_smpi MODULE main.cpp simulated_gpu.cpp ${sources})
set_target_properties(on_smpi PROPERTIES PREFIX "" CXX_STANDARD 20)
target_include_directories(on_smpi PRIVATE "${root}/include" "${root}/src" "${SMPI_INCLUDE}")
target_compile_options(on_smpi PRIVATE -Og -ffunction-sections -fdata-sections)
target_link_options(on_smpi PRIVATE
  "LINKER:--gc-sections,--no-undefined,--version-script=${PROJECT_SOURCE_DIR}/exports.map")
target_link_libraries(on_smpi PRIVATE OpenMP::OpenMP_CXX fmt::fmt "${SIMGRID_LIBRARY}" ${CMAKE_DL_LIBS})
