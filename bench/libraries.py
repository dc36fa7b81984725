"""Branches and executions on real libraries: every engine, the same time, one core each."""

import os
import queue
import shutil
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import judge, ours
from .compile import build
from .peers import PEERS
from .subjects import LIBRARIES, Subject
from .workspace import WORK, Result, fresh_folder, remembered

Job = TypeVar("Job")


@dataclass
class Entry:
    library: str
    engine: str
    seconds: int
    trial: int
    without: str = ""

    def key(self) -> str:
        engine = ours.label(self.engine, self.without)
        return f"libraries/{engine}/{self.library}-{self.seconds}s-{self.trial}"


def one_per_core(work: Callable[[Job], object], jobs: Iterable[Job]) -> None:
    """Runs the jobs side by side; each, with every process it starts, is held to one core."""
    cores: queue.Queue[int] = queue.Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    with ThreadPoolExecutor(
        cores.qsize(), initializer=lambda: os.sched_setaffinity(0, {cores.get()})
    ) as pool:
        list(pool.map(work, jobs))


def _run_peer(entry: Entry, subject: Subject, folder: Path) -> tuple[Result, list[Path], float]:
    peer = PEERS[entry.engine]
    trial = peer.trial(subject, folder, entry.seconds, entry.trial)
    started = time.time()
    outcome = peer.run(trial)
    return {"executions": outcome.executions}, outcome.corpus, started


def _run_ours(entry: Entry, subject: Subject, folder: Path) -> tuple[Result, list[Path], float]:
    ours.prepare(subject, folder, ours.COMPILERS[entry.engine], entry.without)
    started = time.time()
    receipt = ours.run(folder, entry.seconds, entry.trial)
    target = receipt["targets"][0]
    names = ("executions", "sanitized_executions", "seconds", "sanitized_seconds", "means")
    result = {name: target[name] for name in names}
    return {**result, "findings": len(receipt["findings"])}, ours.corpus(folder), started


def run_trial(entry: Entry, subject: Subject, key: str) -> Result:
    folder = fresh_folder(WORK / "trials" / key)
    run = _run_peer if entry.engine in PEERS else _run_ours
    result, corpus, started = run(entry, subject, folder)
    if not result["executions"]:
        raise SystemExit(f"bench: {entry.engine} ran no input; see {folder}")
    curve = judge.curve(subject, corpus, started, entry.seconds, folder)
    shutil.rmtree(folder)
    return {**result, "branches": curve[-1][1], "corpus": len(corpus), "curve": curve}


def build_for(engine: str, subject: Subject) -> None:
    """Trials run side by side, so whatever they need is built before them."""
    build(subject, judge.RECIPE)
    if engine in PEERS:
        PEERS[engine].builds(subject)
    else:
        ours.prepare(subject, fresh_folder(WORK / "trials" / "warm"), ours.COMPILERS[engine])


def measure(entries: list[Entry]) -> None:
    for library, engine in sorted({(entry.library, entry.engine) for entry in entries}):
        build_for(engine, LIBRARIES[library]())

    def work(entry: Entry) -> None:
        key = entry.key()
        remembered(key, lambda: run_trial(entry, LIBRARIES[entry.library](), key))

    one_per_core(work, entries)
