"""A journal's workflow, whose last action needs seventeen steps before it."""

from typing import Any

from patching import need, patched
from rpc import serve

Json = dict[str, Any]
AUTHORS, EDITORS, REFEREES = ("ann", "bob"), ("eve",), ("ray", "rita", "rob")
BY_AUTHOR = ("paper.rename", "paper.withdraw", "paper.resubmit", "fee.pay")
# The statuses that a method takes, and the one that it leaves.
MOVES = {
    "paper.rename": ("submitted revising", None),
    "paper.withdraw": ("submitted in_review revising", "withdrawn"),
    "review.invite": ("submitted", None),
    "review.open": ("submitted", "in_review"),
    "review.report": ("in_review", None),
    "review.revise": ("in_review", "revising"),
    "paper.resubmit": ("revising", "in_review"),
    "review.accept": ("in_review", "accepted"),
    "fee.pay": ("accepted", None),
    "proof.make": ("accepted", "in_proof"),
    "proof.correct": ("in_proof", None),
    "proof.approve": ("in_proof", "ready"),
    "paper.schedule": ("ready", "scheduled"),
    "paper.retract": ("published", "retracted"),
}

papers: dict[str, Json] = {}
issues: dict[str, Json] = {}


def change(method: str, paper: Json, params: Json) -> None:
    actor = params["actor"]
    if method == "review.report":
        need(actor in paper["referees"] and actor not in paper["reports"])
    elif method in (*BY_AUTHOR, "proof.correct", "proof.approve"):
        need(actor == paper["author"])
    else:
        need(actor in EDITORS)
    match method:
        case "paper.rename":
            need(isinstance(params["title"], str))
            paper["title"] = params["title"]
        case "review.invite":
            need(params["referee"] in REFEREES and params["referee"] not in paper["referees"])
            paper["referees"].append(params["referee"])
        case "review.open":
            need(len(paper["referees"]) >= 2)
        case "review.report":
            need(params["score"] in range(1, 6))
            paper["reports"][actor] = params["score"]
        case "review.revise":
            need(len(paper["reports"]) == len(paper["referees"]))
        case "paper.resubmit":
            paper.update(reports={}, round=paper["round"] + 1)
        case "review.accept":
            need(len(paper["reports"]) == len(paper["referees"]) and paper["round"] >= 2)
            paper["fee"] = 100 * paper["round"]
        case "fee.pay":
            need(not paper["paid"] and params["amount"] == paper["fee"])
            paper["paid"] = True
        case "proof.make":
            need(paper["paid"])
            paper["record"] = {"keywords": ["draft", "new"], "pages": {"first": 1}}
        case "proof.correct":
            record = patched(paper["record"], params["patch"])
            need(isinstance(record, dict))
            paper["record"] = record
        case "paper.schedule":
            need(issues[params["issue"]]["status"] == "open")
            issues[params["issue"]]["papers"].append(paper["id"])


def submit(params: Json) -> Json:
    need(params["actor"] in AUTHORS and isinstance(params["title"], str))
    key = f"paper-{len(papers) + 1}"
    papers[key] = {"id": key, "title": params["title"], "author": params["actor"], "comments": 0}
    papers[key].update(status="submitted", referees=[], reports={}, round=1, paid=False)
    return {"id": key}


def answer(method: str, params: Json) -> Json:
    match method:
        case "reset":
            papers.clear()
            issues.clear()
        case "journal.get":
            return {"papers": list(papers.values()), "issues": list(issues.values())}
        case "paper.submit":
            return submit(params)
        case "paper.comment":
            need(isinstance(params["text"], str))
            papers[params["id"]]["comments"] += 1
        case "issue.plan":
            need(params["actor"] in EDITORS)
            key = f"issue-{len(issues) + 1}"
            issues[key] = {"id": key, "status": "open", "papers": []}
            return {"id": key}
        case "issue.publish":
            issue = issues[params["id"]]
            need(params["actor"] in EDITORS and issue["status"] == "open" and issue["papers"])
            for item in (issue, *(papers[key] for key in issue["papers"])):
                item["status"] = "published"
        case _:
            paper, (before, after) = papers[params["id"]], MOVES[method]
            need(paper["status"] in before.split())
            change(method, paper, params)
            paper["status"] = after or paper["status"]
    return {}


serve(answer)
