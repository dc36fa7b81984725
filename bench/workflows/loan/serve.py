"""A bank's workflow, whose last action needs thirteen steps before it."""

from typing import Any

from patching import need, patched
from rpc import serve

Json = dict[str, Any]
# Who may call a method, the statuses that it takes, and the one that it leaves.
MOVES = {
    "loan.decline": ("boss", "applied verified", "declined"),
    "paper.attach": ("borrower", "applied", "applied"),
    "loan.verify": ("clerk", "applied", "verified"),
    "offer.make": ("boss", "verified", "offered"),
    "offer.refuse": ("borrower", "offered", "verified"),
    "offer.take": ("borrower", "offered", "signing"),
    "contract.sign": ("borrower boss", "signing", "signing"),
    "loan.pay_out": ("clerk", "signed", "running"),
    "terms.amend": ("boss", "running", "running"),
    "loan.remind": ("clerk", "running", "late"),
    "loan.repay": ("borrower", "running late", "running"),
    "loan.close": ("clerk", "running", "closed"),
    "loan.archive": ("clerk", "closed", "archived"),
}

loans: dict[str, Json] = {}


def move(method: str, loan: Json, params: Json) -> None:
    roles, before, after = MOVES[method]
    actor = params["actor"]
    need(("borrower" if actor == loan["borrower"] else actor) in roles.split())
    need(loan["status"] in before.split())
    match method:
        case "paper.attach":
            need(isinstance(params["name"], str))
            loan["papers"].append(params["name"])
        case "loan.verify":
            need(len(loan["papers"]) >= 2)
        case "contract.sign":
            need(actor not in loan["signed"])
            loan["signed"][actor] = True
            after = "signed" if len(loan["signed"]) == 2 else after
        case "loan.pay_out":
            loan.update(due=3, terms={"rates": [4, 5], "branch": {"city": "Ely"}})
        case "terms.amend":
            terms = patched(loan["terms"], params["patch"])
            need(isinstance(terms, dict))
            loan["terms"] = terms
        case "loan.repay":
            need(loan["due"] > 0)
            loan["due"] -= 1
        case "loan.close":
            need(loan["due"] == 0)
    loan["status"] = after


def answer(method: str, params: Json) -> Json:
    match method:
        case "reset":
            loans.clear()
        case "bank.get":
            return {"loans": list(loans.values())}
        case "loan.apply":
            need(params["actor"] in ("ann", "bob") and params["amount"] in range(1, 5001))
            key = f"loan-{len(loans) + 1}"
            loans[key] = {"id": key, "borrower": params["actor"], "amount": params["amount"]}
            loans[key].update(status="applied", papers=[], signed={}, due=0, note="")
            return {"id": key}
        case "loan.note":
            need(params["actor"] == "clerk" and isinstance(params["text"], str))
            loans[params["id"]]["note"] = params["text"]
        case _:
            move(method, loans[params["id"]], params)
    return {}


serve(answer)
