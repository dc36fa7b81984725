"""How many published bugs each engine finds, with ASan and UBSan, and how soon."""

import contextlib
import math
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import bug_judge, ours, peers
from .bug_judge import UNLISTED, Judge
from .bug_list import HALF, TARGETS
from .choice import Choice
from .figures import lead, markdown, median, spread
from .libraries import one_per_core
from .peers import PEERS, UNSANITIZED
from .subjects import Subject
from .workspace import CLANG, WORK, Result, fresh_folder, stored

SECONDS = 120
ENGINES = ("fuzzgate", *UNSANITIZED)
# The judge shares the engine's core, so during a trial it takes only this many inputs at a time.
JUDGED_AT_A_POLL = 4


@dataclass
class Hunt:
    target: str
    engine: str
    seconds: int
    trial: int

    def key(self) -> str:
        return f"bugs/{self.engine}/{self.target}-{self.seconds}s-{self.trial}"


def pattern(target: str, engine: str, seconds: int) -> str:
    return f"bugs/{engine}/{target}-{seconds}s-*"


class Watch:
    """Judges what an engine saves. A bug's time is when the first input for it was on disk."""

    def __init__(self, name: str, saved: Callable[[], Iterable[Path]], wanted: Iterable[str]):
        self._judge = Judge(TARGETS[name])
        self._saved = saved
        self._wanted = set(wanted)
        self._ages: dict[Path, float] = {}
        self._verdicts: dict[Path, str | None] = {}
        self._started = time.time()

    def _waiting(self) -> list[Path]:
        """The inputs that are not judged yet, the oldest first."""
        for path in self._saved():
            if path not in self._ages:
                with contextlib.suppress(FileNotFoundError):  # it was being renamed
                    self._ages[path] = path.stat().st_mtime - self._started
        waiting = (path for path in self._ages if path not in self._verdicts)
        return sorted(waiting, key=lambda path: self._ages[path])

    def finished(self) -> bool:
        # A file of the last second may not be whole yet.
        whole = [p for p in self._waiting() if self._ages[p] < time.time() - self._started - 1]
        for path in whole[:JUDGED_AT_A_POLL]:
            self._verdicts[path] = self._judge.bug(path)
        return self._wanted <= set(self._verdicts.values())

    def result(self, seconds: int) -> Result:
        for path in self._waiting():
            if self._ages[path] <= seconds and not self._wanted <= set(self._verdicts.values()):
                self._verdicts[path] = self._judge.bug(path)
        found: dict[str, float] = {}
        for path, bug in self._verdicts.items():
            if bug and self._ages[path] <= seconds:
                found.setdefault(bug, round(self._ages[path], 2))
        return {"saved": len(self._ages), "bugs": len(self._wanted & set(found)), "found": found}


def old_subject(name: str) -> Subject:
    return TARGETS[name].checked(TARGETS[name].tree())


def watch_ours(hunt: Hunt, command: Sequence[str], folder: Path, bugs: Iterable[str]) -> Result:
    """Runs a fuzzgate command whose state is in `folder`, until it has found the bugs."""
    watch = Watch(hunt.target, partial(ours.finding_inputs, folder), bugs)
    limits = [f"--time={hunt.seconds}", "--jobs=1", f"--seed={hunt.trial}"]
    log = peers.run_for([*command, *limits], folder, hunt.seconds, {}, finished=watch.finished)
    if not any(ours.grown(folder).glob("*")):
        raise SystemExit(f"bench: fuzzgate kept no input in {folder}:\n{log[-2000:]}")
    return watch.result(hunt.seconds)


