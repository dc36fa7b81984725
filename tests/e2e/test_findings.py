"""From a finding to a regression test, a decision, a bundle or a commit."""

import json
import tarfile

import pytest
from conftest import OVERFLOW
from planted import settings, source_above

BODY = 'if (STARTS("go\\r\\n")) fill(size);'
FIXED = OVERFLOW.replace("? 4", "? 3")


@pytest.fixture
def found(project):
    project.target(BODY, OVERFLOW)
    return project.probe(b"go\r\n", code=1).finding


def test_show_explains(project, found):
    out = project("findings", "show", found["id"][:4]).out
    for part in (
        "| " + "    block[size > 0 ? 4 : 0] = 1;",
        "allocated by",
        "67 6f 0d 0a",
        "|go..|",
        "Advice",
    ):
        assert part in out
    assert "findings list" in project("findings", "show", "zz", code=2).err


def test_an_ambiguous_prefix_is_refused(project):
    project.target()
    project.write(
        "fuzz/known.yaml", "findings:\n- {id: ab01, reason: x}\n- {id: ab02, reason: y}\n"
    )
    assert "ab01, ab02" in project("findings", "show", "ab", code=2).err


def test_a_promoted_finding_fails_until_the_fix_and_guards_it(project, found):
    assert "no seeds" in project("replay", code=3).out
    project("findings", "promote", found["id"])
    project.git("init", "-q")
    project.git("config", "core.autocrlf", "input")
    project.commit()
    assert project.git("cat-file", "-s", f"HEAD:fuzz/seeds/t/finding-{found['id']}") == "4"
    assert project("replay", "--json", code=1).finding["id"] == found["id"]
    project.target(BODY, FIXED)
    assert project.listed()[0]["status"] == "new"
    assert project("replay", "--json").target()["seeds_replayed"] == 1
    assert project.listed()[0]["status"] == "fixed"
    project.target(BODY, OVERFLOW)
    project("replay", code=1)
    assert project.listed()[0]["status"] == "new"


def test_a_run_checks_open_findings_again(project, found):
    assert project.run("--runs", 10, time=60, code=1).finding["id"] == found["id"]
    project.target(BODY, OVERFLOW, sanitizers=["undefined"])
    project.probe(b"go\r\n")
    assert project.listed()[0]["status"] == "new"
    project.target(BODY, FIXED)
    project.run("--runs", 3000, time=60)
    assert project.listed()[0]["status"] == "fixed"


def test_replay_goes_on_past_each_faulty_seed(project):
    body = 'if (STARTS("a")) abort();\n if (STARTS("b")) { kept = malloc(3); kept = 0; }\n if (STARTS("c")) fill(size);'
    project.target(body, OVERFLOW)
    for number, text in enumerate(["x", "b", "y", "a", "a2", "z", "c", "w"]):
        project.seed(text, str(number))
    result = project("replay", "--json", code=1)
    assert {f["class"]: project.read(f["input"]) for f in result.findings} == {
        "abort": b"a",
        "leak": b"b",
        "memory": b"c",
    }
    assert result.target()["seeds_replayed"] == 8


def test_replay_of_many_seeds_misses_no_fault_in_either_half(project):
    project.target(
        'if (STARTS("0007")) abort();\n if (STARTS("1999")) { kept = malloc(3); kept = 0; }'
    )
    for number in range(2000):
        project.seed(f"{number:04}", f"{number:04}")
    result = project("replay", "--json", code=1)
    assert sorted(project.read(f["input"]) for f in result.findings) == [b"0007", b"1999"]
    project.target()
    assert project("replay", "--json").target()["sanitized_executions"] >= 2000


def test_accepting_keeps_comments_and_lets_the_gate_pass(project, found):
    project.write("fuzz/known.yaml", "\ufeff# ours\r\nversion: 1\r\nfindings: []  # none yet\r\n")
    project("findings", "accept", found["id"], code=2)
    project(
        "findings", "accept", found["id"], "--reason", 'tracked: "x" # 1', "--until", "2999-01-01"
    )
    assert b"# ours" in project.read("fuzz/known.yaml")
    assert b"# none yet" in project.read("fuzz/known.yaml")
    finding = project.run("--runs", 3000, "--state", "fresh", time=60).finding
    assert (finding["status"], finding["reason"]) == ("known", 'tracked: "x" # 1')
    project.probe(b"go\r\n", code=1)


