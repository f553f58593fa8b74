linden_folder(mesh USES linden_io)

# Their short loops over axes and vertices run for every node or cell, and need unrolling.
set_source_files_properties(box.cpp faces.cpp hilbert.cpp locate.cpp orient.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
