"""Projects that their own build makes, from `init` to a green `replay`."""

import shutil
import zipfile

import pytest
from conftest import FUZZGATE
from projects import (
    BUILD_SH,
    C_FILES,
    C_FIX,
    CMAKE,
    MAKEFILE,
    MESON,
    against_the_base,
    from_finding_to_green,
    lay_out,
    mend,
)

from bench import sources

PLACE = ("parse", "src/parser.c", 8)


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({}, []),
        ({".clusterfuzzlite/build.sh": BUILD_SH}, []),
        ({"Makefile": MAKEFILE}, ["--compiler", "gcc"]),
        ({"meson.build": MESON}, []),
    ],
    ids=["sources", "script", "make", "meson"],
)
def test_a_c_project(project, files, flags):
    lay_out(project, {**C_FILES, **files})
    project.commit()
    kind = "build" if ".clusterfuzzlite/build.sh" in files else "project" if files else "sources"
    assert project("init", "--json", *flags).json["targets"] == [
        {"name": "parse_fuzzer", "kind": kind}
    ]
    project("check")
    result = from_finding_to_green(project, C_FIX, PLACE, *flags)
    assert result.target("parse_fuzzer")["engine"] == "native"
    changed = {
        line[2:].strip() for line in project.git("status", "--short", "--ignored").splitlines()
    }
    assert changed == {"src/parser.c", "fuzzgate.yaml", "fuzz/seeds/", ".fuzzgate/"}
    if ".clusterfuzzlite/build.sh" in files:
        against_the_base(project, "parse_fuzzer", C_FIX, 8)


def test_the_cmake_package_fuzzes_and_gives_ctest_a_replay(project):
    lay_out(project, {**C_FILES, "CMakeLists.txt": CMAKE})
    project("init")
    ctest = f"cmake -S . -B ../b -Dfuzzgate_DIR={FUZZGATE.parent}/support/cmake >&2 && cmake --build ../b >&2 && ctest --test-dir ../b --output-on-failure"
    assert "Skipped" in project.shell(ctest).stdout
    from_finding_to_green(project, C_FIX, PLACE)
    assert "1/1 Test #1: parse_fuzzer.replay ..............   Passed" in project.shell(ctest).stdout
    mend(project, ("src/parser.c", "% 8", "% 64"))
    failed = project.shell(ctest)
    assert failed.returncode != 0
    assert "AddressSanitizer" in failed.stdout


def test_the_seeds_dictionary_and_options_of_a_script_are_used(project):
    harness = """#include <stdint.h>
#include <stdlib.h>
#include <string.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 20 || !strstr(getenv("ASAN_OPTIONS"), "max_redzone=64")) abort();
    return size && data[0] == 'x' ? -1 : 0;
}
"""
    script = "$CC $CFLAGS $SRC/t.c $LIB_FUZZING_ENGINE -o $OUT/t\ncp $SRC/t.* $SRC/t_seed_corpus.zip $OUT\n"
    options = "\ufeff[libfuzzer]\r\nmax_len = 20\r\n\r\n[asan]\r\nmax_redzone=64\r\n"
    lay_out(
        project,
        {
            "oss/t.c": harness,
            "oss/build.sh": script,
            "oss/t.options": options,
            "oss/t.dict": '"word"\n',
        },
    )
    with zipfile.ZipFile(project.root / "oss/t_seed_corpus.zip", "w") as archive:
        archive.writestr("../../a", "a")
        archive.writestr("b", "bb")
    project.configure(targets={"t": {"build": "oss/build.sh"}})
    target = project.run("--runs", 20000, time=60).target()
    assert (target["seeds"], target["seeds_replayed"]) == (2, 2)
    assert project("build", "--json").target()["cached"]
    project.write("oss/t.dict", "bare\n")
    assert "t.dict:1" in project.run(code=3).target()["reason"]


def test_a_script_builds_in_a_path_with_spaces_and_ignores_stale_objects(project):
    project.root = project.root / "my [widget]"
    lay_out(project, {**C_FILES, "Makefile": MAKEFILE})
    assert project.shell("make src/parser.o").returncode == 0
    project.configure(targets={"parse_fuzzer": {"build": "make", "builds": "one"}})
    assert project.find()["frames"][0]["file"] == "src/parser.c"


def test_a_script_that_fails_or_makes_something_else_says_so(project):
    lay_out(project, {**C_FILES, "build.sh": BUILD_SH})
    project.configure(
        targets={"t": {"build": "build.sh"}, "u": {"build": "echo 'error: no zlib'; false"}}
    )
    result = project.run(code=3)
    assert "parse_fuzzer" in result.target()["fix"]
    assert "no zlib" in result.target("u")["reason"]
    assert "parse_fuzzer of build.sh is in no target" in project("check", code=2).out


def test_a_debian_package_is_built_by_its_own_script_and_cmake(project):
    shutil.copytree(sources.fetch("cjson"), project.root, dirs_exist_ok=True)
    assert project("init", "--json").json["targets"] == [
        {"name": "cjson_read_fuzzer", "kind": "build"}
    ]
    target = project.run("--runs", 50000, time=60).target("cjson_read_fuzzer")
    assert target["engine"] == "native"
    assert target["seeds_replayed"] > 5
    assert target["edges"] > 200
    assert not (project.root / "build").exists()
