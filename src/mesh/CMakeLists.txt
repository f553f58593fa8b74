linden_folder(mesh USES linden_io)

target_include_directories(linden_mesh SYSTEM PRIVATE "${METIS_INCLUDE_DIR}")
target_link_libraries(linden_mesh PRIVATE "${METIS_LIBRARY}")
