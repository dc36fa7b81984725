# Copies the archive INPUT to OUTPUT, with a prefix on each global symbol that lacks one. A plain
# name would clash with a function of the user's program, or silently take its place.
execute_process(COMMAND "${NM}" --extern-only --defined-only --portability "${INPUT}"
                OUTPUT_VARIABLE listing RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${NM} cannot list ${INPUT}")
endif()
string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_]* " names "${listing}")
list(TRANSFORM names STRIP)
list(FILTER names EXCLUDE REGEX "^(fuzzgate_.*|LLVMFuzzer.*|main)$")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE "(.+)" "--redefine-sym=\\1=fuzzgate_engine_\\1")
execute_process(COMMAND "${OBJCOPY}" ${names} "${INPUT}" "${OUTPUT}" RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${OBJCOPY} cannot write ${OUTPUT}")
endif()
