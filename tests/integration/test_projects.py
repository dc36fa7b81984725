"""Harnesses that are built with the commands of CMake, Meson, Autotools or a list of commands."""

import json

import pytest
from conftest import harness
from projects import from_finding_to_green, lay_out, mend

# The defect needs a private definition and a generated header, and the code needs zlib.
PARSER = """#include "parser.h"
#include "mark.h"
#include <zlib.h>
static int table[8];
int parse(const unsigned char *data, size_t size) {
#ifdef WITH_MARKS
    if (size > 1 && data[0] == MARK)
        return table[data[1] % 64]++;
#endif
    return size > 2 && data[1] == 'x' ? (int)crc32(0, data, 1) : 0;
}
"""
FILES = {
    "src/parser.c": PARSER,
    "src/parser.h": "#include <stddef.h>\nint parse(const unsigned char *data, size_t size);\n",
    "src/mark.h.in": "#define MARK @MARK@\n",
    "src/broken.c": "#error no harness needs this\n",
    "fuzz/t.c": harness("parse(data, size);", '#include "parser.h"'),
}
FIX = ("src/parser.c", "% 64", "% 8")
PLACE = ("parse", "src/parser.c", 8)

CMAKE = """cmake_minimum_required(VERSION 3.10)
project(widget C)
set(MARK 90)
configure_file(src/mark.h.in made/mark.h)
add_library(widget STATIC src/parser.c)
target_compile_definitions(widget PRIVATE WITH_MARKS)
target_include_directories(widget PRIVATE ${CMAKE_BINARY_DIR}/made)
target_link_libraries(widget PRIVATE z)
add_library(broken src/broken.c)
"""
MESON = """project('widget', 'c', default_options: ['b_ndebug=true', 'werror=true'])
configure_file(input: 'src/mark.h.in', output: 'mark.h', configuration: {'MARK': 90})
library('widget', 'src/parser.c', c_args: '-DWITH_MARKS', dependencies: dependency('zlib'),
        gnu_symbol_visibility: 'hidden')
library('broken', 'src/broken.c')
"""
CONFIGURE_AC = """AC_INIT([widget], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
LT_INIT
AC_SUBST([MARK], [90])
AC_CONFIG_FILES([Makefile src/mark.h])
AC_OUTPUT
"""
MAKEFILE_AM = """lib_LTLIBRARIES = libbroken.la libwidget.la
libbroken_la_SOURCES = src/broken.c
libwidget_la_SOURCES = src/parser.c
libwidget_la_CPPFLAGS = -DWITH_MARKS
libwidget_la_LIBADD = -lz
"""
BUILDS = {
    "CMakeLists.txt": {"CMakeLists.txt": CMAKE},
    "meson.build": {"meson.build": MESON},
    "configure.ac": {"configure.ac": CONFIGURE_AC, "Makefile.am": MAKEFILE_AM},
}


@pytest.mark.parametrize("file", BUILDS)
def test_a_harness_that_the_build_does_not_know(project, file):
    lay_out(project, {**FILES, **BUILDS[file]})
    project.commit()
    assert f"t: {{project: {file}, harness: fuzz/t.c}}" in project("init", "--json").json["text"]
    project("check")
    if file == "CMakeLists.txt":
        from_finding_to_green(project, FIX, PLACE)
    else:
        finding = project.run("--fail-fast", time=60, code=1).findings[0]
        assert finding["frames"][0]["file"] == "src/parser.c"
    assert set(project.git("ls-files", "--others", "--exclude-standard", ":!fuzz").split()) == {
        "fuzzgate.yaml"
    }


def test_a_change_to_the_build_file_is_new_and_selects_the_target(project):
    lay_out(project, {**FILES, "CMakeLists.txt": CMAKE.replace("WITH_MARKS", "PLAIN")})
    project.configure(
        targets={"t": {"project": "CMakeLists.txt", "harness": "fuzz/t.c", "builds": "one"}}
    )
    project.seed("Z\x30")
    base = project.commit()
    project.write("CMakeLists.txt", CMAKE)
    result = project.run("--base", base, "--runs", 100, time=60, code=1)
    assert "CMakeLists.txt" in result.target()["selected_because"]
    assert result.findings[0]["base"] == "clean"


