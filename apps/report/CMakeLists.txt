find_package(PNG REQUIRED)

linden_folder(report USES linden_io linden_mesh linden_solve)
target_link_libraries(linden_report PRIVATE PNG::PNG)
# A page is small and written once, so its code is compiled for a quick build.
file(GLOB pages CONFIGURE_DEPENDS pages/*.cpp)
set_source_files_properties(${pages} page.cpp draw/bars.cpp draw/plot.cpp draw/svg.cpp PROPERTIES COMPILE_OPTIONS -O0)
