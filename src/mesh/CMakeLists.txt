linden_folder(mesh USES linden_io)

target_include_directories(linden_mesh SYSTEM PRIVATE "${METIS_INCLUDE_DIR}")
target_link_libraries(linden_mesh PRIVATE "${METIS_LIBRARY}")

# Their short loops over axes and vertices run for every node or cell, and need unrolling.
set_source_files_properties(box.cpp faces.cpp hilbert.cpp locate.cpp orient.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
