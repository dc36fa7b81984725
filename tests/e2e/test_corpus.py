"""The grown corpus, and the policy that `check` enforces."""

import hashlib
import io
import os
import tarfile
import zipfile

import pytest
from conftest import harness

SWITCH = "if (size) switch (data[0]) { case 'a': sink = 1; break; case 'b': sink += 2; break; case 'c': sink ^= 3; }"


def contents(project):
    return sorted(path.read_bytes() for path in project.corpus())


def grow(project, inputs):
    for data in inputs:
        project.write(f".fuzzgate/corpus/t/{hashlib.sha1(data).hexdigest()}", data)


def tar_of(path, entries):
    with tarfile.open(path, "w:gz") as archive:
        for name, data in entries.items():
            info = tarfile.TarInfo(name)
            if data is None:
                info.type, info.linkname = tarfile.SYMTYPE, "/etc/passwd"
            info.size = len(data or b"")
            archive.addfile(info, io.BytesIO(data or b""))


def test_add_takes_files_folders_and_archives(project):
    project.target()
    project.write("one", "1")
    project.write("folder/deep/two", "2")
    with zipfile.ZipFile(project.root / "a.zip", "w") as archive:
        archive.writestr("x/three", "3")
        archive.writestr("again", "1")
    tar_of(
        project.root / "b.tar.gz",
        {"../../escaped": b"4", str(project.root / "absolute"): b"5", "link": None},
    )
    result = project("corpus", "add", "t", "one", "folder", "a.zip", "b.tar.gz", "--json").json
    assert (result["added"], result["duplicates"], result["skipped"]) == (5, 1, 1)
    assert contents(project) == [b"1", b"2", b"3", b"4", b"5"]
    assert not list(project.root.parent.rglob("escaped"))
    assert not (project.root / "absolute").exists()


@pytest.mark.parametrize(
    ("count", "size", "limit"), [(1, 17 << 20, "16 MiB"), (70, 16 << 20, "1 GiB")]
)
def test_an_archive_past_a_limit_adds_nothing(project, count, size, limit):
    project.target()
    with zipfile.ZipFile(
        project.root / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("small", "x")
        for number in range(count):
            archive.writestr(str(number), bytes(size))
    assert limit in project("corpus", "add", "t", "bomb.zip", code=2).err
    assert project.corpus() == []


def test_a_damaged_archive_is_refused(project):
    project.target()
    project.write("bad.zip", "PK\3\4 not really")
    assert "--raw" in project("corpus", "add", "t", "bad.zip", code=2).err
    assert project("corpus", "add", "t", "bad.zip", "--raw", "--json").json["added"] == 1


@pytest.mark.parametrize("name", ["out", "out.zip", "out.tar.gz"])
def test_export_and_add_are_inverses(project, name):
    project.target()
    grow(project, [b"", b"a", b"\0\r\n"])
    project("corpus", "export", "t", "--output", name)
    assert project("corpus", "add", "t", name, "--state", "other", "--json").json["added"] == 3
    assert sorted(path.name for path in (project.root / "other/corpus/t").iterdir()) == [
        path.name for path in project.corpus()
    ]


def test_minimize_keeps_the_smallest_input_for_every_edge(project, compiler):
    project.target(SWITCH, compiler=compiler)
    project("corpus", "minimize")
    grow(project, [first + b"." * n for first in (b"a", b"b", b"c", b"z") for n in range(50)])
    result = project("corpus", "minimize", "--json").target()
    assert (result["files_before"], result["files"]) == (200, 4)
    assert contents(project) == [b"a", b"b", b"c", b"z"]


def test_minimize_of_thousands_of_files(project):
    project.target(SWITCH)
    grow(project, [b"%c%d" % (first, n) for first in b"ab" for n in range(4500)])
    project("corpus", "minimize")
    assert sorted(data[:1] for data in contents(project)) == [b"a", b"b"]


def test_minimize_keeps_and_reports_an_input_that_crashes(project):
    project.target('if (STARTS("crash")) abort(); ' + SWITCH)
    grow(project, [b"a", b"crash", b"bbbbbbbb", b"bbbbbbbbb"])
    assert project("corpus", "minimize", "--json", code=1).finding["class"] == "abort"
    assert contents(project) == [b"a", b"bbbbbbbb", b"crash"]


def test_minimize_removes_nothing_when_the_target_does_not_run(project):
    project.target(SWITCH, "int LLVMFuzzerInitialize(int *c, char ***v) { exit(1); }")
    grow(project, [b"a", b"aa"])
    project("corpus", "minimize", code=3)
    assert contents(project) == [b"a", b"aa"]


def test_prune_drops_what_adds_no_coverage_first(project):
    project.target(SWITCH)
    seed = project.seed("keep me")
    grow(project, [b"a", b"b", b"c"] + [b"a" + b"." * n for n in range(1, 30)])
    for path in [*project.corpus(), seed]:
        if len(path.read_bytes()) in (1, 7, 29):
            os.utime(path, (1e9, 1e9))
    assert "no limits" in project("corpus", "prune").out
    project("corpus", "prune", "--max-count", 10)
    assert len(project.corpus()) == 10
    project("corpus", "prune", "--max-size", 3)
    assert contents(project) == [b"a", b"b", b"c"]
    grow(project, [b"new"])
    assert (
        "removed 3 that may have added coverage"
        in project("corpus", "prune", "--max-age", "30d").out
    )
    assert contents(project) == [b"new"]
    assert seed.read_bytes() == b"keep me"


def test_retention_applies_after_a_run_that_leaves_git_clean(project):
    project.target(SWITCH)
    project.configure(retention={"max_count": 8})
    project.commit()
    project("build")
    grow(project, [b"a" + b"." * n for n in range(30)])
    assert project.run("--runs", 5000, time=60).target()["corpus"] == len(project.corpus()) == 8
    assert project.git("status", "--porcelain") == ""
    assert project("report", "--json").json["dirty"] is False


def test_check_holds_the_project_to_the_policy(project):
    project.target()
    project.seed("x")
    project.commit()
    project("check")
    project.seed("y", "loose")
    project.write("fuzz/forgotten.c", harness())
    project.write("crash-" + "0" * 40, "x")
    project.write(".fuzzgate/corpus/t/abc", "x")
    project.git("add", "-f", "crash-" + "0" * 40, ".fuzzgate/corpus")
    messages = "\n".join(
        problem["message"] for problem in project("check", "--json", code=2).json["problems"]
    )
    for part in (
        "fuzz/seeds/t/loose",
        "the harness fuzz/forgotten.c",
        "crash-000",
        ".fuzzgate/corpus/t/abc",
    ):
        assert part in messages


@pytest.mark.parametrize(
    "command", [["sh", "make.sh", "@@"], "sh make.sh $FUZZGATE_SEEDS", "sh make.sh fuzz/seeds/t"]
)
def test_the_seed_generator_has_to_reproduce_the_seeds(project, command):
    project.target(seed_generator=command)
    project.write("make.sh", 'printf one > "$1/a"')
    project.seed("one", "a")
    project.seed("promoted", "finding-0123456789")
    project.commit()
    project("check")
    project.write("make.sh", 'printf two > "$1/a"; printf three > "$1/b"')
    assert "a differs, b is not committed" in project("check", code=2).out
    assert project.read("fuzz/seeds/t/a") == b"one"
