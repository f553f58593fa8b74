linden_folder(sparse USES linden_comm linden_graph)

# Set-up is half of a solve's time, and these loops gain from unrolling and vectorising.
file(GLOB hot_sources CONFIGURE_DEPENDS spmv/*/cpu.cpp spmv/cpu/*.cpp spmv/sell/slicer.cpp csr.cpp local_spgemm.cpp)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
