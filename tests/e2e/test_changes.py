"""`run --base`: what a change selects, what the base had already, and what was reached."""

import pytest
from conftest import BRANCHES
from projects import lay_out, mend, two_harnesses

SECOND = ("src/lib.c", "sink = 2;", "sink = 22;")


def against_base(project, *words, **options):
    return project.run("--base", "HEAD", "--runs", 20000, *words, time=60, **options)


def selected(result):
    return [target["name"] for target in result.json["targets"] if target["verdict"] != "not-run"]


def test_a_changed_function_selects_the_targets_that_can_reach_it(project, compiler):
    two_harnesses(project, compiler=compiler)
    commit = project.commit()
    mend(project, SECOND)
    result = against_base(project)
    assert selected(result) == ["second"]
    assert "no call leads to the changed functions" in result.target("first")["reason"]
    assert result.json["scope"] == {"base": "HEAD", "base_commit": commit, "changed_files": 1}
    assert result.json["coverage"]["changed"] == {
        "covered": 1,
        "total": 1,
        "unreached": [],
        "unmeasured": [],
    }
    assert project.git("status", "--short") == "M src/lib.c"
    assert project.git("worktree", "list").count("\n") == 0


def test_other_changes_select_by_what_is_known_of_them(project):
    two_harnesses(project)
    project.config["targets"]["first"]["paths"] = ["grammar/**/*.y"]
    project.configure(ignore_paths=["docs/", "*.md"])
    names = ("Makefile", "grammar/a/b.y", "docs/page.txt", "sub/NOTES.md", "fuzz/seeds/second/a")
    for name in names:
        project.write(name, "a")
    project.commit()
    both = ["first", "second"]
    cases = [
        (("src/lib.h", "100000", "200000"), both, False),
        (("src/lib.c", "int sink;", "int sink = 1;"), both, False),
        (("src/lib.c", "    sink = 8;\n", ""), ["first"], False),
        (("fuzz/second.c", "return 0;", "return  0;"), ["second"], False),
        (("grammar/a/b.y", "a", "b"), ["first"], False),
        (("fuzz/seeds/second/a", "a", "b"), ["second"], False),
        (("Makefile", "a", "b"), both, True),
        (("fuzzgate.yaml", '"version"', ' "version"'), both, True),
    ]
    for change, expected, everything in cases:
        mend(project, change)
        result = against_base(project)
        assert (selected(result), "all_targets_because" in result.json["scope"]) == (
            expected,
            everything,
        ), change
        project.git("checkout", "-q", ".")
    project.write("docs/page.txt", "b")
    project.write("sub/NOTES.md", "b")
    assert against_base(project).json["verdict"] == "skipped"
    assert "skipped (out-of-scope)" in project("run", "--base", "HEAD").out


def test_a_function_that_is_called_through_a_table_selects_its_target(project):
    two_harnesses(project)
    mend(
        project,
        (
            "fuzz/first.c",
            "int LLVM",
            "int (*table[])(const unsigned char *, size_t) = {first, second};\nint LLVM",
        ),
    )
    mend(project, ("fuzz/first.c", "first(data", "table[size % 2](data"))
    project.commit()
    mend(project, SECOND)
    assert selected(against_base(project)) == ["first", "second"]


def test_a_project_in_a_subfolder_with_sources_above_it(project):
    two_harnesses(project)
    for target in project.config["targets"].values():
        target.update(
            sources=[f"../../{path}" for path in target["sources"]], cflags=["-I../../src"]
        )
    project.configure()
    project.shell("mkdir -p out/of && mv fuzzgate.yaml out/of")
    project.commit()
    mend(project, ("fuzz/second.c", "return 0;", "if (size > 3) __builtin_trap();\n    return 0;"))
    result = against_base(project, "-C", "out/of", code=1)
    assert "second" in selected(result)
    assert result.finding["base"] == "clean"


def test_the_bases_defect_is_known_and_the_changes_is_new(project):
    two_harnesses(project)
    mend(project, ("src/lib.c", "sink = 2;", "abort();"))
    project.commit()
    mend(
        project,
        (
            "src/lib.c",
            "int second(const unsigned char *data, size_t size) {\n",
            "int second(const unsigned char *data, size_t size) {\n    sink = 0;\n",
        ),
    )
    [old] = against_base(project, "--fail-fast").findings
    assert (old["status"], old["base"]) == ("known", "same")
    assert project.read(old["input"]).startswith(b"b")
    mend(
        project,
        (
            "src/lib.c",
            "    sink = 0;\n",
            "    if (size > 2 && data[0] == 'b' && data[1] == 'c')\n        __builtin_trap();\n",
        ),
    )
    result = against_base(project, code=1)
    assert sorted((one["status"], one["base"]) for one in result.findings) == [
        ("known", "same"),
        ("new", "different"),
    ]
    assert result.json["coverage"]["changed"]["unreached"] == []
    assert {one["status"] for one in project.run("--runs", 20000, time=60, code=1).findings} == {
        "new"
    }


def test_a_new_target_runs_everything_and_its_findings_are_new(project):
    two_harnesses(project)
    project.commit()
    project.target("if (size > 3) abort();")
    result = against_base(project, code=1)
    assert selected(result) == ["first", "second", "t"]
    assert result.finding["base"] == "unknown"
    assert "counts as new" in result.target()["notes"][0]


