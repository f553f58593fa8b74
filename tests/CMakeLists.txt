find_package(GTest REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(ZLIB REQUIRED)

# One program holds the tests of the library; `tests/` mirrors `src/`.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(linden_tests ${sources})
target_link_libraries(linden_tests PRIVATE linden_library linden_c linden_bench linden_linpack linden_wafer GTest::gtest ZLIB::ZLIB)
target_include_directories(linden_tests PRIVATE .)
target_link_options(linden_tests PRIVATE LINKER:--wrap=_ZN6linden13allocate_hostEm)  # See comm/failure_test.cpp.
linden_compile_options(linden_tests)
# Its Factorization is the internal class, which would hide the public one from its neighbours.
set_source_files_properties(solve/factorization_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
linden_unity_build(linden_tests bindings comm core dense exec fem graph io mesh sampling solve sparse wafer)
# Tests spend their time in the library, so they are compiled for a quick build.
target_compile_options(linden_tests PRIVATE -O0)

add_library(nvml_stand_in MODULE core/nvml_stand_in.cpp)
add_library(rocm_smi_stand_in MODULE core/rocm_smi_stand_in.cpp)
add_library(blas_stand_in MODULE dense/blas_stand_in.cpp)
if(LINDEN_SANITIZE)  # Linden sees a vendor's handles as void*, and the real libraries record no function types.
  target_compile_options(blas_stand_in PRIVATE -fno-sanitize=function)
endif()
add_dependencies(linden_tests nvml_stand_in rocm_smi_stand_in blas_stand_in)
set_source_files_properties(dense/devices_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "LINDEN_BLAS_STAND_IN=\"$<TARGET_FILE:blas_stand_in>\"")
set_source_files_properties(core/energy_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "LINDEN_NVML_STAND_IN=\"$<TARGET_FILE:nvml_stand_in>\";LINDEN_ROCM_SMI_STAND_IN=\"$<TARGET_FILE:rocm_smi_stand_in>\"")

add_test(NAME library COMMAND linden_tests --gtest_brief=1)
add_test(NAME library_on_64_threads COMMAND linden_tests --gtest_brief=1)
set_tests_properties(library_on_64_threads PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=64;LINDEN_TEST_EXECUTORS=cpu")

if(LINDEN_SANITIZE)  # hwloc's plug-in for the names of PCI devices leaks them, and is unloaded before it can be named.
  set_property(TEST library library_on_64_threads APPEND PROPERTY ENVIRONMENT HWLOC_PLUGINS_BLACKLIST=hwloc_pci)
endif()

if(TARGET linden_fortran)
  add_executable(fortran_test bindings/fortran_test.f90)
  target_link_libraries(fortran_test PRIVATE linden_fortran)
  target_compile_options(fortran_test PRIVATE -std=f2018 -Wall -Werror)
  target_compile_options(linden_fortran PRIVATE -std=f2018 -Wall -Wextra -Werror)
  add_test(NAME fortran COMMAND fortran_test)
endif()

add_test(NAME layers COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/layers.py")
add_test(NAME prerequisites COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/prerequisites.py")
add_test(NAME cuda_kernels_stay_in_registers
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/exec/cuda_resources.py" "${PROJECT_BINARY_DIR}/cuda_resources.txt")
set_tests_properties(cuda_kernels_stay_in_registers PROPERTIES SKIP_RETURN_CODE 77)
add_subdirectory(released)
add_subdirectory(eigen)

foreach(level avx2 avx512)
  if(TARGET linden_simd_${level})
    add_test(NAME ${level}_code_stays_apart
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLEVEL=${level} "-DOBJECTS=$<TARGET_OBJECTS:linden_simd_${level}>"
              -P "${CMAKE_CURRENT_SOURCE_DIR}/exec/simd_symbols.cmake")
  endif()
endforeach()

add_library(unlisted_kernel OBJECT exec/unlisted_kernel.cpp)
target_link_libraries(unlisted_kernel PRIVATE linden_settings)
add_test(NAME unlisted_kernel_does_not_link
  COMMAND ${CMAKE_CXX_COMPILER} $<TARGET_OBJECTS:unlisted_kernel> $<TARGET_FILE:linden_exec> -ldl -pthread
          -o unlisted_kernel)
set_tests_properties(unlisted_kernel_does_not_link PROPERTIES
  PASS_REGULAR_EXPRESSION "undefined[^\n]*ListedKernel<Unlisted>"
  FAIL_REGULAR_EXPRESSION "undefined[^\n]*ListedKernel<linden::")

if(LINDEN_WITH_MPI)
  target_link_libraries(linden_tests PRIVATE MPI::MPI_CXX)
  set_source_files_properties(subassembled/communicator_test.cpp solve/mumps_test.cpp
    PROPERTIES COMPILE_DEFINITIONS LINDEN_WITH_MPI=1)
  set(LINDEN_MPI_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1)
  if(LINDEN_SANITIZE)  # Open MPI leaks, from plug-ins that it unloads before a suppression could name them.
    list(APPEND LINDEN_MPI_ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endif()
  function(linden_test_on_ranks name ranks executors)
    add_test(NAME ${name}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:linden_tests> --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "${LINDEN_MPI_ENVIRONMENT};LINDEN_TEST_EXECUTORS=${executors}" TIMEOUT 1800)
  endfunction()
  linden_test_on_ranks(library_on_2_ranks 2 cpu,emulated)
  linden_test_on_ranks(library_on_3_ranks 3 reference,cpu)
  if(LINDEN_WITH_PETSC)
    add_subdirectory(petsc)
  endif()
  add_library(yield_when_idle MODULE comm/yield_when_idle.cpp)
  target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
endif()

# The command and the examples, run as a user would run them.
add_test(NAME command
  COMMAND Python3::Interpreter -B -m unittest discover --start-directory "${CMAKE_CURRENT_SOURCE_DIR}/cli")
set_tests_properties(command PROPERTIES ENVIRONMENT "LINDEN_BUILD=${PROJECT_BINARY_DIR}")
if(LINDEN_SANITIZE)
  set_property(TEST command APPEND PROPERTY ENVIRONMENT LINDEN_SANITIZED=1)
endif()
if(LINDEN_WITH_MPI)
  set_property(TEST command APPEND PROPERTY ENVIRONMENT "LINDEN_MPIEXEC=${MPIEXEC_EXECUTABLE}" ${LINDEN_MPI_ENVIRONMENT})
endif()
