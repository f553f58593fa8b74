# Looks for MUMPS, and sets `mumps_definitions` if it can be used. Nothing is linked: the libraries are loaded
# at first use, from the very files that the headers describe.

set(mumps_definitions "")
if(NOT LINDEN_WITH_MUMPS OR NOT LINDEN_WITH_MPI)
  return()
endif()

find_path(LINDEN_MUMPS_INCLUDE dmumps_c.h PATH_SUFFIXES MUMPS mumps)
find_library(LINDEN_DMUMPS_LIBRARY libdmumps${CMAKE_SHARED_LIBRARY_SUFFIX})
find_library(LINDEN_ZMUMPS_LIBRARY libzmumps${CMAKE_SHARED_LIBRARY_SUFFIX})
set(mumps_version 0)
if(EXISTS "${LINDEN_MUMPS_INCLUDE}/dmumps_c.h" AND EXISTS "${LINDEN_DMUMPS_LIBRARY}" AND EXISTS "${LINDEN_ZMUMPS_LIBRARY}")
  file(STRINGS "${LINDEN_MUMPS_INCLUDE}/dmumps_c.h" mumps_version REGEX "define MUMPS_VERSION ")
  string(REGEX MATCH "[0-9.]+" mumps_version "${mumps_version}")
endif()
if(mumps_version VERSION_LESS 5.3)  # The first with distributed right-hand sides.
  message(STATUS "No shared MUMPS 5.3 or later: the preconditioner mumps will refuse to run")
  return()
endif()

message(STATUS "Found MUMPS ${mumps_version}: ${LINDEN_DMUMPS_LIBRARY}")
foreach(library DMUMPS ZMUMPS)
  file(REAL_PATH "${LINDEN_${library}_LIBRARY}" path)
  list(APPEND mumps_definitions "LINDEN_${library}_FILE=\"${path}\"")
endforeach()