def test_a_missing_base_and_a_shallow_clone_say_what_to_do(project):
    two_harnesses(project)
    assert "git repository" in project("run", "--base", "main", code=2).err
    old = project.commit()
    mend(project, SECOND)
    project.commit()
    assert "git fetch" in project("run", "--base", "origin/absent", code=2).err
    project.git("clone", "-q", "--depth", "1", f"file://{project.root}", "../shallow")
    assert "fetch-depth: 0" in project("run", "-C", "../shallow", "--base", old, code=2).err


def test_unreached_changed_lines_are_named_and_can_have_a_floor(project):
    two_harnesses(project)
    project.configure(min_changed_coverage="60%")
    project.commit()
    mend(project, ("src/lib.c", "sink = 7;", "sink = 77;"))
    mend(project, ("src/lib.c", "sink = 1;", "sink = 11;"))
    result = against_base(project, code=3)
    assert "1 of the 2 changed lines" in result.json["reason"]
    assert "not reached: src/lib.c:5" in project("report").out
    assert "<error" in project("report", "--format", "junit").out
    mend(project, SECOND)
    against_base(project)


@pytest.mark.parametrize(("rounds", "code"), [(20001, 0), (2000000, 1)])
def test_a_change_that_makes_the_seeds_much_slower_fails(project, rounds, code):
    project.target("if (size > 1) for (int i = 0; i < 20000; i++) sink ^= 1;")
    project.configure(max_slowdown=10)
    project.seed("abc")
    project.commit()
    mend(project, ("t.c", "20000", str(rounds)))
    result = project.run("--base", "HEAD", "--runs", 200, time=60, code=code)
    assert [one["kind"] for one in result.findings] == ["slowdown"] * code
    assert (result.target()["slowdown"] > 10) == bool(code)


def test_another_flow_is_skipped_and_never_a_pass(project):
    project.target("abort();")
    project.configure(flow="integrative")
    result = project.run(env={"CURRENT_FLOW": "generative"})
    assert (result.json["verdict"], result.json["check"]) == ("skipped", "integrative:gate:fuzz")
    assert "pass" not in project("report").out.lower()
    project.run("--fail-fast", time=60, env={"CURRENT_FLOW": "integrative"}, code=1)


def test_inputs_that_reach_a_changed_function_get_more_time(project, compiler):
    functions = "".join(
        f"__attribute__((noinline)) void f{i}(size_t size) {{\n    note({i});\n}}\n"
        for i in range(64)
    )
    above = f"static long counts[64], all;\nstatic void note(int i) {{ counts[i]++; }}\n{functions}"
    shared = project.root.parent / "shared"
    shared.mkdir()
    cases = "".join(f"case {i + 64}: f{i}(size); break; " for i in range(64))
    report = 'if (++all == 60000) { FILE *f = fopen(getenv("SHARE"), "a"); fprintf(f, "%ld\\n", counts[20]); fclose(f); }'
    project.target(
        f"if (size > 4) switch (data[2]) {{ {cases}}}\n{report}",
        above,
        compiler=compiler,
        builds="one",
        pass_env=["SHARE"],
        writable=[str(shared)],
    )
    for i in range(64):
        project.seed(b"ab" + bytes([i + 64]) + b"cdefgh", str(i))
    project.commit()
    mend(project, ("t.c", "note(20);", "note(20); sink = 9;"))
    shares = []
    for flags in ([], ["--base", "HEAD"]):
        path = shared / f"share{len(flags)}"
        project.run(
            "--runs",
            70000,
            "--state",
            project.root.parent / f"{path.name}.state",
            *flags,
            time=60,
            env={"SHARE": str(path)},
        )
        shares.append(int(path.read_text().split()[0]))
    assert shares[1] > 2 * shares[0], shares


READS_LAST = "if (size) sink = data[size - BACK];"
LINK = "$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t"


def test_a_script_is_selected_by_what_it_reads(project):
    files = {"sizes.txt": "1\n", "other.def": "#define OTHER 1\n"}
    lay_out(project, files)
    project.target(above='#include "other.def"\nint size =\n#include "sizes.txt"\n;', name="u")
    project.target(f"{BRANCHES} {READS_LAST}")
    project.config["targets"]["t"] = {"build": f"{LINK} -DBACK=$(cat sizes.txt)"}
    project.configure(defaults={"builds": "one"})
    project.commit()
    mend(project, ("other.def", "1", "2"))
    assert selected(against_base(project)) == ["u"]
    mend(project, ("sizes.txt", "1", "0"))
    assert against_base(project, "--fail-fast", code=1).finding["target"] == "t"


@pytest.mark.parametrize("way", ["link", "script", "variable"])
def test_the_base_never_gets_the_headers_of_the_change(project, way):
    project.write("include/sizes.h", "#define BACK 1\n")
    link = project.root.parent / "link"
    link.symlink_to(project.root / "include")
    project.write("build.sh", f"{LINK} -I{project.root}/include\n")
    flags = [f"-I{link}"] if way == "link" else []
    project.target(f"{BRANCHES} {READS_LAST}", "#include <sizes.h>", cflags=flags, builds="one")
    if way == "script":
        project.configure(targets={"t": {"build": "build.sh", "builds": "one"}})
    project.commit()
    mend(project, ("include/sizes.h", "1", "0"))
    env = {"CPATH": str(link)} if way == "variable" else {}
    result = against_base(project, "--fail-fast", env=env, code=1)
    assert result.finding["status"] == "new"
    assert ("include/sizes.h from the working tree" in result.out) == (way == "variable")
