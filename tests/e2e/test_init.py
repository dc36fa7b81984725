"""`init`, and the kinds of target in the catalogue. No toolchain but C's is needed here."""

import pytest
from projects import C_FILES, GO_FILES, HARNESS_C, PYTHON_FILES, lay_out


def test_init_finds_every_harness_and_check_agrees(project):
    extras = {
        "src/main.c": "int main(void) { return 0; }\n",
        "tests/unit.c": "#error not the library\n",
        "api_test/unit.c": "#error not the library\n",
        "other/parse_fuzzer.c": HARNESS_C,
    }
    lay_out(
        project,
        {
            **C_FILES,
            **GO_FILES,
            **PYTHON_FILES,
            **extras,
            "odd: [name]/fuzz it.py": PYTHON_FILES["fuzz/loader.py"],
        },
    )
    assert "FuzzScan: {go: ./scanner}" in project("init", "--dry-run").out
    assert not (project.root / "fuzzgate.yaml").exists()
    project("init")
    kinds = {target["name"]: target["kind"] for target in project("list", "--json").json["targets"]}
    assert kinds == {
        "FuzzScan": "go",
        "loader": "python",
        "fuzz_it": "python",
        "parse_fuzzer": "sources",
        "parse_fuzzer-2": "sources",
    }
    assert project("list", "--kind", "go").out.split() == ["FuzzScan", "go", "required"]
    project("check")
    project("build", "parse_fuzzer")
    more = "package scanner\nfunc FuzzMore(\n\tf *testing.F,\n) {}\n"
    project.write("scanner/more_test.go", more + "/*\nfunc FuzzGone(f *testing.F) {}\n*/\n")
    project.write("fuzz/second.py", PYTHON_FILES["fuzz/loader.py"])
    out = project("check", code=2).out
    assert "FuzzMore in scanner/more_test.go is in no target" in out
    assert "FuzzGone" not in out
    assert "add `second: {python: fuzz/second.py}`" in out


def test_init_never_overwrites(project):
    project.write("fuzzgate.yaml", "not: [even yaml")
    assert "left as it is" in project("init", code=2).err
    assert project.read("fuzzgate.yaml") == b"not: [even yaml"


def test_a_first_harness_is_no_pass_until_it_calls_the_code(project):
    lay_out(
        project, {"src/parser.c": C_FILES["src/parser.c"], "src/parser.h": "#include <stddef.h>\n"}
    )
    out = project("init").out
    assert "no public function takes bytes" in out
    assert "fuzz/first.c" in out
    project.write("src/parser.h", C_FILES["src/parser.h"])
    result = project.run("--runs", 2000, time=60, code=3)
    assert "only the harness, and nothing in src/parser.c" in result.target("first")["reason"]
    project.write("fuzz/first.c", HARNESS_C)
    assert project.find()["frames"][0]["function"] == "parse"


def test_keys_that_do_not_go_together(project):
    project.configure(targets={"t": {"sources": ["t.c"], "go": "."}})
    assert "both `sources` and `go`" in project("list", code=2).err


@pytest.mark.parametrize("key", ["cargo", "go", "python", "build", "binary", "command"])
def test_a_missing_place_is_inconclusive(project, key):
    project.configure(targets={"t": {key: ["./absent.sh"] if key == "command" else "absent.sh"}})
    assert "absent.sh" in project.run(code=3).target()["reason"]


def test_a_missing_header_is_explained(project, compiler):
    project.target(above='#include "generated.h"', compiler=compiler)
    result = project.run(code=3)
    assert "a `build` target" in result.target()["fix"]
    assert "fuzzing for" not in result.err
