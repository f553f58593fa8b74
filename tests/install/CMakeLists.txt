# A user's project in one LANGUAGE. It finds an installed Linden, or fetches the sources in EMBED.
cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES ${LANGUAGE})

if(EMBED)
  include(FetchContent)
  FetchContent_Declare(Linden SOURCE_DIR "${EMBED}")
  FetchContent_MakeAvailable(Linden)
else()
  find_package(Linden 0.1 REQUIRED)
endif()

foreach(source IN LISTS SOURCES)
  string(REPLACE "." "_" name "${source}")
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Linden::linden)
endforeach()
