"""`coverage`, and the baseline that runs are held to."""

import json
import shutil

from projects import lay_out, mend, two_harnesses


def records(lcov, path):
    return lcov.split(f"SF:{path}\n")[1].split("end_of_record")[0].split()


def test_lines_branches_functions_and_the_frontier(project, any_compiler):
    two_harnesses(project, compiler=any_compiler, cflags=["-Isrc", "-O2"])
    project.seed("ax", target="first")
    lcov = records(project("coverage", "first", "--format", "lcov").out, "src/lib.c")
    lines = dict(line[3:].split(",") for line in lcov if line.startswith("DA:"))
    assert [lines[str(n)] for n in (5, 6, 7, 10, 11, 12, 13, 14, 17, 18)] == list("0001110100")
    assert {
        "FN:9,first",
        "FNDA:1,first",
        "FNDA:0,rare",
        "FNDA:0,second",
        "FNF:3",
        "BRF:10",
        "BRH:3",
    } <= set(lcov)
    report = project("coverage", "first", "--json").json
    top = report["frontier"][0]
    assert (top["file"], top["line"], top["function"]) == ("src/lib.c", 12, "first")
    assert top["hidden_lines"] >= 4
    assert "src/lib.c:12 in first" in project("coverage", "first").out
    assert "no seeds and no corpus" in project("coverage", code=3).out


def test_targets_add_up_and_a_crashing_input_counts(project):
    two_harnesses(project)
    mend(project, ("src/lib.c", "sink = 2;", "abort();"))
    project.commit()
    project.seed("ax", target="first")
    project.seed("bx", target="second")
    mend(project, ("src/lib.c", "sink = 8;", "sink = 88;"))
    mend(project, ("src/lib.c", "abort();", "abort( );"))
    project.write("src/new.c", "int unused;\n")
    report = project("coverage", "--base", "HEAD", "--json").json
    assert report["changed"] == {
        "covered": 1,
        "total": 2,
        "unreached": [{"file": "src/lib.c", "line": 6}],
        "unmeasured": ["src/new.c"],
    }
    assert report["functions"] == {"covered": 4, "total": 5}


def test_cxx_functions_have_their_scopes(project, compiler):
    above = "namespace img { struct Row { int read(int n); };\nint Row::read(int n) {\n    switch (n) { case 1: return 5; case 2: return 9; case 3: return 2; case 4: return 4; case 5: return 0; }\n    return 1;\n} }"
    project.target("sink = img::Row().read(size);", above, cxx=True, compiler=compiler)
    project.seed("ab")
    assert "FNDA:1,img::Row::read" in project("coverage", "--format", "lcov").out


def test_a_set_up_that_starts_to_fail_names_the_lost_functions(project):
    two_harnesses(project)
    project.seed("ax", target="first")
    project.run("--runs", 5000, time=60)
    project("coverage", "--save-baseline")
    saved = json.loads(project.read("fuzz/baseline.json"))["targets"]["first"]
    assert saved["seeds"]["src/lib.c:first"] > 3
    project.run("--runs", 5000, time=60)
    mend(
        project,
        (
            "fuzz/first.c",
            "    first(",
            "    if (size < 1000000)\n        return size > 3 ? 0 : -1;\n    first(",
        ),
    )
    target = project.run("--runs", 5000, time=60, code=3).target("first")
    assert "src/lib.c:first" in target["reason"]
    assert target["coverage"]["baseline"]["held_to"] == "corpus"


def test_deleted_code_is_no_loss_and_a_bare_runner_is_held_to_the_seeds(project):
    two_harnesses(project, max_len=8)
    project.seed("ax", target="first")
    lay_out(project, {"long": "a" * 100001})
    project("corpus", "add", "first", "long")
    project.configure(max_coverage_loss="10%")
    project("coverage", "first", "--save-baseline")
    shutil.rmtree(project.root / ".fuzzgate/corpus")
    assert (
        project.run("first", "--runs", 5000, time=60).target("first")["coverage"]["baseline"][
            "held_to"
        ]
        == "seeds"
    )
    assert "src/lib.c:rare" in project.run("first", "--runs", 5000, time=60, code=3).json["reason"]
    mend(project, ("src/lib.c", "    if (size > LONG)\n        rare();\n", ""))
    mend(
        project,
        (
            "src/lib.c",
            "static void rare(void) {\n    sink = 7;\n    sink = 8;\n    sink = 9;\n}\n",
            "",
        ),
    )
    project.run("first", "--runs", 5000, time=60)


def test_a_damaged_baseline_is_refused_and_kept(project):
    project.target()
    for text, message in [
        ('{"version": 1,\n"targets": <<<', "baseline.json:2"),
        ('{"version": 2}', "upgrade"),
        ("[]", "not a baseline"),
    ]:
        project.write("fuzz/baseline.json", text)
        assert message in project("run", code=2).err
        assert message in project("coverage", "--save-baseline", code=2).err
        assert project.read("fuzz/baseline.json").decode() == text
