"""Go's fuzz tests and Atheris harnesses."""

import pytest
from projects import (
    GO_FILES,
    GO_FIX,
    PYTHON_FILES,
    PYTHON_FIX,
    against_the_base,
    from_finding_to_green,
    lay_out,
    mend,
)


def test_go_from_init_to_a_green_replay(project):
    lay_out(project, GO_FILES)
    project.commit()
    assert project("init", "--json").json["targets"] == [{"name": "FuzzScan", "kind": "go"}]
    result = from_finding_to_green(project, GO_FIX, ("scanner.Scan", "scanner/scan.go", 6))
    assert result.json["evidence"].startswith("method:go;")
    seed = f"scanner/testdata/fuzz/FuzzScan/finding-{result.finding['id']}"
    assert project.read(seed).startswith(b'go test fuzz v1\n[]byte("F')
    untracked = project.git("ls-files", "--others", "--exclude-standard").split()
    assert untracked == ["fuzzgate.yaml", seed]
    assert project.run(time=3).target("FuzzScan")["executions"] > 1000
    against_the_base(project, "FuzzScan", GO_FIX, 6)
    mend(project, ("scanner/scan.go", "%8", "%64"))
    assert "index out of range" in project.shell("go test ./...").stdout


def go_test(project, body, before="", **keys):
    test = f'package w\nimport "testing"\nfunc FuzzT(f *testing.F) {{\n{before}\nf.Fuzz(func(t *testing.T, n int, text string) {{\n{body}\n}})\n}}\n'
    lay_out(project, {"go.mod": GO_FILES["go.mod"], "w_test.go": test})
    project.configure(targets={"FuzzT": {"go": ".", **keys}})


def test_a_go_input_is_minimised_argument_by_argument(project):
    go_test(project, "for _, c := range text { if c == 'é' && n == 7 { t.Fatalf(\"got %q\", c) } }")
    text = 'go test fuzz v1\nint(7)\nstring("padding\\n\\x00 \\u00e9 and \\"more\\"")\n'
    finding = project.probe(text, target="FuzzT", code=1).finding
    assert (finding["class"], finding["frames"][0]["line"]) == ("check", 6)
    project("findings", "minimize", finding["id"], "--time", 30)
    assert project.read(finding["input"]) == b'go test fuzz v1\nint(7)\nstring("\\xc3\\xa9")\n'
    assert project.probe("raw bytes", target="FuzzT", code=3).json["result"] == "did-not-run"


def test_a_go_hang_is_found_before_gos_own_ten_seconds(project):
    go_test(project, "for len(text) > 3 { n++ }", timeout="1s")
    finding = project.run(time=8, code=1).finding
    assert (finding["class"], finding["frames"][0]["file"]) == ("hang", "w_test.go")


def test_a_failing_seed_of_f_add_is_a_finding(project):
    go_test(project, 'if n == 991199 { panic("seed") }', 'f.Add(991199, "")')
    finding = project("replay", "--json", code=1).finding
    assert "has no input to promote" in project("findings", "promote", finding["id"], code=2).err


def test_go_without_seeds_or_fuzzing_is_no_pass(project):
    go_test(project, "")
    assert "no seeds" in project("replay", "--json", code=3).target("FuzzT")["reason"]
    go_test(project, "", "f.Skip()")
    assert "before it fuzzed" in project.run(time=5, code=3).target("FuzzT")["reason"]


def test_python_from_init_to_a_green_replay(project):
    lay_out(project, PYTHON_FILES)
    assert project("init", "--json").json["targets"] == [{"name": "loader", "kind": "python"}]
    result = from_finding_to_green(project, PYTHON_FIX, ("load", "widget/__init__.py", 4))
    assert result.finding["summary"] == "IndexError, list index out of range in load"
    assert result.json["evidence"].startswith("method:atheris;")
    assert project.run(time=4).target("loader")["executions"] > 1000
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
    assert project("init", "--json").json["scaffolded"]
    project("build")
    assert project.run(time=3, code=3).findings == []
