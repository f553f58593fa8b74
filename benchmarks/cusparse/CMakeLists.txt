# The race needs only cuSPARSE's header to build; it loads the library when it runs.
if(NOT LINDEN_NVCC)
  return()
endif()
cmake_path(GET LINDEN_NVCC PARENT_PATH cuda_bin)
file(GLOB cuda_includes "${cuda_bin}/../include" "${cuda_bin}/../targets/*/include")
find_path(LINDEN_CUSPARSE_INCLUDE cusparse.h HINTS ${cuda_includes})
if(NOT LINDEN_CUSPARSE_INCLUDE)
  return()
endif()

add_executable(cusparse_race race.cpp peer.cpp)
target_link_libraries(cusparse_race PRIVATE linden_library ${CMAKE_DL_LIBS})
set_target_properties(cusparse_race PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_library(cusparse_stand_in MODULE stand_in.cpp)
foreach(target cusparse_race cusparse_stand_in)
  target_include_directories(${target} SYSTEM PRIVATE "${LINDEN_CUSPARSE_INCLUDE}")
  linden_compile_options(${target})
endforeach()

# These look at the verdict on the answers, never at the times.
foreach(test race_accepts_right_answers race_notices_wrong_answers)
  add_test(NAME ${test} COMMAND cusparse_race --backend cpu --side 7 --library $<TARGET_FILE:cusparse_stand_in>)
endforeach()
set_tests_properties(race_accepts_right_answers PROPERTIES PASS_REGULAR_EXPRESSION "answers: all agree.*CG step: ")
set_tests_properties(race_notices_wrong_answers PROPERTIES
  PASS_REGULAR_EXPRESSION "answers: SOME ARE WRONG" ENVIRONMENT STAND_IN_ERRS=1)
