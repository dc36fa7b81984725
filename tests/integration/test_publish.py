"""`publish`, against a server on loopback and never the live service."""

import json
import time

import pytest
from conftest import harness
from forge import TOKEN, Forge
from projects import assert_inert, hostile_run

HEAD = "a" * 40
LEDGER = (
    "Hello\r\n<!-- gates:start -->\r\n| Gate | Status | Evidence |\r\n|---|---|---|\r\n| fuzzy | pass | theirs |\r\n"
    "| fuzz | fail | old |\r\n| tests | pass | 412 ✓ |\r\n<!-- gates:end -->\r\n\r\n<!-- hoplog:start -->\r\n### Hops\r\n- tests: ran\r\n"
    "<!-- hoplog:end -->\r\n<!-- decision:start -->\r\n**State:** old\r\n**Why:** old\r\n**Next:** old\r\nOwner: us\r\n<!-- decision:end -->\r\nBye"
)


@pytest.fixture
def forge():
    forge = Forge()
    yield forge
    forge.server.shutdown()
    assert forge.flaws == []


@pytest.fixture
def publish(project, forge):
    event = project.root.parent / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": HEAD}}}))
    variables = {
        "GITHUB_TOKEN": TOKEN,
        "GITHUB_API_URL": forge.url + "/",
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_SHA": "b" * 40,
    }
    variables |= {"GITHUB_EVENT_PATH": str(event), "GITHUB_STEP_SUMMARY": ""}

    def call(*words, code=0, **more):
        result = project("publish", "github", *words, env=variables | more, code=code)
        assert TOKEN not in result.out + result.err
        return result

    return call


def run(project, body="if (size > 3) abort();", code=1):
    project.target(body)
    return project.run("--runs", 2000, time=60, code=code).json


def test_one_check_and_one_comment_are_updated_in_place(project, forge, publish):
    forge.comments = [{"id": i + 1, "body": "> <!-- gates:start -->"} for i in range(230)]
    forge.comments.append({"id": 231, "body": LEDGER})
    first = run(project)
    publish()
    [check] = forge.checks
    assert (check["name"], check["head_sha"], check["conclusion"]) == ("gate:fuzz", HEAD, "failure")
    assert [(one["path"], one["annotation_level"]) for one in check["annotations"]] == [
        ("t.c", "failure")
    ]
    written = forge.writes()
    assert publish("--json").json["published"] == {"check": "unchanged", "comment": "unchanged"}
    assert forge.writes() == written
    second = run(project, "if (size > 3) sink = 1;", code=0)
    publish()
    assert (len(forge.checks), check["conclusion"], len(forge.comments)) == (1, "success", 231)
    hops = "".join(
        f"- fuzz: {r['verdict']}: {r['reason']}; next: {r['next']} (run {r['run']})\r\n"
        for r in (first, second)
    )
    expected = LEDGER.replace("fail | old", f"pass | {second['evidence']}").replace(
        "ran\r\n", f"ran\r\n{hops}"
    )
    for label, key in (("State", "verdict"), ("Why", "reason"), ("Next", "next")):
        expected = expected.replace(f"{label}:** old", f"{label}:** {second[key]}")
    assert forge.comments[-1]["body"] == expected


def test_many_annotations_go_in_batches_and_are_not_doubled_by_a_failure(project, forge, publish):
    project.target()
    project.commit()
    lines = "\n".join(f"if (size == {100000 + i})\n    sink = {i};" for i in range(120))
    project.target(f"if (size > 3) sink = -1;\n{lines}")
    project.run("--base", "HEAD", "--runs", 2000, time=60)
    forge.mishaps = [
        ("POST", 502, {}, True),
        ("PATCH", 0, {}, True),
        ("GET", 503, {}, False),
        ("POST", 500, {}, True),
    ]
    publish()
    [check] = forge.checks
    assert (
        len({one["start_line"] for one in check["annotations"]}) == len(check["annotations"]) == 120
    )
    assert (len(forge.comments), forge.mishaps) == (1, [])


