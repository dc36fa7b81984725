"""The examples, as they are and with faults planted in them."""

import json
import re
import shutil

import pytest
from conftest import ROOT
from projects import FUZZ_CRATE, RUST_FILES, lay_out

START = ["task.create", "task.start"]
REVIEW = [*START, "review.request"]
# What is replaced in the JavaScript, by what; and the shortest trace that shows it.
FAULTS = {
    "status guard": (
        'own(params, "approved")',
        'own(params, "approved", "paused")',
        [*START, "task.pause", "task.close"],
    ),
    "actor guard": (
        "need(LEADS.includes(params.actor), FORBIDDEN);",
        "",
        [*REVIEW, "decide.override"],
    ),
    "argument guard": (
        'need(typeof params.reason === "string" && params.reason, INVALID);',
        "",
        [*REVIEW, "decide.override"],
    ),
    "id guard": (
        "need(task.id, NOT_FOUND);",
        'need(task.id || statuses[0] === "paused", NOT_FOUND);',
        ["task.resume"],
    ),
    "second vote": (
        " && !task.votes.includes(params.actor)",
        "",
        [*REVIEW, "review.vote", "review.vote"],
    ),
    "tie": ("2 * votes.length >", "2 * votes.length >=", [*REVIEW, "review.vote"]),
    "resume forgets": (
        'task.reviewers.length ? "review_requested" : "active"',
        '"active"',
        [*REVIEW, "task.pause", "task.resume"],
    ),
    "votes outlive": (
        '{ status: "active", reviewers: [], votes: [] }',
        '{ status: "active", reviewers: [] }',
        [*REVIEW, "review.vote", "review.reject"],
    ),
    "offer outlives": (
        "reviewers, offer: null }",
        "reviewers }",
        [*START, "handoff.offer", "review.request"],
    ),
    "offer stays": (
        "{ owner: task.offer, offer: null }",
        "{ owner: task.offer }",
        ["task.create", "handoff.offer", "handoff.accept"],
    ),
}


def example(project, name):
    shutil.copytree(ROOT / "examples" / name, project.root, dirs_exist_ok=True)
    project("check")


def last_steps(project, findings):
    return [
        [json.loads(line) for line in project.read(one["input"]).splitlines()] for one in findings
    ]


def test_the_workflow_accepts_every_action_often(project):
    example(project, "review")
    target = project.run("--episodes", 40, "--steps", 40, time=60).target("review")
    assert len(target["stats"]) > 5
    for row in target["stats"]:
        if "held" not in row:
            assert row["accepted"] >= 40, row
        # So short a run is still going through the untried kinds of patches, most of them invalid.
        if "held" not in row and row["name"] != "task.edit":
            assert row["accepted"] >= 0.6 * (row["sent"] + row["misses"]["sent"]), row


def test_the_workflow_raises_no_false_alarm(project):
    example(project, "review")
    result = project.run("--runs", 100_000, time=280)
    assert (result.target("review")["steps"], result.target("review")["crashes"]) == (100_000, 0)
    for row in result.target("review")["stats"]:
        assert "held" in row or row["accepted"] >= 0.6 * row["sent"], row


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_shrinks_to_its_shortest_trace(project, name):
    old, new, shortest = FAULTS[name]
    example(project, "review")
    source = project.read("js/serve.js").decode()
    assert source.count(old) == 1
    project.write("js/serve.js", source.replace(old, new))
    finding = project.run("--episodes", 150, time=120, code=1).finding
    (steps,) = last_steps(project, [finding])
    assert sorted(step["method"] for step in steps) == sorted(shortest)
    assert steps[-1]["method"] == shortest[-1]


def test_the_json_patch_libraries_differ_in_many_ways_and_few_findings(project):
    example(project, "json-patch")
    shutil.copytree(ROOT / ".tools/node_modules", project.root / "node_modules")
    findings = project.run("--runs", 6000, time=280, code=1).findings
    traces = last_steps(project, findings)
    assert 20 <= len(findings) <= 25
    assert {one["status"] for one in findings} == {"new"}
    assert max(map(len, traces)) <= 2
    patches = [steps[-1]["params"].get("patch") for steps in traces]
    operations = [patch[-1] for patch in patches if isinstance(patch, list) and patch]
    paths = [
        one[key]
        for one in operations
        for key in ("path", "from")
        if isinstance(one, dict) and isinstance(one.get(key), str)
    ]
    for awkward in (r"/0\d", r"/\d{10}", r"~([^01]|$)", r"/-$", r"^$", r"/$"):
        assert any(re.search(awkward, path) for path in paths), awkward


def test_the_quantiser_and_the_parser_pass_and_their_oracles_bite(project):
    example(project, "quantiser")
    result = project.run("--runs", 1_500_000, time=120)
    assert re.search(r"; accuracy:0\.83\d*$", result.json["evidence"])
    assert result.target("gguf")["marks"][0]["reached"] > 0
    source = project.read("src/quantise.c").decode()
    for old, new, name in (
        ("{0, 2, 4, 6}", "{0, 2, 6, 4}", "the two paths agree"),
        ("lroundf(", "(long)(", "accuracy"),
    ):
        project.write("src/quantise.c", source.replace(old, new))
        assert f"failed check, {name}:" in project.find("quantise")["summary"]


def test_rust_calls_the_oracles(project, monkeypatch):
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "stable")
    harness = next(name for name, text in RUST_FILES.items() if "fuzz_target!" in text)
    body = """#![no_main]
mod fuzzgate;
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzzgate::count("long", data.len() > 3);
    fuzzgate::metric("first", data.first().map_or(0.0, |&byte| byte.into()));
    if data.len() > 1 << 30 {
        fuzzgate::must_reach!("huge");
    }
    fuzzgate::check_close("no K", 1.0, if data == b"K" { f64::NAN } else { 1.0 }, 1e-5);
});
"""
    lay_out(project, {**RUST_FILES, "fuzz/Cargo.toml": FUZZ_CRATE % "", harness: body})
    shutil.copy(ROOT / "include/fuzzgate.rs", (project.root / harness).parent)
    project.configure(targets={"parse": {"cargo": "fuzz", "metrics": {"first": {"max": 254}}}})
    result = project.run("--runs", 50_000, time=60, code=1)
    found = sorted(result.findings, key=lambda one: one["summary"])
    assert [(one["class"], one["frames"][0]["line"]) for one in found] == [
        ("check", 5),
        ("check", 9),
    ]
    assert result.target("parse")["marks"] == [{"name": "huge", "reached": 0}]
    assert result.target("parse")["stats"][0]["accepted"] > 0
    project("findings", "bundle", found[0]["id"], "--output", "bundle")
    assert project.shell("bundle/reproduce.sh").returncode == 1
