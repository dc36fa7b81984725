"""A kill or a full disk at any point loses no seed, finding or edge, and the next run works."""

import random
import shutil
import signal
import sqlite3

import pytest
from conftest import OVERFLOW, wait_for
from test_corpus import grow

LETTERS = b"abcdefghijkl"
CASES = "".join(f"case {letter}: sink = sink / {letter} + 1; break; " for letter in LETTERS)
BODY = f'if (STARTS("!")) abort();\n if (STARTS("?")) fill(size);\n if (size) switch (data[0]) {{ {CASES} }}'
COMMANDS = {
    "run": (["run", "--runs", 1500, "--jobs", 1], 130),
    "minimize": (["corpus", "minimize"], 60),
    "prune": (["corpus", "prune", "--max-count", 20], 50),
}


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_fault_at_a_random_point_loses_nothing(project, preload, name, fault):
    state, pristine, cache = (
        project.root / ".fuzzgate",
        project.root / "pristine",
        ["--cache", "cache"],
    )
    command, changes = COMMANDS[name]
    project.target(BODY, OVERFLOW)
    seed = project.seed("a seed")
    old = project.probe("!", *cache, code=1).finding
    grow(project, [bytes([letter]) + b"." * n for letter in LETTERS for n in range(5)])
    shutil.copytree(state, pristine)
    chance, hit = random.Random(f"{name} {fault}"), 0
    for attempt in range(34):
        shutil.rmtree(state)
        shutil.copytree(pristine, state)
        result = project(
            *command,
            *cache,
            "--json",
            env=preload("failing_disk", FAULT=fault, FAULT_AT=str(chance.randint(1, changes))),
            code=None,
        )
        assert result.code in (0, 1, 4, -signal.SIGKILL), result.err
        hit += result.code in (4, -signal.SIGKILL)
        wait_for(lambda: not project.processes())
        assert seed.read_bytes() == b"a seed"
        assert set(LETTERS) <= {
            path.read_bytes()[0] for path in project.corpus() if path.stat().st_size
        }
        assert project.read(old["input"]) == b"!"
        told = "memory finding" in result.err
        after = project(
            "run", "--runs", 100, "--jobs", 1, "--seed", attempt, *cache, "--json", code=1
        )
        assert old["id"] in [finding["id"] for finding in after.findings]
        if told and fault == "kill":
            assert "memory" in [finding["class"] for finding in after.findings]
        if told and fault == "full":
            assert "input_base64" in next(f for f in result.findings if f["class"] == "memory")
        with sqlite3.connect(state / "state.db") as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert hit >= (0 if fault == "full" and name != "run" else 15)


def test_a_crash_that_a_killed_run_had_not_confirmed_is_taken_up(project):
    project.target(
        'if (STARTS("go")) { if (open("once", O_CREAT | O_EXCL, 0600) < 0 && access("quick", F_OK)) sleep(8); abort(); }'
    )
    seed = project.seed("go")
    process = project.start("run", "--jobs", 1)
    wait_for(lambda: list(project.root.glob(".fuzzgate/inbox/*/t/*.input")))
    process.kill()
    process.communicate()
    seed.unlink()
    project.write("quick", "")
    assert project.read(project.run("--runs", 3, time=60, code=1).finding["input"]) == b"go"
    assert not list(project.root.glob(".fuzzgate/inbox/*"))


def test_a_newer_schema_is_refused_and_left_alone(project):
    project.target()
    project.listed()
    with sqlite3.connect(project.root / ".fuzzgate/state.db") as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in project("findings", "list", code=2).err
