# Linden on SimGrid's MPI, for `make check-model`. Only the transport includes mpi.h, so only that is compiled
# again; its object then takes the place of the library's.
find_path(SMPI_INCLUDE smpi_helpers.h PATH_SUFFIXES smpi)
find_library(SIMGRID_LIBRARY simgrid)
if(NOT SMPI_INCLUDE OR NOT SIMGRID_LIBRARY)
  return()
endif()

# The simulator loads a program as a library.
add_library(on_smpi MODULE EXCLUDE_FROM_ALL
  main.cpp counting.cpp simulated_gpu.cpp "${PROJECT_SOURCE_DIR}/src/comm/mpi_transport.cpp")
set_target_properties(on_smpi PROPERTIES PREFIX "")
target_include_directories(on_smpi SYSTEM PRIVATE "${SMPI_INCLUDE}")
target_link_options(on_smpi PRIVATE
  "LINKER:--as-needed,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(on_smpi PRIVATE "${SIMGRID_LIBRARY}" linden_bench)
linden_compile_options(on_smpi)