def test_rate_limits_are_obeyed_and_retries_end(project, forge, publish):
    run(project)
    reset = int(time.time()) + 3
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset}
    forge.mishaps = [("GET", 403, spent, False), ("POST", 429, {"Retry-After": 1}, False)]
    publish()
    assert time.time() >= reset
    assert len(forge.checks) == 1
    forge.mishaps = [("GET", 429, {}, False)]
    assert "wait of 1m" in publish("--time", 5, code=4).err
    forge.mishaps = [("GET", 500, {}, False)] * 50
    assert "500" in publish(code=4).err
    assert len(forge.mishaps) == 46
    forge.mishaps = [("GET", 401, {}, False)]
    assert "token is valid" in publish(code=4).err


def test_a_token_goes_to_no_other_host(project, forge, publish):
    run(project)
    other = Forge()
    forge.mishaps = [("GET", 301, {"Location": f"{other.url}/repos/o/r"}, False)]
    publish(code=4)
    other.server.shutdown()
    assert other.requests == []
    assert (
        "not https" in publish("--api-url", "http://forge.example.invalid", "--dry-run", code=2).err
    )


def test_a_personal_token_gets_a_status_and_inconclusive_is_never_green(project, forge, publish):
    run(project, "", code=3)
    publish()
    assert forge.checks[0]["conclusion"] == "failure"
    forge.checks, forge.refused = [], "check-runs"
    for _ in range(2):
        publish()
    assert [(one["context"], one["state"]) for one in forge.statuses] == [("gate:fuzz", "error")]


def test_hostile_text_stays_inert_also_with_a_read_only_token(project, forge, publish):
    hostile_run(project)
    publish()
    body = forge.comments[0]["body"]
    assert body.count("<!--") == 6
    assert_inert(forge.checks[0]["output"]["summary"] + body)
    forge.checks, forge.comments, forge.refused = [], [], "."
    assert "403" in publish(code=4).err
    summary = project.root.parent / "summary.md"
    summary.write_text("Earlier\n")
    for _ in range(2):
        out = publish(GITHUB_STEP_SUMMARY=str(summary)).out
    [command] = [line for line in out.splitlines() if "::" in line]
    assert command.startswith("::error file=t.c,line=")
    assert "##[" not in out
    assert summary.read_text().startswith("Earlier\n")
    assert summary.read_text().count("## Fuzzing: fail") == 1


def test_dry_run_and_redact(project, forge, publish):
    run(project)
    out = publish("--dry-run", GITHUB_TOKEN="").out
    assert f"POST {forge.url}/repos/o/r/check-runs" in out
    assert "LLVMFuzzerTestOneInput" in out
    assert forge.requests == []
    assert "GITHUB_TOKEN is not set" in publish(code=2, GITHUB_TOKEN="", GH_TOKEN="").err
    publish("--redact")
    assert not any(
        part in json.dumps([forge.checks, forge.comments])
        for part in ("LLVMFuzzer", "base64", "t.c")
    )


def test_a_full_ledger_drops_our_oldest_hops_and_nothing_else(project, forge, publish):
    run(project)
    hops = "".join(f"- fuzz: pass: é (run {i:05})\r\n" for i in range(2240))
    forge.comments = [{"id": 1, "body": LEDGER.replace("- tests", hops + "- tests")}]
    publish()
    body = forge.comments[0]["body"]
    assert ("run 00000" in body, "run 02239" in body, "- tests: ran" in body) == (False, True, True)
    forge.comments = [{"id": 1, "body": LEDGER + "é" * 32560}]
    assert "over the limit" in publish(code=4).err


