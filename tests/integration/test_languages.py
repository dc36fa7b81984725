"""Atheris harnesses, first harnesses in Go and Python, and a repository of all languages."""

import pytest
from projects import (
    C_FILES,
    GO_FILES,
    PYTHON_FILES,
    PYTHON_FIX,
    RUST_FILES,
    against_the_base,
    from_finding_to_green,
    lay_out,
    mend,
)


def test_python_from_init_to_a_green_replay(project):
    lay_out(project, PYTHON_FILES)
    assert project("init", "--json").json["targets"] == [{"name": "loader", "kind": "python"}]
    result = from_finding_to_green(project, PYTHON_FIX, ("load", "widget/__init__.py", 4))
    assert result.finding["summary"] == "IndexError, list index out of range in load"
    assert result.json["evidence"].startswith("method:atheris;")
    assert project.run(time=6).target("loader")["executions"] > 0
    against_the_base(project, "loader", PYTHON_FIX, 4)
    assert not list(project.root.glob("**/__pycache__"))


@pytest.mark.parametrize(
    ("statement", "kind"),
    [("while True: row[0] += 1", "timeout"), ("return load(data)", "RecursionError")],
    ids=["hang", "recursion"],
)
def test_python_faults_have_frames(project, statement, kind):
    lay_out(project, PYTHON_FILES)
    mend(project, ("widget/__init__.py", "return row[data[1] % 64]", statement))
    project.configure(targets={"t": {"python": "fuzz/loader.py", "timeout": "1s"}})
    finding = project.find()
    assert (finding["kind"], finding["frames"][0]["function"]) == (kind, "load")


@pytest.mark.parametrize(
    "change",
    [("import widget", "import absent"), ("with atheris.instrument_imports():", "if True:")],
    ids=["import", "uninstrumented"],
)
def test_a_python_harness_that_tests_nothing_is_no_pass(project, change):
    lay_out(project, PYTHON_FILES)
    mend(project, PYTHON_FIX)
    mend(project, ("fuzz/loader.py", *change))
    project.configure(targets={"t": {"python": "fuzz/loader.py"}})
    assert project.run(time=4, code=3).findings == []


@pytest.mark.parametrize("files", [GO_FILES, PYTHON_FILES], ids=["go", "python"])
def test_a_first_harness_is_written_in_the_projects_language(project, files):
    lay_out(
        project,
        {name: text for name, text in files.items() if "_test" not in name and "fuzz/" not in name},
    )
    if files is GO_FILES:
        project.write("scanner/scan.go", "package scanner\n\nfunc Rows() int { return 8 }\n")
    assert project("init", "--json").json["scaffolded"]
    project("build")
    assert project.run(time=3, code=3).findings == []


def test_init_finds_every_language_in_one_repository(project):
    others = {
        "jvm/pom.xml": "<project/>",
        "jvm/src/test/java/Lexer.java": "class Lexer { public static void fuzzerTestOneInput(byte[] d) {} }",
        "jvm/src/test/kotlin/RowTest.kt": "class RowTest { @FuzzTest fun rows(d: ByteArray) {} }",
        "web/package.json": "{}",
        "web/fuzz/page.ts": "export async function fuzz(data: Buffer) {}",
        "web/dist/page.js": "exports.fuzz = async (data) => {};",
    }
    lay_out(project, {**C_FILES, **RUST_FILES, **GO_FILES, **PYTHON_FILES, **others})
    assert {one["name"]: one["kind"] for one in project("init", "--json").json["targets"]} == {
        "parse_fuzzer": "sources",
        "parse": "cargo",
        "FuzzScan": "go",
        "loader": "python",
        "Lexer": "java",
        "rows": "java",
        "page": "javascript",
    }
    project("check")
