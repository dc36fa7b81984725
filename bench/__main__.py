"""Runs the benchmark. What has been measured is kept in .bench/results, and is not run again."""

import argparse
import shutil
from collections.abc import Callable
from functools import partial

from . import (
    audits,
    campaigns,
    changes,
    crates,
    defects,
    libraries,
    overhead,
    report,
    scale,
    stateful,
    subjects,
    upkeep,
)
from .defects import Hunt
from .libraries import Entry, one_per_core
from .peers import PEERS, UNSANITIZED
from .subjects import FIRST_FOUR, HALVES, REAL, SHALLOW, UNSEEDED
from .workspace import RESULTS, remembered

TRIALS = (1, 2, 3)


def _libraries() -> None:
    pairs = [(library, engine) for library in REAL for engine in ("fuzzgate", *UNSANITIZED)]
    pairs += [(name, engine) for name in FIRST_FOUR for engine in ("fuzzgate-gcc", "libfuzzer-san")]
    pairs += [(library, "fuzzgate") for library in SHALLOW]
    libraries.measure([Entry(*pair, 30, trial) for trial in TRIALS for pair in pairs])


def _hunts(engine: str, trial: int, without: str = "") -> list[Hunt]:
    return [
        Hunt(half, subject, engine, trial, without)
        for half in HALVES
        for subject in subjects.defects(half)
    ]


def _defects() -> None:
    for engine in ("fuzzgate", "fuzzgate-gcc"):
        defects.measure([hunt for trial in TRIALS for hunt in _hunts(engine, trial)])
    defects.measure(_hunts(defects.PEER, 1))


def _long() -> None:
    engines = ("fuzzgate", *UNSANITIZED)
    libraries.measure([Entry(name, engine, 300, 1) for engine in engines for name in UNSEEDED])


def _means() -> None:
    """Trial by trial, so that a drift in the machine's speed favours no means."""
    for trial in TRIALS:
        for off in ("", *report.MEANS):
            libraries.measure(
                [Entry(name, "fuzzgate", report.MEANS_SECONDS, trial, off) for name in UNSEEDED]
            )
            defects.measure(_hunts("fuzzgate", trial, off))


def _overhead() -> None:
    for trial in TRIALS:
        for jobs in (1, 2):
            remembered(f"overhead/cores-{jobs}-{trial}", partial(overhead.cores, jobs, trial))
    remembered("overhead/start", overhead.start)
    remembered("overhead/share", overhead.engine_share)


def _memory() -> None:
    remembered("overhead/memory", overhead.memory)


def _upkeep() -> None:
    for count in (10_000, 100_000):
        remembered(f"upkeep/many-{count}", partial(upkeep.many_inputs, count))
    one_per_core(
        lambda one: remembered(f"upkeep/crash-{one.name}", partial(upkeep.crash_size, one)),
        subjects.defects("first"),
    )


PARTS: dict[str, Callable[[], None]] = {
    "libraries": _libraries,
    "defects": _defects,
    "overhead": _overhead,
    "upkeep": _upkeep,
    "crates": partial(crates.measure, TRIALS),
    "changes": changes.measure,
    "stateful": partial(stateful.measure, TRIALS),
    "means": _means,
    "long": _long,
    "memory": _memory,
    "kills": campaigns.measure_kills,
    "sharing": campaigns.measure_sharing,
    "audits": partial(audits.measure, TRIALS),
    "scale": scale.measure,
}


def _forget_ours(parts: list[str]) -> None:
    for part in parts:
        for path in (RESULTS / part).glob("*"):
            if path.name in (*PEERS, crates.PEER):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}, or publish")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="measure fuzzgate afresh on the libraries and defects, and reuse the peers' results",
    )
    arguments = parser.parse_args()
    parts = arguments.parts or (["libraries", "defects"] if arguments.quick else list(PARTS))
    if unknown := set(parts) - {*PARTS, "publish"}:
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if arguments.quick:
        _forget_ours(parts)
    for part in parts:
        PARTS.get(part, report.publish)()
    print(report.tables())


main()
