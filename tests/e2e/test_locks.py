"""A command that is suspended with a lock stops no other for long, and none goes on without it."""

import contextlib
import os
import signal
import subprocess

import pytest
from conftest import wait_for

# Far below the minute that a wait for a running holder may take, and below the box.
PATIENCE_SECONDS = 40


@contextlib.contextmanager
def held(project, name, stopped=True):
    path = project.write(f".fuzzgate/{name}", "")
    command = ["flock", "--no-fork", path, "sh", "-c", "echo; exec sleep 300"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            if stopped:
                holder.send_signal(signal.SIGSTOP)
                os.waitpid(holder.pid, os.WUNTRACED)
            yield holder.pid
        finally:
            holder.kill()


@pytest.fixture
def faulty(project):
    """Has a command for its target, which needs no build, and a seed that crashes it."""
    project.configure(targets={"t": {"command": "grep -q bad && kill -SEGV $$; true"}})
    project.seed("bad")
    project.seed("good", name="other")
    return project


def ended(project, *words, code):
    process = project.start(*words, "--json")
    wait_for(lambda: process.poll() is not None, seconds=PATIENCE_SECONDS)
    return project.finish(process, 0, code)


@pytest.mark.parametrize("name", ["inbox.lock", "state.db.lock"])
def test_a_run_does_not_start_without_its_lock(faulty, name):
    if name == "state.db.lock":
        faulty.write(".fuzzgate/state.db", "")
    with held(faulty, name) as pid:
        result = ended(faulty, "run", "--time", 300, code=4)
    assert name in result.err
    assert f"process {pid} is suspended" in result.err
    assert not list(faulty.root.glob(".fuzzgate/runs/*/receipt.json"))


def test_the_wait_for_a_holder_that_runs_ends_with_the_box(faulty):
    with held(faulty, "inbox.lock", stopped=False):
        assert "another command holds" in ended(faulty, "run", "--time", 0.5, code=4).err


def test_a_finding_that_cannot_be_stored_is_reported_and_kept(faulty):
    with held(faulty, "findings.lock"):
        result = ended(faulty, "run", "--time", 300, "--jobs", 1, code=4)
        assert "findings.lock" in result.err
        assert result.json["verdict"] == "fail"
        assert result.findings[0]["input_base64"]
        assert not list(faulty.root.glob(".fuzzgate/findings/*/*"))
    (faulty.root / "fuzz/seeds/t/seed").unlink()
    later = faulty.run("--runs", 20, time=60, code=1)
    assert later.finding["id"] == result.findings[0]["id"]


def test_no_decision_is_written_without_the_lock(faulty):
    finding = faulty("replay", "--json", code=1).finding["id"]
    with held(faulty, "decisions.lock"):
        result = ended(faulty, "findings", "accept", finding, "--reason", "later", code=4)
    assert "decisions.lock" in result.err
    assert not (faulty.root / "fuzz/known.yaml").exists()


def test_a_corpus_that_is_held_is_left_whole(project):
    project.configure(targets={"t": {"command": ["cat"]}}, retention={"max_count": 1})
    inherited = {project.write(f".fuzzgate/corpus/t/{name * 40}", name) for name in "abc"}
    with held(project, "corpus-t.lock"):
        ended(project, "run", "--runs", 30, "--time", 300, "--jobs", 1, code=0)
    assert inherited <= set(project.corpus())
