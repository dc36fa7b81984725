"""The review workflow: one JSON-RPC request on each line of stdin, one reply on stdout."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from patching import patched

Json = dict[str, Any]

PEOPLE = ("ann", "bob", "cy", "dee")
LEADS = ("ann", "bob")
NOT_FOUND, WRONG_STATUS, FORBIDDEN, INVALID, NO_METHOD = -32001, -32002, -32003, -32602, -32601

tasks: dict[str, Json] = {}


class RefusedError(Exception):
    pass


def need(condition: object, code: int) -> None:
    if not condition:
        raise RefusedError(code)


def find(params: Json, *statuses: str) -> Json:
    need(isinstance(params.get("id"), str) and params["id"] in tasks, NOT_FOUND)
    task = tasks[params["id"]]
    need(not statuses or task["status"] in statuses, WRONG_STATUS)
    return task


def own(params: Json, *statuses: str) -> Json:
    task = find(params, *statuses)
    need(params.get("actor") == task["owner"], FORBIDDEN)
    return task


def change(task: Json, **fields: object) -> Json:
    task.update(fields, at=time.time_ns())
    return {"id": task["id"], "status": task["status"]}


def reset(_: Json) -> Json:
    tasks.clear()
    return {}


def create(params: Json) -> Json:
    need(params.get("actor") in PEOPLE, FORBIDDEN)
    need(isinstance(params.get("title"), str), INVALID)
    key = f"task-{len(tasks) + 1}"
    tasks[key] = {"id": key, "title": params["title"], "owner": params["actor"]}
    details = {"tags": ["new"], "estimate": {"days": 1}}
    return change(tasks[key], status="open", reviewers=[], votes=[], offer=None, details=details)


def edit(params: Json) -> Json:
    task = own(params, "open", "active")
    try:
        details = patched(task["details"], params.get("patch"))
    except ValueError:
        details = None
    need(isinstance(details, dict), INVALID)
    return change(task, details=details)


def resume(params: Json) -> Json:
    task = own(params, "paused")
    return change(task, status="review_requested" if task["reviewers"] else "active")


def request_review(params: Json) -> Json:
    task, reviewers = own(params, "active"), params.get("reviewers")
    if not isinstance(reviewers, list) or not reviewers:
        raise RefusedError(INVALID)
    need(all(one in PEOPLE and one != task["owner"] for one in reviewers), INVALID)
    need(len(set(reviewers)) == len(reviewers), INVALID)
    return change(task, status="review_requested", reviewers=reviewers, offer=None)


def vote(params: Json) -> Json:
    task, actor = find(params, "review_requested"), params.get("actor")
    need(actor in task["reviewers"] and actor not in task["votes"], FORBIDDEN)
    votes = [*task["votes"], actor]
    enough = 2 * len(votes) > len(task["reviewers"])
    return change(task, votes=votes, status="approved" if enough else "review_requested")


def reject(params: Json) -> Json:
    task = find(params, "review_requested")
    need(params.get("actor") in task["reviewers"], FORBIDDEN)
    return change(task, status="active", reviewers=[], votes=[])


def override(params: Json) -> Json:
    task = find(params, "review_requested")
    need(params.get("actor") in LEADS, FORBIDDEN)
    need(isinstance(params.get("reason"), str) and params["reason"], INVALID)
    return change(task, status="approved")


def offer(params: Json) -> Json:
    task = own(params, "open", "active")
    need(params.get("to") in PEOPLE and params["to"] != task["owner"], INVALID)
    return change(task, offer=params["to"])


def accept(params: Json) -> Json:
    task = find(params)
    need(task["offer"], WRONG_STATUS)
    need(params.get("actor") == task["offer"], FORBIDDEN)
    return change(task, owner=task["offer"], offer=None)


METHODS: dict[str, Callable[[Json], Json]] = {
    "reset": reset,
    "workspace.get": lambda _: {"tasks": list(tasks.values())},
    "task.create": create,
    "task.edit": edit,
    "task.start": lambda params: change(own(params, "open"), status="active"),
    "task.pause": lambda params: change(own(params, "active", "review_requested"), status="paused"),
    "task.resume": resume,
    "task.close": lambda params: change(own(params, "approved"), status="closed"),
    "review.request": request_review,
    "review.vote": vote,
    "review.reject": reject,
    "decide.override": override,
    "handoff.offer": offer,
    "handoff.accept": accept,
}

for line in sys.stdin:
    request = json.loads(line)
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    try:
        need(request["method"] in METHODS, NO_METHOD)
        reply["result"] = METHODS[request["method"]](request.get("params", {}))
    except RefusedError as refusal:
        reply["error"] = {"code": refusal.args[0], "message": "refused"}
    sys.stdout.write(json.dumps(reply) + "\n")
    sys.stdout.flush()
