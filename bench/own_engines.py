"""What fuzzgate costs a language's own engine: its executions, to those of that engine alone."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .subjects import MAX_LEN
from .workspace import FUZZGATE, WORK, Command, Result, check, fresh_folder, remembered

TIMED_OUT = 124  # the status of timeout(1)


@dataclass(frozen=True)
class Alone:
    """How the engine is started in the project's root. libFuzzer's flags follow the command."""

    command: Command
    env: Mapping[str, str] = field(default_factory=dict)
    stop_signal: str = "USR1"


@dataclass(frozen=True)
class Subject:
    name: str
    language: str
    engine: str
    # Fills an empty folder with a project whose one target has the default `max_len`.
    prepare: Callable[[Path], Alone]
    seconds: int = 20


def _on_core(core: int, command: Command) -> Command:
    return ["taskset", "--cpu-list", str(core), *command]


def _ours(project: Path, seconds: int, core: int, seed: int) -> int:
    flags = [f"--time={seconds}", "--jobs=1", f"--seed={seed}", f"--state=state-{seed}", "--json"]
    receipt = json.loads(
        check(_on_core(core, [FUZZGATE, "run", "--cache=cache", *flags]), cwd=project)
    )
    return int(receipt["targets"][0]["executions"])


def _alone(project: Path, alone: Alone, seconds: int, core: int, seed: int) -> int:
    """Its time includes its start, as the box does. -max_total_time would leave that out."""
    flags = [f"-max_len={MAX_LEN}", f"-seed={seed}", "-print_final_stats=1"]
    corpus = fresh_folder(project.with_name(f"{project.name}-corpus"))
    limit = ["timeout", "--foreground", f"--signal={alone.stop_signal}", "-k", "10", str(seconds)]
    done = subprocess.run(
        _on_core(core, [*limit, *alone.command, corpus, *flags]),
        cwd=project,
        env={**os.environ, **alone.env},
        capture_output=True,
        check=False,
    )
    found = re.search(rb"stat::number_of_executed_units: (\d+)", done.stderr)
    if not found or done.returncode != TIMED_OUT:
        raise SystemExit(f"bench: the engine did not finish:\n{done.stderr.decode()[-4000:]}")
    return int(found[1])


def prepare(subject: Subject) -> tuple[Path, Alone]:
    project = fresh_folder(WORK / "trials" / "own-engines" / subject.name)
    alone = subject.prepare(project)
    check([FUZZGATE, "build", "--cache=cache"], cwd=project)
    return project, alone


def _pair(project: Path, alone: Alone, seconds: int, seed: int) -> Result:
    """Both run at once, on a core each. They change cores from one trial to the next."""
    cores = sorted(os.sched_getaffinity(0))
    with ThreadPoolExecutor(2) as pool:
        ours = pool.submit(_ours, project, seconds, cores[seed % len(cores)], seed)
        theirs = pool.submit(_alone, project, alone, seconds, cores[(seed + 1) % len(cores)], seed)
    return {"ours": ours.result(), "alone": theirs.result()}


def measure(subjects: Sequence[Subject], trials: Sequence[int]) -> None:
    for subject in subjects:
        project, alone = prepare(subject)
        for seed in trials:
            remembered(
                f"own-engines/{subject.name}-{seed}",
                partial(_pair, project, alone, subject.seconds, seed),
            )
