"""The review workflow's model as a Hypothesis state machine. It prints its steps per second."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

Json = dict[str, Any]
PEOPLE = ["ann", "bob", "cy", "dee"]
SIDES = [
    subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    for command in (["python3", "-B", "py/serve.py"], ["node", "js/serve.js"])
]


def exchange(method: str, params: list[Json]) -> list[Json]:
    for side, own in zip(SIDES, params, strict=True):
        print(json.dumps({"id": 1, "method": method, "params": own}), file=side.stdin)
    return [json.loads(side.stdout.readline()) for side in SIDES if side.stdout]


def plain(item: Json) -> Json:
    return {key: value for key, value in item.items() if key not in ("id", "at", "message")}


def owner(task: Json) -> list[str]:
    return [task["owner"]]


def reviewers(task: Json) -> list[str]:
    return list(task["reviewers"])


def others(task: Json) -> Any:
    return st.sampled_from([person for person in PEOPLE if person != task["owner"]])


def action(
    method: str,
    statuses: str,
    by: Callable[[Json], list[str]] = owner,
    **arguments: Callable[[Json], Any],
) -> Any:
    def live(machine: "Review") -> list[int]:
        tasks = enumerate(machine.tasks[0])
        return [i for i, task in tasks if task["status"] in statuses.split() and by(task)]

    def act(machine: "Review", data: Any) -> None:
        index = data.draw(st.sampled_from(live(machine)))
        task = machine.tasks[0][index]
        params = {name: data.draw(strategy(task)) for name, strategy in arguments.items()}
        params["actor"] = data.draw(st.sampled_from(by(task)))
        machine.step(method, [{**params, "id": tasks[index]["id"]} for tasks in machine.tasks])

    act.__name__ = method.replace(".", "_")
    return precondition(lambda machine: bool(live(machine)))(rule(data=st.data())(act))


class Review(RuleBasedStateMachine):  # type: ignore[misc]
    steps = 0

    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[list[Json]] = [[], []]
        exchange("reset", [{}, {}])

    def step(self, method: str, params: list[Json]) -> None:
        one, other = (reply.get("result") or reply["error"] for reply in exchange(method, params))
        assert plain(one) == plain(other)
        self.tasks = [reply["result"]["tasks"] for reply in exchange("workspace.get", [{}, {}])]
        assert list(map(plain, self.tasks[0])) == list(map(plain, self.tasks[1]))
        assert all(task["owner"] not in task["reviewers"] for task in self.tasks[0])
        Review.steps += 1

    def _create(self, actor: str, title: str) -> None:
        self.step("task.create", [{"actor": actor, "title": title}] * 2)

    create = rule(actor=st.sampled_from(PEOPLE), title=st.text(max_size=8))(_create)
    start = action("task.start", "open")
    pause = action("task.pause", "active review_requested")
    resume = action("task.resume", "paused")
    close = action("task.close", "approved")
    request = action(
        "review.request",
        "active",
        reviewers=lambda task: st.lists(others(task), min_size=1, max_size=3, unique=True),
    )
    vote = action(
        "review.vote",
        "review_requested",
        lambda task: [one for one in task["reviewers"] if one not in task["votes"]],
    )
    reject = action("review.reject", "review_requested", reviewers)
    override = action(
        "decide.override",
        "review_requested",
        lambda _: PEOPLE[:2],
        reason=lambda _: st.text(min_size=1, max_size=8),
    )
    offer = action("handoff.offer", "open active", to=others)
    accept = action(
        "handoff.accept", "open active paused", lambda task: [task["offer"]] * bool(task["offer"])
    )


LIMITS = settings(
    max_examples=100,
    stateful_step_count=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
started = time.monotonic()
while time.monotonic() < started + float(sys.argv[1]):
    run_state_machine_as_test(Review, settings=LIMITS)
print(Review.steps / (time.monotonic() - started))
