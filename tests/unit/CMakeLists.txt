pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The parts of the engine that need no harness are compiled again, so that they are sanitized too.
set(engine_parts basics descriptors feedback/counters feedback/focus corpus/input corpus/queue
                 mutators/mutations mutators/mutator mutators/phrases mutators/scanf_example
                 mutators/spellings mutators/text_mutations mutators/tokens mutators/words)
list(TRANSFORM engine_parts REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/engine/\\1.c")

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cli PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
foreach(name test_http test_model test_model_causes test_model_generators)
  target_link_libraries(${name} PRIVATE model)
endforeach()
target_sources(test_engine PRIVATE ${engine_parts})
target_sources(test_focus PRIVATE ${engine_parts})
target_sources(test_cmp_trace PRIVATE ${PROJECT_SOURCE_DIR}/src/engine/feedback/cmp_trace.c)
# With sanitizers, gcc has its own declarations of the callbacks that this file defines.
target_compile_options(test_cmp_trace PRIVATE -fno-builtin)