def test_accepting_one_overflow_does_not_hide_another(project):
    project.target(
        'char *p = malloc(1);\n if (STARTS("a")) p[1] = 1;\n if (STARTS("b")) p[2] = 1;\n free(p);'
    )
    project("findings", "accept", project.probe("a", code=1).finding["id"], "--reason", "later")
    assert sorted(f["status"] for f in project.run("--runs", 5000, time=60, code=1).findings) == [
        "known",
        "new",
    ]


def test_expired_and_unused_entries_are_reported(project, found):
    project("findings", "accept", found["id"], "--reason", "later", "--until", "2001-01-01")
    assert (
        "expired on 2001-01-01" in project.run("--runs", 100, time=60, code=1).json["warnings"][0]
    )
    assert "expired" in project("check").out
    project("findings", "accept", found["id"], "--reason", "later")
    project.target(BODY, FIXED)
    assert "unused" in project.run("--runs", 3000, time=60).json["warnings"][0]


def test_a_rejected_finding_stays_listed(project, found):
    project("findings", "reject", found["id"], "--reason", "the harness is wrong")
    project.run("--runs", 3000, time=60)
    for state in (".fuzzgate", "fresh"):
        out = project("findings", "list", "--state", state).out
        assert "rejected" in out
        assert "the harness is wrong" in out


@pytest.mark.parametrize(
    "name", ["heap_write", "signed_overflow", "exits", "leak", "spin", "many_blocks", "race"]
)
def test_a_bundle_reproduces_without_fuzzgate(project, compiler, name):
    project.target(
        "if (size) defect(data[0] - '0');", source_above(name), compiler=compiler, **settings(name)
    )
    commit = project.commit()
    finding = project.probe("1", code=1).finding
    project("findings", "bundle", finding["id"], "--output", "../bundle.tar.gz")
    with tarfile.open(project.root / "../bundle.tar.gz") as archive:
        archive.extractall(project.root.parent)
    bundle = project.root.parent / f"finding-{finding['id']}"
    assert json.loads((bundle / "manifest.json").read_text())["commit"] == commit
    assert project.shell("sha256sum -c SHA256SUMS", cwd=bundle).returncode == 0
    project.git("clone", "-q", ".", "../their copy")
    reproduced = project.shell("./reproduce.sh '../their copy'", cwd=bundle)
    assert reproduced.returncode == 1, reproduced.stderr
    project.target()
    assert project.shell(f"{bundle}/reproduce.sh").returncode == 0


def test_bisect_skips_what_does_not_build_and_leaves_the_checkout_alone(project):
    commits = []
    for number, above in enumerate(
        [FIXED, FIXED, "broken", FIXED, OVERFLOW, "broken", "broken", OVERFLOW, OVERFLOW]
    ):
        project.target(BODY, "\n" * number + above)
        commits.append(project.commit(f"step {number}"))
    finding = project.probe(b"go\r\n", code=1).finding
    project.write("t.c", "uncommitted work")
    before = (
        project.git("status", "--porcelain"),
        project.git("reflog"),
        project.git("worktree", "list"),
    )
    result = project("findings", "bisect", finding["id"], "--good", commits[0], "--json").json
    assert (result["commit"], result["subject"]) == (commits[4], "step 4")
    assert (
        project.git("status", "--porcelain"),
        project.git("reflog"),
        project.git("worktree", "list"),
    ) == before
    assert (
        "already there"
        in project("findings", "bisect", finding["id"], "--good", commits[7], code=2).err
    )
    assert (
        "not a commit" in project("findings", "bisect", finding["id"], "--good", "nope", code=2).err
    )


def test_bisect_names_all_candidates_when_it_cannot_choose(project):
    commits = []
    for above in (FIXED, "broken", OVERFLOW):
        project.target(BODY, above)
        commits.append(project.commit())
    finding = project.probe(b"go\r\n", code=1).finding
    result = project(
        "findings", "bisect", finding["id"], "--good", commits[0], "--json", code=3
    ).json
    assert sorted(result["candidates"]) == sorted(commits[1:])
