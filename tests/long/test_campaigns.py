"""Campaigns on one machine."""

import json
import os
import signal
import subprocess

import pytest
from conftest import BRANCHES, FUZZGATE, OVERFLOW, Project, process_words, wait_for

FAULTY = BRANCHES + 'if (STARTS("boom")) fill(size);'
STUBBORN = """int LLVMFuzzerInitialize(int *argc, char ***argv) {
    if (fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        for (int fd = 0; fd < 256; fd++) close(fd);
        sleep(300);
        _exit(0);
    }
    return 0;
}"""


def has_fuzzed(status):
    return status["seconds"]["used"] > 0.4


def test_it_outlives_its_shell_and_edits_and_ends_with_a_receipt(project, campaign):
    project.target()
    project.commit()
    command = f"{FUZZGATE} campaign start --json --time 5 --jobs 1 >started; kill -HUP 0"
    subprocess.run(
        command,
        shell=True,
        cwd=project.root,
        start_new_session=True,
        capture_output=True,
        check=False,
    )
    started = json.loads(project.read("started"))
    project.write("t.c", "no longer C")
    project.write("fuzzgate.yaml", "[")
    assert project("campaign", "status", started["id"], "--json").json["state"] == "running"
    assert os.getsid(started["pid"]) == started["pid"]
    watched = project("campaign", "status", "--watch").out
    assert "finished" in watched
    assert "█" in watched
    receipt = project("campaign", "wait", "--json").json
    assert (receipt["verdict"], receipt["state"], receipt["complete"]) == ("pass", "finished", True)
    assert (receipt["commit"], receipt["dirty"]) == (project.git("rev-parse", "HEAD"), False)
    assert "finished after" in project("campaign", "log", "--follow").out
    assert not project.processes()
    project.target()
    assert project("report", "--json").json["run"] == started["id"]
    assert "finished" in project("campaign", "resume", code=2).err
    assert not list(project.root.glob(".fuzzgate/campaigns/*/tree"))
    second = campaign("--time", "2d", "--jobs", 1)
    listed = project("campaign", "status", "--json").json["campaigns"]
    assert {one["id"]: one["state"] for one in listed} == {
        started["id"]: "finished",
        second.id: "running",
    }


@pytest.mark.parametrize("whole", [False, True])
def test_a_killed_campaign_has_died_and_resumes_with_all_that_it_had(project, campaign, whole):
    project.target(FAULTY, OVERFLOW)
    one = campaign(
        "--time", 8, "--jobs", 1, "--on-finding", 'cat >>told; cp "$FUZZGATE_FINDING_INPUT" copy'
    )
    before = one.until(lambda status: status["findings"] and (project.root / "copy").exists())
    for pid in project.processes() if whole else [one.started["pid"]]:
        subprocess.run(["kill", "-KILL", str(pid)], capture_output=True, check=False)
    wait_for(lambda: not project.processes())
    assert one.status()["state"] == "died"
    assert one.wait(code=1).json["complete"] is False
    project.target()
    assert one("resume", "--json").json["pid"] != one.started["pid"]
    assert "running" in one("resume", code=2).err
    after = one.wait(code=1)
    assert (after.json["state"], after.finding["id"]) == ("finished", before["findings"][0]["id"])
    assert after.json["seconds"]["used"] > 7.7
    assert after.target()["edges"] >= before["targets"][0]["edges"]
    assert json.loads(project.read("told"))["id"] == after.finding["id"]
    assert project.read("copy").startswith(b"boom")
    assert project.read(after.finding["input"]) == b"boom"
    assert project.shell(after.finding["reproduce"]).returncode == 0  # the user has mended it