def test_a_fuzzing_option_gives_a_target_for_each_program_of_a_harness(project, compiler):
    fuzzers = """option(WIDGET_BUILD_FUZZERS "" OFF)
if(WIDGET_BUILD_FUZZERS)
  target_include_directories(widget PUBLIC src)
  foreach(skip 0 1)
    add_executable(skip${skip} fuzz/t.c fuzz/replay.c)
    target_compile_definitions(skip${skip} PRIVATE SKIP=${skip})
    target_link_libraries(skip${skip} widget -fsanitize=fuzzer,address)
  endforeach()
  add_executable(fuzz_hidden fuzz/hidden.c)
  target_link_libraries(fuzz_hidden widget $ENV{LIB_FUZZING_ENGINE})
endif()
"""
    hidden = '#include "../src/parser.h"\n#define ENTRY(x) LLVMFuzzer##x\n'
    hidden += (
        "int ENTRY(TestOneInput)(const unsigned char *d, size_t n) { return parse(d, n) * 0; }"
    )
    files = {
        "CMakeLists.txt": CMAKE + fuzzers,
        "fuzz/t.c": harness("if (size) parse(data + SKIP, size - SKIP);", '#include "parser.h"'),
        "fuzz/replay.c": "int main(void) { return 1; }\n",
        "fuzz/hidden.c": hidden,
    }
    lay_out(project, {**FILES, **files})
    targets = project("init", "--json", "--compiler", compiler).json["targets"]
    assert [target["name"] for target in targets] == ["skip0", "skip1", "fuzz_hidden"]
    for name, code in (("skip0", 0), ("skip1", 1), ("fuzz_hidden", 0)):
        project.probe(".Z\x30", "--compiler", compiler, target=name, code=code)


@pytest.mark.parametrize("option", ["BUILD_FUZZERS", "BUILD_FUZZ_TESTS"])
def test_a_tool_that_only_the_manual_needs_costs_no_program_of_a_harness(project, option):
    parts = """option(BUILD_DOCS "" ON)
if(BUILD_DOCS)
  find_package(AbsentTypesetter REQUIRED)
endif()
option(FUZZING_OPTION "" OFF)
if(FUZZING_OPTION)
  target_include_directories(widget PUBLIC src)
  add_executable(whole fuzz/t.c)
  add_executable(tail fuzz/t.c)
  target_compile_definitions(tail PRIVATE SKIP=1)
  target_link_libraries(whole widget -fsanitize=fuzzer)
  target_link_libraries(tail widget -fsanitize=fuzzer)
endif()
""".replace("FUZZING_OPTION", option)
    top = '#include "parser.h"\n#ifndef SKIP\n#define SKIP 0\n#endif'
    source = harness("if (size) parse(data + SKIP, size - SKIP);", top)
    lay_out(project, {**FILES, "CMakeLists.txt": CMAKE + parts, "fuzz/t.c": source})
    written = project("init", "--json").json
    assert [target["name"] for target in written["targets"]] == ["tail", "whole"]
    assert f"configure: [-D{option}=ON, -DBUILD_DOCS=OFF]" in written["text"]
    project.probe(".Z\x30", target="whole", code=0)
    project.probe(".Z\x30", target="tail", code=1)


def test_a_fuzzing_option_that_fails_is_not_used(project):
    option = 'option(FUZZ "" OFF)\nif(FUZZ)\nmessage(FATAL_ERROR "needs afl-cc")\nendif()\n'
    lay_out(project, {**FILES, "CMakeLists.txt": CMAKE + option})
    assert "{project: CMakeLists.txt, harness: fuzz/t.c}" in project("init", "--json").json["text"]


def test_a_library_of_headers_lends_its_definitions_and_standard(project):
    cmake = """cmake_minimum_required(VERSION 3.16)
project(widget CXX)
add_library(widget INTERFACE)
target_include_directories(widget INTERFACE api)
target_compile_definitions(widget INTERFACE MARK=90)
target_compile_features(widget INTERFACE cxx_std_20)
"""
    header = "consteval int mark() { return MARK; }\n"
    header += "inline void parse(int first) { assert(first != mark()); }\n"
    source = harness("if (size) parse(data[0]);", "#include <widget.hpp>", cxx=True)
    lay_out(project, {"CMakeLists.txt": cmake, "api/widget.hpp": header, "fuzz/t.cc": source})
    project("init")
    project.probe("Z", code=1)


