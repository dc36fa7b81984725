"""What earlier releases stored still opens, whole.

Each folder of tests/stored is a project as the release with that format left it, with the
database as SQL text. They never change: a new format adds a folder.
"""

import contextlib
import json
import shutil
import sqlite3

import contracts
import pytest
from conftest import FUZZGATE, ROOT
from projects import mend

ACCEPTED, PROMOTED = "8d3b758d66", "41c1bf1972"


def restore(project, name):
    shutil.copytree(ROOT / "tests/stored" / name, project.root, dirs_exist_ok=True)
    state = (project.root / "state").rename(project.root / ".fuzzgate")
    with contextlib.closing(sqlite3.connect(state / "state.db")) as database:
        database.executescript((state / "state.sql").read_text())
    return state


@pytest.mark.parametrize("name", ["state-1", "state-2"])
def test_a_stored_project_opens(project, name):
    state = restore(project, name)
    corpus = project.corpus()
    assert {one["id"]: one["status"] for one in project.listed()} == {
        ACCEPTED: "known",
        PROMOTED: "new",
    }
    assert "__builtin_trap();" in project("findings", "show", PROMOTED).out
    assert project("list", "--tag", "old", "--json").target()["title"] == "a stored target"
    for path in state.glob("runs/*/receipt.json"):
        receipt = json.loads(path.read_text())
        assert contracts.misfits(FUZZGATE, "receipt", receipt) == []
        assert project("report", receipt["run"], "--json").json == receipt
        for kind in ("text", "markdown", "html", "sarif", "junit"):
            assert PROMOTED in project("report", receipt["run"], "--format", kind).out
    result = project.run("--runs", 100, time=60, code=1)
    assert {one["id"]: one["status"] for one in result.findings} == {
        ACCEPTED: "known",
        PROMOTED: "new",
    }
    assert set(corpus) <= set(project.corpus())
    assert result.json["warnings"] == []
    assert not (state / "state.db.damaged").exists()


def test_a_stored_campaign_opens(project):
    [folder] = (restore(project, "state-2") / "campaigns").iterdir()
    status = project("campaign", "status", folder.name, "--json").json
    assert (status["state"], len(status["findings"])) == ("finished", 2)
    assert PROMOTED in project("campaign", "log").out


def test_ids_of_signature_version_1_keep_their_meaning(project):
    accepted, other = "521f6c1604", "c11c8f98aa"  # two callers of one faulty function
    restore(project, "signature-1")
    assert {one["id"]: one["status"] for one in project.listed()} == {
        accepted: "known",
        other: "new",
    }
    first_seen = project("findings", "show", accepted, "--json").json["first_seen"]
    finding = project.run("--runs", 100, time=60, code=1).finding
    assert (finding["signature_version"], sorted(finding["former_ids"])) == (2, [accepted, other])
    assert project.read(finding["input"]) == b"b"
    assert [(one["id"], one["first_seen"]) for one in project.listed()] == [
        (finding["id"], first_seen)
    ]
    for former in (accepted, other[:5]):
        assert project("findings", "show", former, "--json").json["id"] == finding["id"]
    mend(project, ("t.c", "value(data);", "sink = 2;"))
    result = project.run("--runs", 3000, "--state", "fresh", time=60)
    assert (result.finding["status"], result.json["warnings"]) == ("known", [])
    project("findings", "accept", accepted, "--state", "fresh", "--reason", "still")
    assert accepted.encode() not in project.read("fuzz/known.yaml")
    assert project.run("--runs", 3000, "--state", "third", time=60).finding["reason"] == "still"