def test_gitlab_gets_the_same_ledger_as_a_note(project, forge):
    hostile_run(project)
    env = {
        "GITLAB_TOKEN": TOKEN,
        "CI_API_V4_URL": forge.url,
        "CI_PROJECT_ID": "group/name",
        "CI_MERGE_REQUEST_IID": "3",
    }
    forge.comments = [{"id": 1, "body": LEDGER}]
    for _ in range(2):
        project("publish", "gitlab", env=env)
    assert forge.writes() == [("PUT", "/projects/group%2Fname/merge_requests/3/notes/1")]
    assert "| fuzz | fail | method:native" in forge.comments[0]["body"]
    assert_inert(forge.comments[0]["body"])
    assert (
        "CI_JOB_TOKEN cannot"
        in project("publish", "gitlab", env=env | {"GITLAB_TOKEN": ""}, code=2).err
    )


def amend_receipt(project, **fields):
    path = (
        project.root / ".fuzzgate/runs" / project("report", "--json").json["run"] / "receipt.json"
    )
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize("on_main", ["grows", "shrinks", "moves"])
def test_annotations_have_the_lines_of_the_head(project, forge, publish, on_main):
    notes = "".join(f"/* note {i} */\n" for i in range(40))
    project.write("t.c", notes + harness("sink = 1;"))
    project.configure(targets={"t": {"sources": ["t.c"]}})
    root = project.commit()
    project.write("t.c", notes + harness("sink = 1;\nif (size > 3) abort();"))
    line = project.read("t.c").splitlines().index(b"if (size > 3) abort();") + 1
    head = project.commit()
    project.git("checkout", "-q", root)
    above = notes[len("/* note 0 */\n") * 3 :] if on_main == "shrinks" else f"\n\n{notes}\n"
    project.write("t.c", above + harness("sink = 1;"))
    if on_main == "moves":
        project.git("mv", "t.c", "moved.c")
        project.configure(targets={"t": {"sources": ["moved.c"]}})
    project.commit()
    project.git("merge", "-q", "--no-edit", head)
    finding = project.run("--runs", 2000, time=60, code=1).finding
    assert line not in [frame.get("line") for frame in finding["frames"]]
    publish("--sha", head)
    [note] = forge.checks[0]["annotations"]
    assert (note["path"], note["start_line"], note["end_line"]) == ("t.c", line, line)


def test_each_job_of_a_matrix_has_its_check_and_row_and_none_hides_a_failure(
    project, forge, publish
):
    run(project)
    publish("--name", "gcc | 12")
    run(project, "if (size > 3) sink = 1;", code=0)
    publish("--name", "clang")
    assert {check["name"]: check["conclusion"] for check in forge.checks} == {
        "gate:fuzz (gcc | 12)": "failure",
        "gate:fuzz (clang)": "success",
    }
    [body] = [comment["body"] for comment in forge.comments]
    assert (body.count("| fuzz ("), "**State:** fail" in body) == (2, True)
    publish("--name", "gcc | 12")
    [body] = [comment["body"] for comment in forge.comments]
    assert (body.count("| fuzz ("), "**State:** pass" in body) == (2, True)


def test_weakenings_stand_first_in_the_comment_until_they_are_undone(project, forge, publish):
    forge.comments = [{"id": 1, "body": LEDGER}]
    run(project)
    publish()
    plain = forge.comments[0]["body"]
    amend_receipt(project, weakenings=["the target t loses a sanitizer", "<script> @all"])
    publish()
    body = forge.comments[0]["body"]
    assert body.index("the target t loses a sanitizer") < body.index("Hello")
    assert_inert(body)
    assert publish("--json").json["published"]["comment"] == "unchanged"
    amend_receipt(project, weakenings=[])
    publish()
    assert forge.comments[0]["body"] == plain


def test_a_gitlab_branch_pipeline_finds_its_merge_request(project, forge):
    run(project)
    env = {"GITLAB_TOKEN": TOKEN, "CI_API_V4_URL": forge.url, "CI_PROJECT_ID": "9"}
    project("publish", "gitlab", env=env | {"CI_OPEN_MERGE_REQUESTS": "group/name!3,group/name!4"})
    assert forge.writes() == [("POST", "/projects/group%2Fname/merge_requests/3/notes")]
