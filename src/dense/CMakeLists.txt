linden_folder(dense USES linden_comm)

set_source_files_properties(small.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
