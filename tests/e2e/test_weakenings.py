"""A change that weakens the gate says so. tests/unit/test_strictness.c has the rules."""

import json
from xml.etree import ElementTree

import pytest

HEADING = "This change weakens the fuzzing gate"
RUN = ["run", "--base", "HEAD", "--runs", 100, "--time", 60, "--jobs", 1, "--seed", 1]


@pytest.fixture
def based(project):
    """Has a command for its target, which needs no build."""
    project.write("leaks.txt", "# none yet\n")
    target = {"command": ["cat"], "seeds": ["samples/*.bin"], "suppressions": {"leak": "leaks.txt"}}
    project.configure(targets={"t": target})
    for name in ("one", "finding-0123456789ab"):
        project.seed(name, name=name)
    project.write("samples/two.bin", "two")
    project.write("samples/four.bin", "four")
    project.write("shared/three", "three")
    (project.root / "fuzz/seeds/t/shared").symlink_to("../../../shared")
    project.commit()
    return project


def weakenings(project, **options):
    receipt = project(*RUN, "--json", **options).json
    assert receipt["warnings"] == receipt.get("weakenings", [])
    return receipt["warnings"]


def test_harmless_changes_give_no_warning(based):
    assert weakenings(based) == []
    based.write("leaks.txt", "# still none\n")
    based.seed("new", name="new")
    based.git("mv", "fuzz/seeds/t", "fuzz/seeds/renamed")
    (based.root / "samples/two.bin").rename(based.root / "samples/moved.bin")
    based.configure(time="10m", targets={"renamed": based.config["targets"]["t"]})
    assert weakenings(based) == []


def test_a_moved_harness_is_no_weakening(project):
    project.target(name="old")
    project.seed("xy!", target="old")
    project.commit()
    project.git("mv", "old.c", "new.c")
    project.git("mv", "fuzz/seeds/old", "fuzz/seeds/new")
    project.configure(targets={"new": {"sources": ["new.c"]}})
    assert weakenings(project) == []


def test_the_files_of_the_base_are_compared(based):
    based.write("leaks.txt", "leak:parse\n")
    based.write("fuzz/known.yaml", "findings: [{id: 0123456789ab, reason: later, target: other}]\n")
    based.seed("harmless", name="finding-0123456789ab")
    (based.root / "shared/three").rename(based.root / "three")
    (based.root / "samples/two.bin").rename(based.root / "samples/two.txt")
    assert based(*RUN, "--json").json["weakenings"] == [
        "the change adds the suppression leak:parse (target t)",
        "the change removes or rewrites the promoted finding fuzz/seeds/t/finding-0123456789ab (target t)",
        "the change removes or rewrites the seeds samples/two.bin, shared/three (target t)",
        "the change adds 0123456789ab to fuzz/known.yaml as accepted: later",
    ]


def test_a_project_below_the_top_of_its_repository_is_compared(project):
    project.write("sub/fuzzgate.yaml", "targets: {t: {command: [cat], seeds: [../inputs]}}")
    project.write("inputs/a", "a")
    project.write("inputs/b", "b")
    project.commit()
    (project.root / "inputs/b").unlink()
    [said] = project(*RUN, "-C", "sub", "--json").json["weakenings"]
    assert "inputs/b" in said


def test_a_change_cannot_skip_its_own_gate(based):
    elsewhere = {"env": {"CURRENT_FLOW": "review"}}
    based.configure(flow="nightly")
    receipt = based(*RUN, "--json", **elsewhere).json
    assert receipt["verdict"] == "pass"
    assert "sets `flow` to nightly" in receipt["weakenings"][0]
    based.commit()
    based.configure(flaky="warn")
    skipped = based(*RUN, **elsewhere).out
    assert skipped.startswith(HEADING)
    assert "skipped (out-of-scope)" in skipped


def test_every_report_opens_with_the_weakenings(based):
    based.configure(ignore_paths=["<b>"])
    [said] = weakenings(based)
    assert said == "the change adds <b> to `ignore_paths`"

    def report(name):
        return based("report", "--format", name).out

    assert report("text").startswith(f"{HEADING}:\n  - {said}\n")
    for name, verdict in [("markdown", "**Why:**"), ("html", "<h1>")]:
        text = report(name)
        assert text.index(HEADING) < text.index("the change adds") < text.index(verdict)
        assert text.count("the change adds") == 1
        assert "adds <b>" not in text
    case = ElementTree.fromstring(report("junit")).find("testsuite/testcase")
    assert (case.get("name"), case.find("skipped").get("message")) == (HEADING, said)
    [invocation] = json.loads(report("sarif"))["runs"][0]["invocations"]
    assert invocation["toolExecutionNotifications"][0] == {
        "level": "warning",
        "message": {"text": said},
    }
