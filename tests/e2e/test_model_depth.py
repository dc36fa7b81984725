"""How deep a model's run gets, how it gets past what it has found, and what a model may leave to it."""

import json
import shutil

import pytest
from conftest import ROOT

# Each test gives the body of `answer`, which may use `items` and `memo`. Both are emptied by a reset.
SERVER = """import json, sys
faults, items, memo = sys.argv[1:], [], {}
def answer(method, p, item):
%s
for line in sys.stdin:
    request = json.loads(line)
    method, p = request["method"], request["params"]
    try:
        if method == "reset":
            items.clear(), memo.clear()
        item = next((one for one in items if one["id"] == p.get("id")), None)
        if method == "make":
            items.append({"id": len(items) + 1, "status": "new", "count": 0})
        own = {"reset": {}, "get": {"items": items}, "make": items and items[-1]}
        reply = {"result": own[method] if method in own else answer(method, p, item)}
    except (AssertionError, TypeError, KeyError):
        reply = {"error": {"code": 1}}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
"""
OBSERVED = 'model {reset = "reset", observe = "get", ids = {"id"}}\naction("make")\n'


def serve(project, model, body, *faults):
    project.write("m.lua", model)
    project.write("serve.py", SERVER % body.strip("\n"))
    command = ["/usr/bin/python3", "-S", "serve.py"]
    sides = {"l": command, "r": [*command, *faults]} if faults else {"l": command}
    project.configure(targets={"t": {"model": "m.lua", "implementations": sides}})


def play(project, episodes=40, **options):
    return project.run("--episodes", episodes, time=120, **options)


def rows(result):
    return {row["name"]: row for row in result.target()["stats"]}


# Six stages. The third needs a flag that only the first allows, and the fifth needs a count of three.
CHAIN = """
    stage = int(item["status"].replace("new", "0"))
    if method == "flag":
        assert stage == 0
        item["flagged"] = True
    elif method == "add":
        item["count"] += 1
    elif method == "cancel":
        item["status"] = "9"
    elif method != "look":
        assert method == f"to{stage + 1}" and (stage != 2 or item["flagged"])
        assert stage != 4 or item["count"] >= 3
        item["status"] = str(stage + 1)
    return item
"""
GUARDED = """
local function at(stage, also)
  return function(item) return item.status == (stage == 0 and "new" or tostring(stage)) and also(item) end
end
action("flag", {on = "items", when = {status = "new"}})
for _, name in ipairs({"add", "cancel", "look"}) do action(name, {on = "items"}) end
for n = 1, 6 do
  action("to" .. n, {on = "items", when = at(n - 1, function(item)
    return (n ~= 3 or item.flagged) and (n ~= 5 or item.count >= 3)
  end)})
end
"""
UNGUARDED = """model {reset = "reset"}
action("make", {makes = "items"})
for _, name in ipairs({"flag", "add", "cancel", "look"}) do action(name, {on = "items"}) end
for n = 1, 6 do action("to" .. n, {on = "items"}) end
"""


@pytest.mark.parametrize(
    ("model", "episodes"), [(OBSERVED + GUARDED, 40), (UNGUARDED, 120)], ids=["guards", "none"]
)
def test_the_end_of_a_chain_gets_its_share(project, model, episodes):
    serve(project, model, CHAIN)
    accepted = {name: row["accepted"] for name, row in rows(play(project, episodes)).items()}
    assert min(accepted.values()) >= 40, accepted


def test_a_later_run_starts_from_the_traces_that_were_kept(project):
    serve(project, OBSERVED + GUARDED, CHAIN)
    kept = play(project, 20).target()["corpus"]
    assert kept == len(project.corpus()) > 10
    deep, *others = sorted(
        (project.root / ".fuzzgate/corpus/t").iterdir(),
        key=lambda path: (b"to6" not in path.read_bytes(), path.stat().st_size, path.name),
    )
    for path in others:
        path.unlink()
    serve(project, OBSERVED + GUARDED + 'action("never")', CHAIN)
    steps = len(deep.read_bytes().splitlines()) + 1
    result = project("run", "--json", "--episodes", 1, "--steps", steps, "--time", 60, code=3)
    assert rows(result)["to6"]["accepted"] == 1


MEASURE = """model {reset = "reset", observe = "get", misses = 0}
action("measure", {args = function() return {size = gen.int(-9, 9)} end})
"""
SIGN_AND_BLANK = """
    size = abs(p["size"]) if "sign" in faults else p["size"]
    return {"value": None if "blank" in faults and p["size"] > 5 else size}
"""


