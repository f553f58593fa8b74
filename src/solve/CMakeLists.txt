linden_folder(solve USES linden_sparse linden_dense)

find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
find_path(SUPERLU_INCLUDE_DIR slu_ddefs.h PATH_SUFFIXES superlu REQUIRED)
find_library(SUPERLU_LIBRARY superlu REQUIRED)
target_include_directories(linden_solve SYSTEM PRIVATE "${METIS_INCLUDE_DIR}" "${SUPERLU_INCLUDE_DIR}")
target_link_libraries(linden_solve PRIVATE "${METIS_LIBRARY}" ${CMAKE_DL_LIBS})
# SuperLU is loaded on first use, not linked: its BLAS would slow every start and take address space.
set_source_files_properties(direct/superlu.cpp PROPERTIES
  COMPILE_DEFINITIONS "LINDEN_SUPERLU_PATH=\"${SUPERLU_LIBRARY}\"")

file(GLOB hot_sources CONFIGURE_DEPENDS multigrid/strength.cpp multigrid/smoothed_*.cpp multigrid/dense_inverse.cpp)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
