# Users' programs, so they get no warning flags of Linden's.
add_executable(released_cpp program.cpp)
target_link_libraries(released_cpp PRIVATE Linden::linden)
target_compile_options(released_cpp PRIVATE -O0)
add_test(NAME released_cpp COMMAND released_cpp)

if(TARGET linden_fortran)
  add_executable(released_c program.c)
  add_executable(released_fortran program.f90)
  target_link_libraries(released_c PRIVATE Linden::linden)
  target_link_libraries(released_fortran PRIVATE linden_fortran)
  add_test(NAME released_c COMMAND released_c)
  add_test(NAME released_fortran COMMAND released_fortran)
endif()

add_test(NAME released_files
  COMMAND Python3::Interpreter -B -m unittest discover --start-directory "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(released_files PROPERTIES
  ENVIRONMENT "LINDEN_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
