"""A kill or a full disk at any point loses no seed, finding or edge, and the next run works."""

import random
import re
import shutil
import signal

import pytest
from conftest import OVERFLOW, wait_for
from test_corpus import grow

LETTERS = b"abcdefghijkl"
CASES = "".join(f"case {letter}: sink = sink / {letter} + 1; break; " for letter in LETTERS)
BODY = f'if (STARTS("!")) abort();\n if (STARTS("?")) fill(size);\n if (size) switch (data[0]) {{ {CASES} }}'
POINTS = 12
COMMANDS = {
    "run": ["run", "--runs", 1500, "--jobs", 1, "--seed", 1],
    "minimize": ["corpus", "minimize"],
    "prune": ["corpus", "prune", "--max-count", 20],
}


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_fault_at_a_random_point_loses_nothing(project, preload, name, fault):
    state, pristine, cache = (
        project.root / ".fuzzgate",
        project.root / "pristine",
        ["--cache", "cache"],
    )
    project.target(BODY, OVERFLOW)
    seed = project.seed("a seed")
    old = project.probe("!", *cache, code=1).finding
    grow(project, [bytes([letter]) + b"." * n for letter in LETTERS for n in range(5)])
    shutil.copytree(state, pristine)

    def with_fault_at(change):
        shutil.rmtree(state)
        shutil.copytree(pristine, state)
        env = preload("failing_disk", FAULT=fault, FAULT_AT=str(change))
        return project(*COMMANDS[name], *cache, "--json", env=env, code=None)

    changes = int(re.findall(r"failing disk: (\d+) changes", with_fault_at(10**9).err)[-1])
    points = random.Random(f"{name} {fault}").sample(range(1, changes + 1), POINTS)
    hit = 0
    for attempt, point in enumerate(points):
        result = with_fault_at(point)
        assert result.code in (0, 1, 3, 4, -signal.SIGKILL), result.err
        hit += result.code == -signal.SIGKILL or "some refused" in result.err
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
    assert hit >= POINTS // 2  # the number of changes differs a little from run to run


def test_a_crash_that_a_killed_run_had_not_confirmed_is_taken_up(project):
    (project.root / "marks").mkdir()
    project.target(
        'if (STARTS("go")) { if (open("marks/once", O_CREAT | O_EXCL, 0600) < 0 && access("marks/quick", F_OK)) sleep(100); abort(); }',
        writable=["marks"],
        timeout="100s",
    )
    seed = project.seed("go")
    process = project.start("run", "--jobs", 1)
    wait_for(lambda: list(project.root.glob(".fuzzgate/inbox/*/t/*.input")))
    process.kill()
    process.communicate()
    seed.unlink()
    project.write("marks/quick", "")
    assert project.read(project.run("--runs", 3, time=60, code=1).finding["input"]) == b"go"
    assert not list(project.root.glob(".fuzzgate/inbox/*"))
