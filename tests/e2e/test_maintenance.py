"""Nothing is removed on a measurement that would not have earned a pass, and what goes can come back."""

import fcntl
import os
import shutil
import time

import pytest
from conftest import Project, wait_for
from test_corpus import contents, grow

LETTERS = b"abcdefghijklmnop"
PARTS = "".join(
    f"__attribute__((noinline)) static void part{n}(void) {{ sink = sink / {n} + 1; }}\n"
    for n in LETTERS
)
INPUTS = sorted(bytes([letter]) + b"." * n for letter in LETTERS for n in range(3))
SMALLEST = [bytes([letter]) for letter in LETTERS]
MISSING = 'access("table", R_OK)'
DAY = 86400


def target(project, set_up="", letters=LETTERS, **keys):
    cases = "".join(f"case {letter}: part{letter}(); break; " for letter in letters)
    project.target(f"{set_up}\nif (size) switch (data[0]) {{ {cases} }}", PARTS, **keys)
    project.write("table", "")
    project.share_answers()


def assert_all_is_kept(project, reason, code=3):
    before = contents(project)
    for words in (["minimize"], ["prune", "--max-count", 2]):
        refusal = project("corpus", *words, "--json", code=code).target()
        assert reason in refusal["reason"]
        assert refusal["fix"]
        assert contents(project) == before


@pytest.mark.parametrize(
    ("set_up", "reason", "code"),
    [
        (f"if ({MISSING}) return 0;", "behave differently", 3),
        (
            f"static int on; if (!on) on = {MISSING} ? 1 : 2; if (on == 1) return 0;",
            "behave differently",
            3,
        ),
        (f"if ({MISSING}) return -1;", "reached instrumented code", 3),
        (f"if ({MISSING}) abort();", "end in a finding", 1),
    ],
    ids=["returns", "remembers", "rejects", "crashes"],
)
def test_a_broken_set_up_is_refused_without_any_record(project, set_up, reason, code):
    target(project, set_up)
    grow(project, INPUTS[:12])
    (project.root / "table").unlink()
    assert_all_is_kept(project, reason, code)


@pytest.mark.parametrize(
    "record",
    [["run", "--runs", 3000, "--jobs", 1], ["corpus", "minimize"]],
    ids=["run", "minimize"],
)
def test_a_set_up_that_loses_a_part_is_held_to_the_record(project, record):
    target(project, f"if (size && data[0] > 'h' && {MISSING}) return 0;")
    grow(project, INPUTS)
    project(*record)
    grow(project, INPUTS)
    (project.root / "table").unlink()
    assert_all_is_kept(project, "has reached")
    before = len(project.corpus())
    project("corpus", "minimize", "--accept-loss")
    assert len(project.corpus()) < before
    project("corpus", "minimize")


def test_healthy_changes_raise_no_alarm(project):
    target(project)
    for letter in LETTERS[4:]:
        project.seed(bytes([letter]), chr(letter))
    project.run("--runs", 3000, time=60)
    project("corpus", "minimize")
    shutil.rmtree(project.root / "fuzz/seeds")
    shutil.rmtree(project.root / ".fuzzgate/corpus/t")
    grow(project, [b"a.", b"b.", b"b.."])
    project("corpus", "minimize")
    grow(project, INPUTS)
    project("corpus", "minimize")
    target(project, letters=LETTERS[:12])
    project("corpus", "minimize")
    assert contents(project)[:-1] == SMALLEST[:12]
    project("corpus", "minimize", "--compiler", "gcc")


def test_a_library_without_coverage_is_refused(project):
    project.write("lib.c", "int parse(int c) { return c == 'a' ? 1 : c == 'b' ? 2 : 0; }")
    assert project.shell("gcc -c lib.c && ar rc liblib.a lib.o").returncode == 0
    project.target(
        "if (size > 1) sink = parse(data[0]);", "int parse(int c);", ldflags=["liblib.a"]
    )
    grow(project, INPUTS)
    assert_all_is_kept(project, "lib")


def test_a_sweep_that_does_not_finish_is_refused(project):
    target(project, "if (size == 3) pause();", timeout="10m")
    grow(project, INPUTS)
    assert "files were run" in project("corpus", "minimize", "--time", 1, code=3).out
    assert contents(project) == INPUTS


def test_a_target_that_does_not_build_is_not_pruned(project):
    target(project, "no C at all")
    grow(project, INPUTS)
    assert_all_is_kept(project, "all files are kept")


