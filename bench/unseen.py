"""Branches on the unseen libraries, with and without seeds."""

from dataclasses import replace
from functools import partial

from . import libraries
from .choice import Choice
from .figures import geometric_mean, lead, markdown, spread, values
from .libraries import Entry, one_per_core
from .peers import UNSANITIZED
from .subjects import Subject
from .unseen_libraries import HALF, UNSEEN

SECONDS = 60
ENGINES = ("fuzzgate", *UNSANITIZED)
STARTS = ("unseeded", "seeded")


def subject(name: str, start: str) -> Subject:
    seeded = UNSEEN[name]()
    return seeded if start == "seeded" else replace(seeded, seeds=[])


def _key(engine: str, name: str, start: str, seconds: int, trial: object) -> str:
    return f"unseen/{engine}/{name}-{start}-{seconds}s-{trial}"


def measure(choice: Choice) -> None:
    names = [name for name in UNSEEN if choice.has(name, HALF[name])]
    engines = choice.engines_of(ENGINES)
    for name in names:
        for engine in engines:
            libraries.build_for(engine, UNSEEN[name]())

    def work(job: tuple[Entry, str]) -> None:
        entry, start = job
        key = _key(entry.engine, entry.library, start, entry.seconds, entry.trial)
        run = partial(libraries.run_trial, entry, subject(entry.library, start), key)
        choice.remembered(key, entry.engine, run)

    one_per_core(
        work,
        [
            (Entry(name, engine, choice.box(SECONDS), trial), start)
            for trial in choice.trial_numbers()
            for name in names
            for start in STARTS
            for engine in engines
        ],
    )


def table(half: str, choice: Choice) -> str:
    rows = []
    for start in STARTS:
        ratios = []
        for name in (name for name in UNSEEN if HALF[name] == half):
            keys = [_key(engine, name, start, choice.box(SECONDS), "*") for engine in ENGINES]
            mine, *peers = (values(key, "branches") for key in keys)
            ratios.append(lead(mine, peers))
            rows.append([f"{name}, {start}", *map(spread, (mine, *peers)), f"{ratios[-1]:.2f}"])
        mean = f"**{geometric_mean(ratios):.2f}**"
        rows.append([f"geometric mean, {start}", *[""] * len(ENGINES), mean])
    return markdown([f"{half} half", *ENGINES, "to the best peer"], rows)