TOOLS = {
    "CMakeLists.txt": "add_executable(tool src/tool.c)\ntarget_link_libraries(tool widget)\n",
    "meson.build": "executable('tool', 'src/tool.c', link_with: static_library('inner', "
    "'src/parser.c', c_args: '-DWITH_MARKS', dependencies: dependency('zlib')))\n",
    "Makefile.am": "bin_PROGRAMS = tool\ntool_SOURCES = src/tool.c\ntool_LDADD = libwidget.la\n",
}


@pytest.mark.parametrize("file", BUILDS)
def test_a_program_of_the_build_is_fuzzed_with_its_own_main(project, file):
    main = """#include <stdio.h>
#include "parser.h"
int main(void) { unsigned char data[8]; return parse(data, fread(data, 1, 8, stdin)) * 0; }
"""
    build = {name: text + TOOLS.get(name, "") for name, text in BUILDS[file].items()}
    lay_out(project, {**FILES, "src/tool.c": main, **build})
    project.configure(targets={"t": {"project": file, "program": ["tool"], "builds": "one"}})
    project.seed("Z\x30")
    finding = project.run("--fail-fast", time=60, code=1).findings[0]
    assert finding["frames"][0]["function"] == "parse"
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert project.shell(f"{bundle}/reproduce.sh .").returncode == 1


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("CMakeLists.txt", CMAKE + "find_package(Absentlib REQUIRED)\n"),
        ("meson.build", MESON + "dependency('Absentlib', method: 'pkg-config')\n"),
    ],
    ids=["cmake", "meson"],
)
def test_a_missing_dependency_is_named_and_no_guess_stands_in(project, file, text):
    lay_out(project, {**FILES, "src/mark.h": "#define MARK 90\n", file: text})
    assert "the package Absentlib" in project("init").out
    assert "development package of Absentlib" in project.run(code=3).target()["fix"]


def test_a_list_of_commands_is_found_and_compiles_the_base_too(project):
    command = "ccache gcc -DWITH_MARKS -I. -fconserve-stack -Werror -o p.o -c ../src/parser.c"
    entries = [
        {"directory": f"{project.root}/build", "command": command, "file": "../src/parser.c"}
    ]
    files = {
        ".gitignore": "build/\n",
        "build/mark.h": "#define MARK 90\n",
        "build/compile_commands.json": "\ufeff" + json.dumps(entries),
    }
    lay_out(project, {**FILES, **files, "src/parser.c": PARSER.replace("% 64", "% 8")})
    assert "project: build/compile_commands.json" in project("init", "--json").json["text"]
    project.seed("Z\x30")
    project.write(".gitignore", "")
    base = project.commit()
    mend(project, ("src/parser.c", "% 8", "% 64"))
    finding = project.run("--base", base, "--runs", 100, time=60, code=1).findings[0]
    assert (finding["base"], finding["frames"][0]["file"]) == ("clean", "src/parser.c")
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert project.shell(f"{bundle}/reproduce.sh .").returncode == 1


def lay_out_bazel_workspace(project, outputs):
    """As an extractor leaves it: a link to Bazel's outputs, and an entry for each header too."""
    (outputs / "k8-fastbuild/bin").mkdir(parents=True)
    words = "/usr/bin/gcc -U_FORTIFY_SOURCE -fstack-protector -Wall -Wunused-but-set-parameter -MD"
    words += " -MF bazel-out/p.pic.d -frandom-seed=bazel-out/p.pic.o -fPIC -DWITH_MARKS -iquote ."
    words += (
        ' -iquote bazel-out/k8-fastbuild/bin -fno-canonical-system-headers -D__DATE__="redacted"'
    )
    words += " -Wno-builtin-macro-redefined -c src/parser.c -o bazel-out/p.pic.o"
    entries = [
        {"file": file, "arguments": words.split(), "directory": str(project.root)}
        for file in ("src/parser.c", "src/parser.h")
    ]
    files = {
        ".gitignore": "/bazel-*\n/compile_commands.json\n",
        "BUILD": "",
        "compile_commands.json": json.dumps(entries),
    }
    lay_out(project, {**FILES, **files})
    (project.root / "bazel-out").symlink_to(outputs)
    target = {"project": "compile_commands.json", "harness": "fuzz/t.c", "builds": "one"}
    project.configure(targets={"t": target})
    project.seed("Z\x30")