@pytest.mark.parametrize("limit", [{"max_count": 2}, {"max_age": "1d"}], ids=["count", "age"])
def test_retention_waits_while_the_set_up_is_broken(project, limit):
    target(project, f"if ({MISSING}) return 0;", retention=limit)
    grow(project, INPUTS)
    for path in project.corpus():
        os.utime(path, (1e9, 1e9))
    (project.root / "table").unlink()
    notes = project.run("--runs", 3000, time=60, code=3).target()["notes"]
    assert any("all files are kept" in note for note in notes)
    assert set(INPUTS) <= set(contents(project))


def test_retention_waits_after_a_pass_that_reached_far_less(project):
    target(project, f"if (size && data[0] > 'b' && {MISSING}) return 0;")
    grow(project, INPUTS)
    project.run("--runs", 3000, time=60)
    project.configure(retention={"max_count": 20})
    (project.root / "table").unlink()
    assert any(
        "has reached" in note for note in project.run("--runs", 3000, time=60).target()["notes"]
    )
    assert set(INPUTS) <= set(contents(project))


def removals(project):
    return sorted(project.root.glob(".fuzzgate/corpus/.removed/t/*"))


def test_all_that_is_removed_can_be_restored(project):
    target(project)
    grow(project, INPUTS)
    for folder in "xy":
        project.write(f".fuzzgate/corpus/t/{folder}/same-name", f"a{folder}")
    assert "corpus restore t" in project("corpus", "minimize").out
    project("corpus", "prune", "--max-count", 3)
    assert len(project.corpus()) == 3
    assert project("corpus", "restore", "--json").target()["restored"] == len(INPUTS) - 1
    assert contents(project) == sorted([*INPUTS, b"ax", b"ay"])
    assert removals(project) == []


def test_removed_files_are_bounded_in_time_and_size(project):
    target(project)

    def removal(days, megabytes):
        name = f"{int(time.time() - days * DAY):012}.000000000-{megabytes << 20}"
        return project.write(f".fuzzgate/corpus/.removed/t/{name}/input", str(days)).parent

    removal(15, 1)
    kept = [removal(13, 1)]
    project.run("--runs", 3000, time=60)
    assert removals(project) == kept
    removal(3, 200)
    kept = [removal(2, 200), removal(1, 900)]
    project("corpus", "prune", "--max-count", 9999)
    assert removals(project) == kept


@pytest.fixture
def machines(tmp_path):
    """Two machines, each of which has pushed half of the inputs."""
    both = [Project(tmp_path / name) for name in "ab"]
    for machine, inputs in zip(both, (INPUTS[::2], INPUTS[1::2]), strict=True):
        target(machine, f"if ({MISSING}) return 0;")
        grow(machine, inputs)
        machine("corpus", "push", "../store")
    return both


def stored(tmp_path):
    reader = Project(tmp_path / "reader")
    shutil.rmtree(reader.root)
    target(reader)
    reader("corpus", "pull", "../store")
    return contents(reader)


def test_a_pruned_store_stays_small_and_can_be_restored(machines, tmp_path):
    one, other = machines
    report = one("corpus", "prune", "--store", "../store", "--json").target()["store"]
    assert (report["packs_before"], report["packs"]) == (2, 1)
    grow(other, [b"news"])
    assert other("corpus", "push", "../store", "--json").json["inputs"] == 1
    assert stored(tmp_path) == sorted([*SMALLEST, b"news"])
    one("corpus", "restore")
    one("corpus", "push", "../store")
    assert stored(tmp_path) == sorted([*INPUTS, b"news"])


def test_a_store_keeps_what_was_not_measured(machines, tmp_path):
    one, _ = machines
    packs = sorted(tmp_path.glob("store/t/*"))
    (one.root / "table").unlink()
    one("corpus", "minimize", "--store", "../store", code=3)
    assert sorted(tmp_path.glob("store/t/*")) == packs
    one.write("table", "")
    unreadable = one.write(f"../store/t/{'0' * 64}.tar.gz", "still being written")
    one("corpus", "minimize", "--store", "../store")
    assert [path.exists() for path in (unreadable, *packs)] == [True, False, False]


def test_others_may_push_and_prune_while_a_store_is_pruned(machines, tmp_path):
    one, other = machines
    with (one.root / ".fuzzgate/corpus-t.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pruning = one.start("corpus", "minimize", "--store", "../store")
        wait_for(lambda: len(one.corpus()) == len(INPUTS))
        other("corpus", "minimize", "--store", "../store")
        grow(other, [b"news"])
        other("corpus", "push", "../store")
    one.finish(pruning, 0, code=0)
    assert stored(tmp_path) == sorted([*SMALLEST, b"news"])
