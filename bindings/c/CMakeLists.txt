linden_folder(c USES linden_subassembled linden_io)
target_include_directories(linden_c PUBLIC ..)
set_source_files_properties(boundary.cpp PROPERTIES COMPILE_DEFINITIONS LINDEN_VERSION="${PROJECT_VERSION}")
