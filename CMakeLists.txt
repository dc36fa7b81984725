cmake_minimum_required(VERSION 3.18)
project(fuzzgate VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Fuzzes a project inside a time box, and gives a verdict with evidence")

option(FUZZGATE_TESTS "Build the unit tests" OFF)
option(FUZZGATE_STRICT "Treat warnings as errors" OFF)
option(FUZZGATE_SANITIZE "Build the program and the unit tests with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
                    $<$<BOOL:${FUZZGATE_STRICT}>:-Werror>)
add_link_options(-Wl,--as-needed)
include_directories(src include)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  yaml-0.1 jansson>=2.14 sqlite3 libdw libelf libarchive libmd capstone)
# Only its header is needed here: `publish` loads the library when it runs.
pkg_check_modules(CURL REQUIRED libcurl)
include_directories(SYSTEM ${CURL_INCLUDE_DIRS})
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)

# The engine is linked into users' programs, whatever their compiler and sanitizers. Triage tells
# its frames from theirs by the folder name in its debug information.
file(GLOB engine_sources CONFIGURE_DEPENDS src/engine/*.c)
add_library(engine STATIC ${engine_sources})
set_target_properties(engine PROPERTIES OUTPUT_NAME fuzzgate POSITION_INDEPENDENT_CODE ON)
target_compile_options(engine PRIVATE -O2 -g -U_FORTIFY_SOURCE -fno-semantic-interposition
                       -fno-lto "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=fuzzgate-engine")

# The engine takes words from the program's .rodata, where its own messages would be noise.
add_custom_command(TARGET engine POST_BUILD
                   COMMAND ${CMAKE_OBJCOPY} --rename-section .rodata.str1.1=.fuzzgate_text
                           --rename-section .rodata.str1.8=.fuzzgate_long_text $<TARGET_FILE:engine>
                   VERBATIM)

function(embed name input)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${name}.c -DINPUT=${PROJECT_SOURCE_DIR}/${input}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${input} cmake/embed.cmake
    VERBATIM)
endfunction()
embed(reproduce_main_text share/reproduce_main.c)
embed(report_css share/report.css)
embed(receipt_schema_text share/receipt.schema.json)

file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(engine|cli|model|support)/[^/]*$")
add_library(core STATIC ${core_sources} reproduce_main_text.c report_css.c)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
if(FUZZGATE_SANITIZE)
  target_compile_options(core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(core PUBLIC -fsanitize=address,undefined -no-pie)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(fuzzgate ${cli_sources} receipt_schema_text.c)
target_compile_definitions(fuzzgate PRIVATE FUZZGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(fuzzgate PRIVATE core)
add_dependencies(fuzzgate engine ask-endpoint run-command run-model trace-faults stubs)

# What the program needs beside the engine: see src/support.
file(GLOB model_sources CONFIGURE_DEPENDS src/model/*.c)
add_library(model STATIC ${model_sources})
target_link_libraries(model PUBLIC core PkgConfig::LUA m)
add_executable(run-model src/support/run_model.c)
target_link_libraries(run-model PRIVATE model)
add_executable(ask-endpoint src/support/ask_endpoint.c)
target_link_libraries(ask-endpoint PRIVATE core)
add_executable(run-command src/support/run_command.c src/support/compare_commands.c)
target_link_libraries(run-command PRIVATE engine Threads::Threads m)
add_library(trace-faults MODULE src/support/trace_faults.c src/engine/stack.c)
add_library(stubs STATIC src/support/stubs.c)
set_target_properties(trace-faults PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
set_target_properties(run-command trace-faults stubs PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(ask-endpoint run-command run-model trace-faults stubs PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY support LIBRARY_OUTPUT_DIRECTORY support
                      ARCHIVE_OUTPUT_DIRECTORY support)
target_compile_options(run-command PRIVATE "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=fuzzgate-engine")
function(add_support file folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/support/${folder})
  configure_file(${file} support/${folder} COPYONLY)
  install(FILES ${file} DESTINATION lib/fuzzgate/${folder})
endfunction()
add_support(share/fuzzgate-config.cmake cmake)
add_support(share/python_coverage.py .)
add_support(share/prompts/card.txt prompts)
add_support(share/prompts/direct.txt prompts)
foreach(file action.yml share/ci/pull-request.yml share/ci/nightly.yml share/ci/gitlab.yml)
  add_support(${file} ci)
endforeach()

# The program looks for the engine and the headers beside itself, or in the installed layout.
foreach(header fuzzgate.h fuzzgate.rs fuzzer/FuzzedDataProvider.h)
  configure_file(include/${header} include/${header} COPYONLY)
endforeach()
include(cmake/install.cmake)

if(FUZZGATE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