def test_a_base_borrows_the_list_of_commands_only_if_the_change_cannot_alter_it(project, tmp_path):
    outputs = tmp_path / "outputs"
    lay_out_bazel_workspace(project, outputs)
    project.write("src/mark.h", "#define MARK 90\n")

    def on_base(commit):
        result = project("run", "--base", commit, "--runs", 100, "--json", code=None)
        return result.findings[0]["base"]

    base = project.commit()
    mend(project, ("src/parser.c", "'x'", "'y'"))
    project.write("NOTES.md", "")
    assert on_base(base) == "same"
    project.write("flags.bzl", "")
    assert on_base(base) == "unknown"
    (project.root / "src/mark.h").rename(outputs / "k8-fastbuild/bin/mark.h")
    assert on_base(project.commit()) == "unknown"


DRIVER = """#include "parser.h"
int LLVMFuzzerRunDriver(int *, char ***, int (*)(const unsigned char *, size_t));
static int one(const unsigned char *data, size_t size) { return parse(data, size) * 0; }
int main(int argc, char **argv) { return LLVMFuzzerRunDriver(&argc, &argv, one); }
"""


@pytest.mark.parametrize("engine", ["libfuzzer", "afl"])
def test_other_engines_fuzz_a_harness_and_a_main_that_starts_the_engine(project, engine):
    lay_out(project, {**FILES, "CMakeLists.txt": CMAKE, "fuzz/driver.c": DRIVER})
    targets = {
        name: {"project": "CMakeLists.txt", "harness": f"fuzz/{name}.c"} for name in ("t", "driver")
    }
    project.configure(targets=targets)
    for name in targets:
        project.write(f"fuzz/seeds/{name}/near", "Z\x01")
        result = project.run(name, "--engine", engine, "--fail-fast", time=200, code=1)
        assert result.target(name)["engine"] == engine
        assert result.findings[0]["frames"][0]["function"] == "parse"


HOST = """#include <dlfcn.h>
#include <unistd.h>
int limit(void) { return 8; }
int host(const unsigned char *data, unsigned long size) {
    static int (*entry)(const unsigned char *, unsigned long);
    if (!entry && access(PLUGIN, R_OK) == 0)
        entry = dlsym(dlopen(PLUGIN, RTLD_NOW), "entry");
    return entry(data, size);
}
"""
PLUGIN = """#include <vector>
extern "C" int limit(void);
extern "C" int entry(const unsigned char *data, unsigned long size) {
    std::vector<int> table(limit());
    if (size > 5 && !__builtin_memcmp(data, "Zebra", 5))
        return table.data()[data[5] % 9];
    return size > 1 && data[0] == 'x';
}
"""
WITH_PLUGIN = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.10)
project(widget C CXX)
add_library(widget SHARED src/host.c)
add_library(codec MODULE src/codec.cc)
target_link_libraries(codec widget)
target_compile_definitions(widget PRIVATE PLUGIN="${CMAKE_BINARY_DIR}/libcodec.so")
""",
    "meson.build": """project('widget', 'c', 'cpp')
static_library('widget', 'src/host.c',
               c_args: '-DPLUGIN="@0@/libcodec.so"'.format(meson.current_build_dir()))
shared_module('codec', 'src/codec.cc')
""",
}


@pytest.mark.parametrize(
    ("file", "compiler"), [("CMakeLists.txt", "clang-19"), ("meson.build", "gcc")]
)
def test_a_plugin_of_the_build_is_fuzzed_and_covered(project, file, compiler):
    call = harness("host(data, size);", "int host(const unsigned char *, unsigned long);")
    files = {"src/host.c": HOST, "src/codec.cc": PLUGIN, "fuzz/t.c": call, file: WITH_PLUGIN[file]}
    lay_out(project, files)
    project.configure(targets={"t": {"project": file, "harness": "fuzz/t.c", "compiler": compiler}})
    finding = project.run("--fail-fast", time=200, code=1).findings[0]
    assert finding["frames"][0]["file"] == "src/codec.cc"
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert "heap-buffer-overflow" in project.shell(f"{bundle}/reproduce.sh .").stderr
    mend(project, ("src/codec.cc", "% 9", "% 8"))
    project.run("--runs", 3000, time=200)
    assert "src/codec.cc" in project("coverage").out
