"""The parts with a tuning half and a held-out half. They take the options that choose trials."""

from collections.abc import Callable
from dataclasses import dataclass

from . import bugs, reverts, risks, unseen, waits
from .bug_list import TARGETS
from .choice import HELD_OUT, TUNING, Choice


@dataclass
class Part:
    measure: Callable[[Choice], None]
    table: Callable[[str, Choice], str]  # of one half


YARDSTICK = {
    "bugs": Part(bugs.measure, bugs.table),
    "unseen": Part(unseen.measure, unseen.table),
    "reverts": Part(reverts.measure, reverts.table),
    "waits": Part(waits.measure, waits.table),
    "risks": Part(risks.measure, risks.table),
}
SUBJECTS = [*TARGETS, *waits.HALF]


def tables(choice: Choice) -> dict[str, str]:
    return {
        f"{name}-{half}": part.table(half, choice)
        for name, part in YARDSTICK.items()
        for half in (HELD_OUT, TUNING)
    }
