# What every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Unoptimised, Linden is of no use, so it is that only on request.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  else()
    add_compile_options(-O2 -DNDEBUG)
  endif()
endif()
if(PROJECT_IS_TOP_LEVEL)
  # Only the kernels gain from -O3, and they ask for it themselves; -O2 builds much sooner.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  find_program(LINDEN_CCACHE ccache)
  if(LINDEN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${LINDEN_CCACHE}")
  endif()
endif()

if(LINDEN_SANITIZE)
  add_compile_options(-fsanitize=${LINDEN_SANITIZERS} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${LINDEN_SANITIZERS})
endif()

add_library(linden_settings INTERFACE)
target_include_directories(linden_settings INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/apps")
target_compile_features(linden_settings INTERFACE cxx_std_20)

# Clang reports each SIMD loop that it leaves scalar, a deprecation inside GCC 12's std::stable_sort, and
# each use of ListedKernel, which is left to the linker on purpose.
function(linden_compile_options target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers
    -fno-math-errno -fno-semantic-interposition
    "$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed;-Wno-deprecated-declarations;-Wno-undefined-var-template>"
    $<$<BOOL:${LINDEN_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# linden_folder(NAME [USES target...] [EXCLUDE regex]): the library linden_NAME, from every source
# in and below the current folder. Its kernel_list.cpp, if it has one, goes to the back ends instead.
function(linden_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "EXCLUDE" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  if(folder_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${folder_EXCLUDE}")
  endif()
  if("kernel_list.cpp" IN_LIST sources)
    list(REMOVE_ITEM sources kernel_list.cpp)
    linden_kernel_list(${name} "${CMAKE_CURRENT_SOURCE_DIR}/kernel_list.cpp")
  endif()
  add_library(linden_${name} STATIC ${sources})
  target_link_libraries(linden_${name} PUBLIC linden_settings ${folder_USES})
  linden_compile_options(linden_${name})
endfunction()