def _hunt(hunt: Hunt) -> Result:
    folder = fresh_folder(WORK / "trials" / hunt.key())
    subject, bugs = old_subject(hunt.target), TARGETS[hunt.target].bugs
    if hunt.engine in PEERS:
        peer = PEERS[hunt.engine]
        trial = peer.trial(subject, folder, hunt.seconds, hunt.trial, sanitized=True)
        watch = Watch(hunt.target, partial(peers.crashes, folder), bugs)
        trial.finished = watch.finished
        outcome = peer.run(trial)
        result = watch.result(hunt.seconds)
        if not outcome.executions and not result["saved"]:
            raise SystemExit(f"bench: {hunt.engine} ran no input; see {folder}")
    else:
        ours.prepare(subject, folder, CLANG, leaks=False)
        result = watch_ours(hunt, ours.command(folder, "run"), folder, bugs)
    shutil.rmtree(folder)
    return result


def chosen(choice: Choice) -> list[str]:
    return [name for name, target in TARGETS.items() if choice.has(name, HALF[target.project])]


def hunt_all(choice: Choice, names: list[str], engines: list[str]) -> None:
    for name in names:
        bug_judge.check_seeds(name, TARGETS[name])
        for engine in engines:
            if engine in PEERS:
                PEERS[engine].builds(old_subject(name), sanitized=True)
            else:
                warm = fresh_folder(WORK / "trials" / "warm")
                ours.prepare(old_subject(name), warm, CLANG, leaks=False)
    one_per_core(
        lambda hunt: choice.remembered(hunt.key(), hunt.engine, partial(_hunt, hunt)),
        [
            Hunt(name, engine, choice.box(SECONDS), trial)
            for trial in choice.trial_numbers()
            for name in names
            for engine in engines
        ],
    )


def measure(choice: Choice) -> None:
    hunt_all(choice, chosen(choice), choice.engines_of(ENGINES))


def times(results: Iterable[Result], bug: str) -> list[float]:
    """One for each trial; a miss is endless."""
    return [result["found"].get(bug, math.inf) for result in results]


def cell(seconds: Sequence[float]) -> str:
    found = [one for one in seconds if one < math.inf]
    if not found:
        return f"0 of {len(seconds)}" if seconds else "-"
    span = f" ({min(found):.1f}-{max(found):.1f})" if len(found) > 1 else ""
    return f"{len(found)} of {len(seconds)}, {median(found):.1f} s{span}"


def _counts(trials: Iterable[list[float]]) -> list[float]:
    """The bugs found in each trial that every target has."""
    return [sum(one < math.inf for one in trial) for trial in zip(*trials, strict=False)]


def _usually(seconds: Sequence[float]) -> bool:
    return 2 * sum(one < math.inf for one in seconds) > len(seconds)


def table(half: str, choice: Choice) -> str:
    names = [name for name, target in TARGETS.items() if HALF[target.project] == half]
    results = {
        name: [stored(pattern(name, engine, choice.box(SECONDS))) for engine in ENGINES]
        for name in names
    }
    by_bug = {
        f"{name} {bug}": [times(trials, bug) for trials in results[name]]
        for name in names
        for bug in TARGETS[name].bugs
    }
    rows = [[bug, *map(cell, engines)] for bug, engines in by_bug.items()]
    mine, *theirs = (_counts(engine) for engine in zip(*by_bug.values(), strict=True))
    rows.append([f"found in a trial, of {len(by_bug)}", *map(spread, (mine, *theirs))])
    text = markdown([f"{half} half: trials that found it, and when", *ENGINES], rows)
    if mine and any(theirs):
        lost = [
            bug
            for bug, (own, *others) in by_bug.items()
            if not _usually(own) and any(map(_usually, others))
        ]
        unlisted = {
            (name, bug)
            for name, engines in results.items()
            for trials in engines
            for result in trials
            for bug in result["found"]
            if bug.startswith(UNLISTED)
        }
        text += (
            f"\nfuzzgate finds **{lead(mine, theirs):.2f}** times as many as the best peer. "
            f"Found in most trials by a peer and not by fuzzgate: {', '.join(lost) or 'none'}. "
            f"{len(unlisted)} other stacks were clean on a fixed version, and do not count.\n"
        )
    return text
