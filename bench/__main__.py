"""Runs the benchmark. What has been measured is kept in .bench/results, and is not run again."""

import argparse
import shutil
from collections.abc import Callable
from functools import partial

from . import (
    adoption,
    audits,
    campaigns,
    changes,
    confinement,
    crates,
    defects,
    depth,
    differential,
    draft_bugs,
    drafts,
    go_modules,
    http_services,
    libraries,
    overhead,
    own_engine_subjects,
    own_engines,
    patch_causes,
    programs,
    report,
    scale,
    stateful,
    subjects,
    unseen,
    upkeep,
)
from .choice import HELD_OUT, TUNING, Choice
from .defects import Hunt
from .libraries import Entry, one_per_core
from .peers import PEERS, UNSANITIZED
from .subjects import FIRST_FOUR, HALVES, REAL, SHALLOW, UNSEEDED
from .workspace import RESULTS, remembered
from .yardstick import SUBJECTS, YARDSTICK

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


PARTS: dict[str, Callable[[], object]] = {
    "libraries": _libraries,
    "defects": _defects,
    "overhead": _overhead,
    "upkeep": _upkeep,
    "crates": partial(crates.measure, TRIALS),
    "own-engines": partial(own_engines.measure, own_engine_subjects.SUBJECTS, TRIALS),
    "go": partial(go_modules.measure, TRIALS),
    "go-tests": go_modules.measure_adoption,
    "programs": programs.measure,
    "changes": changes.measure,
    "stateful": partial(stateful.measure, TRIALS),
    "depth": depth.measure,
    "patch-causes": patch_causes.measure,
    "http": partial(http_services.measure, TRIALS),
    "means": _means,
    "long": _long,
    "memory": _memory,
    "kills": campaigns.measure_kills,
    "sharing": campaigns.measure_sharing,
    "audits": partial(audits.measure, TRIALS),
    "scale": scale.measure,
    "confinement": confinement.measure,
    "differential": differential.measure,
    "adoption": adoption.measure,
    "drafts": drafts.measure,
    "draft-bugs": draft_bugs.measure,
}


def _forget_ours(parts: list[str]) -> None:
    for part in parts:
        for path in (RESULTS / part).glob("*"):
            if path.name in (*PEERS, crates.PEER, programs.PEER):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _names(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
        return text.split(",")

    return parse


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join([*YARDSTICK, *PARTS])}, or publish")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="measure fuzzgate afresh, by default on the libraries and defects, and reuse the "
        f"peers' results; {', '.join(YARDSTICK)} get one short trial on the tuning half",
    )
    add = parser.add_argument_group(f"options of {', '.join(YARDSTICK)}").add_argument
    add("--trials", type=_count, default=0)
    add("--seconds", type=_count, default=0, help="the length of a trial")
    add("--engines", type=_names([*unseen.ENGINES]), default=(), help="with commas between them")
    add("--half", choices=(TUNING, HELD_OUT), default="")
    add(
        "--only",
        type=_names(SUBJECTS),
        default=(),
        help="subjects, with commas between them",
    )
    add("--build-only", action="store_true", help="build the subjects, and fuzz nothing")
    return parser


def main() -> None:
    parser = _parser()
    options = vars(parser.parse_intermixed_args())
    named = options.pop("parts")
    choice = Choice(**options)
    parts = named or (["libraries", "defects"] if choice.quick else [*YARDSTICK, *PARTS])
    if unknown := set(parts) - {*YARDSTICK, *PARTS, "publish"}:
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if choice != Choice(quick=choice.quick) and set(parts) - set(YARDSTICK):
        parser.error(f"those options need parts that take them: {', '.join(YARDSTICK)}")
    if choice.quick:
        _forget_ours([part for part in parts if part in PARTS])
    for part in parts:
        if part in YARDSTICK:
            YARDSTICK[part].measure(choice)
        else:
            PARTS.get(part, report.publish)()
    print(report.tables(choice))


main()
