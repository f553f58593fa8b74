find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

linden_folder(io USES linden_sparse)
target_link_libraries(linden_io PRIVATE ICU::i18n ICU::uc LibArchive::LibArchive ZLIB::ZLIB)
target_include_directories(linden_io SYSTEM PRIVATE "${LINDEN_FAST_FLOAT_DIR}")
