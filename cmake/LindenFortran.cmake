# The target linden_fortran. A compiled module suits only the compiler that made it, so the user's
# own compiles it, from the sources in `folder`.
function(linden_add_fortran_module folder)
  if(TARGET linden_fortran)
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/linden-modules")
  add_library(linden_fortran STATIC EXCLUDE_FROM_ALL "${folder}/linden_c.f90" "${folder}/linden.f90")
  set_target_properties(linden_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(linden_fortran INTERFACE "${modules}")
  target_link_libraries(linden_fortran INTERFACE Linden::linden)
endfunction()