@pytest.mark.parametrize("killed_first", [False, True])
def test_stop_ends_every_descendant_and_nothing_else(project, campaign, killed_first):
    project.target(BRANCHES, STUBBORN)
    one = campaign("--time", "1h", "--jobs", 1)
    one.until(has_fuzzed)
    with subprocess.Popen(["sleep", "60"]) as bystander:
        if killed_first:
            own = [pid for pid in project.processes() if b"campaign" in process_words(pid)]
            # Their watchdogs would end the descendants before `stop` has to.
            watchdogs = [
                int(child)
                for pid in own
                for child in project.shell(f"pgrep -x fg-watchdog -P {pid}").stdout.split()
            ]
            assert watchdogs
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for pid in (*watchdogs, *own):
                    os.kill(pid, number)
            # As if its id had been used again.
            project.write(f".fuzzgate/campaigns/{one.id}/pid", str(bystander.pid))
            assert project.processes()
        assert one("stop", "--json").json["state"] == "stopped"
        assert not project.processes()
        assert bystander.poll() is None
        bystander.kill()
    assert "was stopped" in one.wait(code=3).json["reason"]


def test_a_gate_runs_beside_it_and_gains_from_its_corpus(project, campaign):
    project.target()
    one = campaign("--time", "1h", "--jobs", 1)
    one.until(has_fuzzed)
    project.target(FAULTY, OVERFLOW)
    result = project.run("--fail-fast", time=40, code=1)
    assert result.target()["replayed"]["count"] > 0
    one("stop")
    one("resume")
    used = one.status()["seconds"]["used"]
    one.until(lambda status: status["seconds"]["used"] > used + 0.9)
    assert [finding["status"] for finding in project.listed()] == ["new"]  # its own code is older


def test_it_ends_early_when_asked_to(project, campaign):
    project.target()
    flat = campaign("--time", "1h", "--until-flat", 1, "--jobs", 1, "--max-count", 2).wait().json
    assert "no new edge" in flat["ended_because"]
    assert 0 < len(project.corpus()) <= 2
    project.target(FAULTY, OVERFLOW)
    assert (
        "first finding"
        in campaign("--time", "1h", "--fail-fast").wait(code=1).json["ended_because"]
    )


def test_a_full_disk_stops_it_cleanly(project, campaign):
    project.target()
    one = campaign("--time", 4, "--min-free", "100000GiB")
    assert "the disk has less than" in one.wait(code=3).json["reason"]
    one("resume", "--min-free", 1)
    assert one.wait().json["state"] == "finished"


def test_a_log_is_capped(project, campaign):
    project.target()
    one = campaign("--time", "1h", "--jobs", 1)
    log = project.root / f".fuzzgate/campaigns/{one.id}/workers/1/log"
    with log.open("a") as file:
        file.write("noise\n" * 400_000)
    wait_for(lambda: log.stat().st_size < 1000)


def test_what_cannot_run_is_refused_or_inconclusive(project, campaign):
    project.target("not C")
    assert "needs an end" in project("campaign", "start", code=2).err
    assert "no target 'u'" in project("campaign", "start", "u", "--time", 9, code=2).err
    assert "no campaign yet" in project("campaign", "stop", code=2).err
    receipt = campaign("--time", "1h").wait(code=3)
    assert (receipt.json["state"], "error" in receipt.target()["reason"]) == ("finished", True)
    project.target(requires="false")
    assert "blocked" in project("campaign", "start", "--time", 9, code=3).out


def test_odd_paths_ignored_programs_and_sources_beside_the_root(tmp_path):
    project = Project(tmp_path.resolve() / "a [b] 100%" / "fuzz")
    project.target(sources=["t.c", "../lib.c"])
    project.write("../lib.c", "int unused;")
    project.write("out/say", "#!/bin/sh\ncat").chmod(0o755)
    project.write(".gitignore", "out\n")
    project.seed("x", "a [seed]")
    project.config["targets"]["say"] = {"command": ["out/say"]}
    project.configure()
    project.commit()
    project("campaign", "start", "--time", 4, "--jobs", 2)
    project.write("out/say", "#!/bin/sh\nkill -SEGV $$")
    project.write("../lib.c", "broken")
    assert project("campaign", "wait", "--json").target()["seeds_replayed"] == 1
