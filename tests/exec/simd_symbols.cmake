# The linker keeps one copy of a function that several objects define. Were it one compiled for
# LEVEL, a processor without those instructions would crash, so all must be in LEVEL's namespace.
execute_process(COMMAND ${NM} --demangle --defined-only ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${symbols}")
if(NOT functions)
  message(FATAL_ERROR "no functions were found in ${OBJECTS}")
endif()
list(FILTER functions EXCLUDE REGEX "linden::${LEVEL}::|__clang_call_terminate")
if(functions)
  message(FATAL_ERROR "compiled for ${LEVEL}, but shared with other code: ${functions}")
endif()
