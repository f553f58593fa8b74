find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_path(LINDEN_FAST_FLOAT_DIR fast_float/fast_float.h REQUIRED)

linden_folder(io USES linden_sparse)
target_link_libraries(linden_io PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
target_include_directories(linden_io SYSTEM PRIVATE "${LINDEN_FAST_FLOAT_DIR}")
