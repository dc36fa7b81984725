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
# Only ask-endpoint and run-model link it: see http.h.
pkg_check_modules(CURL REQUIRED libcurl)
include_directories(SYSTEM ${CURL_INCLUDE_DIRS})
file(GLOB llvm_folders /usr/lib/llvm-*)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_path(LIBCLANG_INCLUDE clang-c/Index.h HINTS ${llvm_folders} PATH_SUFFIXES include REQUIRED)
find_library(LIBCLANG clang HINTS ${LIBCLANG_INCLUDE}/../lib REQUIRED)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)

# The engine is linked into users' programs, whatever their compiler and sanitizers. Triage tells
# its frames from theirs by the folder name in its debug information.
file(GLOB engine_sources CONFIGURE_DEPENDS src/engine/*.c src/engine/*/*.c)
add_library(engine STATIC ${engine_sources})
set_target_properties(engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(engine PRIVATE -O2 -g -U_FORTIFY_SOURCE -fno-semantic-interposition
                       -fno-lto "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=fuzzgate-engine")

# The engine takes words from the program's .rodata, where its own messages would be noise.
add_custom_command(TARGET engine POST_BUILD
                   COMMAND ${CMAKE_OBJCOPY} --rename-section .rodata.str1.1=.fuzzgate_text
                           --rename-section .rodata.str1.8=.fuzzgate_long_text $<TARGET_FILE:engine>
                   VERBATIM)

# Our own programs link `engine`. Users get this copy, whose symbols have a prefix.
add_custom_command(
  OUTPUT libfuzzgate.a
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DINPUT=$<TARGET_FILE:engine>
          -DOUTPUT=libfuzzgate.a -P ${PROJECT_SOURCE_DIR}/cmake/prefix_symbols.cmake
  DEPENDS engine cmake/prefix_symbols.cmake
  VERBATIM)
add_custom_target(public-engine DEPENDS libfuzzgate.a)

function(embed name input)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DOUTPUT=${name}.c -DINPUT=${PROJECT_SOURCE_DIR}/${input}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${input} cmake/embed.cmake
    VERBATIM)
endfunction()
embed(reproduce_main_text share/reproduce_main.c)
embed(build_prelude_text share/build_prelude.sh)
embed(observe_build_text share/observe_build.sh)
embed(open_plugin_text share/open_plugin.c)
embed(report_css share/report.css)
embed(receipt_schema_text share/receipt.schema.json)

# A subfolder of a kind holds a program of its own.
file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c src/kinds/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(engine|cli|model|support)/[^/]*$")
add_library(core STATIC ${core_sources} src/engine/dictionary.c src/engine/minimize.c
                        reproduce_main_text.c build_prelude_text.c observe_build_text.c
                        open_plugin_text.c report_css.c)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES Threads::Threads m resolv ${CMAKE_DL_LIBS})
if(FUZZGATE_SANITIZE)
  target_compile_options(core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(core PUBLIC -fsanitize=address,undefined -no-pie)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main.c$")
add_library(cli STATIC ${cli_sources} receipt_schema_text.c)
target_compile_definitions(cli PUBLIC FUZZGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cli PUBLIC core)
add_executable(fuzzgate src/cli/main.c)
target_link_libraries(fuzzgate PRIVATE cli)
add_dependencies(fuzzgate public-engine ask-endpoint read-api run-command run-model trace-faults record-reads stubs count-edges)

include(cmake/programs.cmake)

# The program looks for the engine and the headers beside itself, or in the installed layout.
foreach(header fuzzgate.h fuzzgate.rs fuzzer/FuzzedDataProvider.h)
  configure_file(include/${header} include/${header} COPYONLY)
endforeach()
include(cmake/install.cmake)

if(FUZZGATE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
