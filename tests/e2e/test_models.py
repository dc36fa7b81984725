"""Stateful models, on a tiny store of boxes that each test bends in its own way."""

import json
import xml.etree.ElementTree as ET

import pytest

SERVER = """import json, os, sys, time
side, boxes, made = sys.argv[1], {}, 0
def answer(method, p):
    global made
    box = boxes.get(p.get("id")) if isinstance(p.get("id"), str) else None
    if side == "b":
        %s
    if method == "reset":
        boxes.clear()
        return {}
    if method == "get":
        return {"boxes": list(boxes.values()), "at": time.time()}
    if method == "make":
        made += 1
        boxes[f"{side}{made}"] = {"id": f"{side}{made}", "status": "open", "owner": p["actor"], "count": 0}
        return {"id": f"{side}{made}"}
    assert box and box["status"] == "open" and box["owner"] == p["actor"], f"{side} refuses"
    if method == "put":
        assert type(p.get("n")) is int and 0 < p["n"] <= 9
        box["count"] += p["n"]
    else:
        assert method == "shut"
        box["status"] = "shut"
    return {"count": box["count"]}
for line in sys.stdin:
    request = json.loads(line)
    if side == "a" and "RECORD" in os.environ:
        open(os.environ["RECORD"], "a").write(line)
    try:
        reply = {"result": answer(request["method"], request["params"])}
    except AssertionError as error:
        reply = {"error": {"code": 1, "message": str(error)}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
MODEL = """model {reset = "reset", observe = "get", actors = {"ann", "bob"}, ids = {"id"}, mask = {"at"}, %s}
local function owner(box) return box.owner end
action("make", {})
action("put", {on = "boxes", when = {status = "open"}, by = owner, args = function() return {n = gen.int(1, 9)} end})
action("shut", {on = "boxes", when = {status = "open"}, by = owner})
%s
"""
SHUT_TAKES_MORE = 'if method == "put" and box and box["status"] == "shut": return {"count": 0}'


def store(project, bend="pass", options="", more="", sides="ab", **keys):
    project.write("serve.py", SERVER % bend)
    project.write("m.lua", MODEL % (options, more))
    commands = {side: ["/usr/bin/python3", "-S", "serve.py", side] for side in sides}
    project.configure(targets={"t": {"model": "m.lua", "implementations": commands, **keys}})


def play(project, *words, episodes=20, **options):
    return project.run("--episodes", episodes, *words, time=60, **options)


def trace(project, finding):
    return [json.loads(line) for line in project.read(finding["input"]).splitlines()]


def methods(project, finding):
    return [step["method"] for step in trace(project, finding)]


def test_sides_that_agree_pass_with_figures_in_every_report(project):
    store(project, more='action("burn", {hold = "not <b>settled"})')
    target = play(project, "--steps", 25).target()
    assert (target["engine"], target["episodes"], target["steps"]) == ("model", 20, 500)
    stats = {row["name"]: row for row in target["stats"]}
    assert sum(row["sent"] + row["misses"]["sent"] for row in stats.values()) == 500
    assert stats["put"]["accepted"] == stats["put"]["sent"] > 50
    assert stats["shut"]["misses"]["sent"] > stats["shut"]["misses"]["accepted"] == 0
    assert (stats["burn"]["held"], stats["burn"]["sent"]) == ("not <b>settled", 0)
    for form in ("text", "markdown", "html", "junit", "sarif"):
        report = project("report", "--format", form).out
        assert "settled" in report
        assert str(stats["put"]["sent"]) in report
        assert form in ("text", "sarif") or "<b>settled" not in report
    ET.fromstring(project("report", "--format", "junit").out)
    assert play(project, "--include-held", code=3).json["reason"] == "t: never accepted: burn"
    assert not project.processes()


def test_the_same_seed_gives_the_same_steps(project):
    store(project, more='action("x", {hold = "no"})', pass_env=["RECORD"], writable=["."])
    for name, seed, jobs in (("one", 5, 1), ("two", 5, 2), ("other", 6, 1)):
        play(project, "--seed", seed, episodes=5, jobs=jobs, env={"RECORD": name})
    assert project.read("one") == project.read("two") != project.read("other")
    assert project.run("--runs", 77, time=60).target()["steps"] == 77


def test_a_divergence_is_shrunk_probed_promoted_accepted_and_fixed(project):
    store(project, SHUT_TAKES_MORE)
    finding = play(project, code=1).finding
    assert (finding["class"], finding["status"]) == ("divergence", "new")
    assert methods(project, finding) == ["make", "shut", "put"]
    assert trace(project, finding)[2]["params"]["id"] == "$1"
    assert len(project.read(finding["original"])) > len(project.read(finding["input"]))
    assert project("report", "--json").json["next"] == "compatibility"
    shown = project("findings", "show", finding["id"]).out.splitlines()
    assert any("refused" in line and "accepted {" in line for line in shown)
    assert project("probe", "--json", "t", finding["input"], code=1).finding["id"] == finding["id"]
    assert (
        project("probe", "--json", "t", finding["original"], code=1).finding["id"] == finding["id"]
    )
    project("findings", "bundle", finding["id"], "--output", "bundle")
    reproduce = f"FUZZGATE={project.start('--help').args[0]} bundle/reproduce.sh"
    assert project.shell(reproduce).returncode == 1
    project("findings", "promote", finding["id"])
    project("replay", code=1)
    project("findings", "accept", finding["id"], "--reason", "for now")
    assert play(project).finding["status"] == "known"
    store(project)
    project("replay")
    assert project.shell(reproduce).returncode == 0


@pytest.mark.parametrize(
    ("bend", "kind", "steps"),
    [
        ('if method == "shut" and box: raise KeyError("lost")', "KeyError", 2),
        ('if method == "shut" and box: os.abort()', "abort", 2),
        ('if method == "shut" and box: time.sleep(100)', "timeout", 2),
        ('if method == "shut" and box: print("debug", flush=True)', "malformed-reply", 2),
        ('if method == "reset" and len(boxes) > 1: return {}', "different-state", 2),
    ],
)
def test_a_process_that_fails_is_a_finding_and_is_restarted(project, bend, kind, steps):
    store(project, bend, timeout="0.5s" if kind == "timeout" else "10s")
    result = play(project, "--steps", 12, episodes=4, code=1)
    assert result.target()["episodes"] == 4
    assert (result.finding["kind"], result.finding["status"]) == (kind, "new")
    assert len(trace(project, result.finding)) == steps
    assert not project.processes()


def test_one_divergence_does_not_hide_the_next_and_the_model_may_group(project):
    both = (
        SHUT_TAKES_MORE
        + '\n        if method == "put" and box and p.get("n") == 7: box["count"] += 1'
    )
    store(project, both)
    found = play(project, code=1).findings
    assert ["make", "shut", "put"] in [methods(project, one) for one in found]
    assert 7 in [trace(project, one)[-1]["params"].get("n") for one in found]
    store(project, both, 'group = function(finding) return "all of " .. finding.method end')
    assert play(project, "--state", "other", code=1).finding["signature"].endswith("all of put")


@pytest.mark.parametrize(("options", "same"), [("", False), ("tolerance = 1e-9", True)])
def test_replies_are_compared_within_the_tolerance(project, options, same):
    project.write("m.lua", f'\ufeffmodel {{reset = "r", {options}}}\r\naction("x")\r\n')
    project.write("say", """while read -r _; do printf '{"result": %s}\\r\\n' "$1"; done""")
    commands = {"a": ["sh", "say", "0.30000000000000004"], "b": ["sh", "say", "0.3"]}
    project.configure(targets={"t": {"model": "m.lua", "implementations": commands}})
    assert len(play(project, episodes=1, code=0 if same else 1).findings) == (not same)


def test_error_text_counts_on_request(project):
    store(project, options='errors = "text"')
    assert {one["kind"] for one in play(project, episodes=2, code=1).findings} == {
        "different-error"
    }


def test_one_implementation_is_held_to_invariants(project):
    store(project, sides="a")
    assert "no invariant" in play(project).target()["notes"][0]
    rule = 'invariant("small", function(s) for _, b in ipairs(s.boxes) do assert(b.count < 10) end end)'
    store(project, more=rule, sides="a")
    finding = play(project, code=1).finding
    assert (finding["class"], methods(project, finding)) == ("check", ["make", "put", "put"])


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ('action("nope", {})', "never accepted: nope"),
        ('action("x", {on = "boxes", when = {status = "lost"}})', "never accepted: x"),
        ('action("x", {wieght = 1})', "m.lua:6: unknown key 'wieght'; did you mean 'weight'?"),
        ("action(", "m.lua:7:"),
        (
            'action("x", {args = function(entity) return entity.id end})',
            "m.lua:6: attempt to index",
        ),
        (
            'action("x", {args = function() while true do pcall(error) end end})',
            "m.lua:6: the model does not return",
        ),
        ("while true do end", "m.lua:6: the model does not return"),
        (
            'action("x", {args = function() ("a"):rep(9999):find((".-"):rep(9) .. "b") end})',
            "still in one call",
        ),
        ('io.open("x")', "m.lua:6:"),
    ],
)
def test_a_model_that_tests_too_little_or_is_wrong_is_inconclusive(project, more, reason):
    store(project, more=more)
    result = project.run("--episodes", 5, time=2 if "one call" in reason else 60, code=3)
    assert reason in result.target()["reason"]
    assert not project.processes()


def test_min_accepted_and_episodes_have_to_be_reached(project):
    store(project)
    assert "before the episodes" in project.run("--episodes", 10**9, time=2, code=3).json["reason"]
    project.write(
        "m.lua", project.read("m.lua").replace(b'"make", {', b'"make", {min_accepted = 500')
    )
    assert "under its `min_accepted` of 500" in play(project, code=3).json["reason"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["./missing"], "was not found"),
        ("echo broken >&2; exit 3", "exited with status 3 before its first reply"),
        ("echo hello; cat", "began with a malformed reply"),
    ],
)
def test_an_implementation_that_never_answers_is_no_finding(project, command, reason):
    store(project)
    project.config["targets"]["t"]["implementations"]["b"] = command
    project.configure()
    result = play(project, code=3)
    assert reason in result.json["reason"]
    assert not result.findings


def test_mistakes_are_named_before_anything_runs(project):
    store(project, more="action()")
    assert "m.lua:6:" in project("check", code=2).out
    store(project)
    assert "line 2 of the trace" in project.probe('{"method": "get", "params": {}}\n{', code=3).out
    project.configure(targets={"t": {"model": "m.lua"}})
    assert "no implementation" in project("run", code=2).err
    project.configure(targets={"t": {"model": "m.lua", "implementations": ["x"]}})
    assert "expected a mapping" in project("run", code=2).err


def test_a_divergence_that_the_base_has_is_known(project):
    store(project)
    project.commit()
    store(project, SHUT_TAKES_MORE)
    assert play(project, "--base", "HEAD", code=1).finding["base"] == "clean"
    project.commit()
    project.write("serve.py", project.read("serve.py") + b"# edited\n")
    assert play(project, "--base", "HEAD").finding["base"] == "same"
