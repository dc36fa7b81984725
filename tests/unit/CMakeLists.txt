pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The parts of the engine that need no harness are compiled again, so that they are sanitized too.
set(engine_parts basics counters input mutate_bytes mutate_structure mutate_words mutator scan
                 spellings words)
list(TRANSFORM engine_parts REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/engine/\\1.c")

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(test_model PRIVATE model)
target_sources(test_engine PRIVATE ${engine_parts})
