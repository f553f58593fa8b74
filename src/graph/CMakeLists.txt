linden_folder(graph USES linden_core)

find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
target_include_directories(linden_graph SYSTEM PRIVATE "${METIS_INCLUDE_DIR}")
target_link_libraries(linden_graph PRIVATE "${METIS_LIBRARY}")
