# Linden::linden: the shared library that programs link. It shows only the symbols in linden.map.

add_library(linden_shared SHARED)
add_library(Linden::linden ALIAS linden_shared)
# The folders with public functions go in whole; of the others, what those need.
foreach(folder core comm sparse io solve subassembled fem sampling dense c)
  if(TARGET linden_${folder})
    target_sources(linden_shared PRIVATE $<TARGET_OBJECTS:linden_${folder}>)
  endif()
endforeach()
target_link_libraries(linden_shared PRIVATE linden_library)

include(GNUInstallDirs)
target_include_directories(linden_shared INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(linden_shared INTERFACE cxx_std_20)
set(symbols "${CMAKE_CURRENT_LIST_DIR}/linden.map")
target_link_options(linden_shared PRIVATE "LINKER:--version-script,${symbols}" LINKER:-Bsymbolic-functions)
set_target_properties(linden_shared PROPERTIES
  OUTPUT_NAME linden EXPORT_NAME linden VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" LINK_DEPENDS "${symbols}")
add_dependencies(linden_shared linden_devices)

include(LindenFortran)
if(NOT PROJECT_IS_TOP_LEVEL AND CMAKE_Fortran_COMPILER_LOADED)
  linden_add_fortran_module("${PROJECT_SOURCE_DIR}/bindings/fortran")
  target_link_libraries(linden_shared INTERFACE linden_fortran)
endif()