def statuses(result):
    return {one["summary"].split(", after")[0]: one["status"] for one in result.findings}


def test_an_id_that_two_causes_shared_covers_only_the_one_that_was_accepted(project):
    shutil.copytree(ROOT / "tests/stored/trace-signature-1", project.root, dirs_exist_ok=True)
    serve(project, MEASURE, SIGN_AND_BLANK, "sign", "blank")
    result = play(project, 2, code=1)
    assert statuses(result) == {
        "different-result, value is -1 in l, 1 in r": "known",
        "different-result, value is 6 in l, null in r": "new",
    }
    assert result.json["warnings"] == []
    other = '{"method": "measure", "params": {"size": -7}}'
    assert project.probe(other, "--state", "fresh", code=1).finding["former_ids"] == ["eec78fcafe"]


def test_an_error_in_the_model_shows_beside_a_finding(project):
    late = 'local n = 0\naction("other", {args = function() n = n + 1 return n < 20 and {} or nothing.here end})'
    serve(project, MEASURE + late, SIGN_AND_BLANK.replace('p["size"]', 'p.get("size", 0)'), "sign")
    assert "m.lua:4:" in play(project, code=1).target()["notes"][0]


@pytest.mark.parametrize("always", [False, True])
def test_a_frequent_divergence_hides_nothing_behind_it(project, always):
    body = f"""
    item["count"] += 1
    if faults and ({always} or p.get("loud")):
        item["note"] = "b"
    return {{"fourth": True}} if faults and item["count"] == 4 else {{}}
"""
    model = 'action("add", {on = "items", args = function() return {loud = gen.bool()} end})'
    serve(project, OBSERVED.replace("}}", "}, misses = 0}") + model, body, "faulty")
    result = play(project, 6, code=1)
    assert result.target()["steps"] == 240
    assert {one["comparison"]["at"].split(".")[-1] for one in result.findings} == {"note", "fourth"}


def test_a_miss_that_all_let_through_does_not_break_the_model(project):
    model = """action("tag", {on = "items", args = function() return {tags = {"a"}} end})
invariant(function(state)
  for _, item in ipairs(state.items) do assert(item.tags == nil or #item.tags < 9) end
end)"""
    serve(project, OBSERVED + model, '    item["tags"] = p["tags"]')
    result = play(project, 10)
    assert result.target()["steps"] == 400
    assert rows(result)["tag"]["misses"]["accepted"] > 0


SHOP = """
    if method == "open":
        memo["token"] = "t" + "".join(faults) + "1"
        return {"token": memo["token"]}
    if method == "orders":
        return {"orders": [one["no"] for one in memo.get("orders", [])]}
    if method == "order":
        return next(one for one in memo["orders"] if one["no"] == p["order"])
    if method == "all":
        return memo.get("orders", [])
    assert p["user"] == "ann" and p["token"] == memo["token"]
    if method == "buy":
        memo.setdefault("orders", []).append({"no": len(memo.get("orders", [])) + 10 * len(faults), "status": "open"})
    else:
        order = next(one for one in memo["orders"] if one["no"] == p["order"] and one["status"] == "open")
        order["status"] = "lost" if faults else "paid"
"""
SHOP_MODEL = """local token
model {
  reset = "reset", actors = {"ann"}, actor = "user", id = "order", key = "no", misses = 0,
  ids = {"no", "token", "orders"}, observe = %s,
  setup = function(call) token = call("open").token end,
}
local function signed() return {token = token} end
action("buy", {args = signed})
action("pay", {on = "shop", when = {status = "open"}, args = signed})
"""
EACH_ORDER = """function(call)
    local shop = json.list()
    for i, no in ipairs(call("orders").orders) do shop[i] = call("order", {order = no}) end
    return {shop = shop}
  end"""


@pytest.mark.parametrize(
    "observe", ['{shop = "all", rest = {"get", {}}}', EACH_ORDER], ids=["table", "function"]
)
def test_a_model_names_its_fields_sets_up_and_observes_by_several_calls(project, observe):
    serve(project, SHOP_MODEL % observe, SHOP, "faulty")
    finding = project.find()
    steps = [json.loads(line) for line in project.read(finding["input"]).splitlines()]
    assert steps[-1]["params"] == {"order": "$1", "user": "ann", "token": "$0"}
    assert [step["method"] for step in steps] == ["buy", "pay"]
    assert 'status is "paid" in l, "lost" in r' in finding["summary"]
