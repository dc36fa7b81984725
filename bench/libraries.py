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
from .peers import PEERS, Trial
from .subjects import LIBRARIES, Subject
from .workspace import WORK, Result, fresh_folder, remembered, say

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
    corpus = fresh_folder(folder / "corpus")
    for seed in subject.seeds:
        shutil.copy(seed, corpus)
    trial = Trial(build(subject, peer.recipe), folder, entry.seconds, entry.trial)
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


def _measure(entry: Entry) -> Result:
    subject = LIBRARIES[entry.library]()
    folder = fresh_folder(WORK / "trials" / entry.key())
    run = _run_peer if entry.engine in PEERS else _run_ours
    result, corpus, started = run(entry, subject, folder)
    curve = judge.curve(subject, corpus, started, entry.seconds, folder)
    shutil.rmtree(folder)
    return {**result, "branches": curve[-1][1], "corpus": len(corpus), "curve": curve}


def measure(entries: list[Entry]) -> None:
    absent = {name for name, peer in PEERS.items() if not peer.installed()}
    for name in absent & {entry.engine for entry in entries}:
        say(f"{name} is left out: {PEERS[name].program} is not on PATH")
    entries = [entry for entry in entries if entry.engine not in absent]
    for library, engine in sorted({(entry.library, entry.engine) for entry in entries}):
        subject = LIBRARIES[library]()
        build(subject, judge.RECIPE)
        if engine in PEERS:
            build(subject, PEERS[engine].recipe)
        else:
            ours.prepare(subject, fresh_folder(WORK / "trials" / "warm"), ours.COMPILERS[engine])
    one_per_core(lambda entry: remembered(entry.key(), lambda: _measure(entry)), entries)
