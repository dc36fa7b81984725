"""What fuzzgate itself costs: the supervisor, the start, the engine, a second core, memory."""

import os
import re
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

from . import ours
from .compile import build
from .peers import LIBFUZZER, LIBFUZZER_SANITIZED
from .processes import STRETCH_MINUTES, mebibytes, sample, status, summary
from .subjects import LIBRARIES, MAX_LEN
from .workspace import CLANG, FUZZGATE, WORK, Command, Result, check, fresh_folder, timed

SECONDS = 20
MEMORY_MINUTES = 20


def _project(name: str) -> Path:
    project = fresh_folder(WORK / "trials" / name)
    ours.prepare(LIBRARIES["expat"](), project, CLANG)
    return project


def _start(project: Path, *flags: str) -> subprocess.Popen[bytes]:
    command = ours.command(project, "run", *flags)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cores(jobs: int, seed: int) -> Result:
    project = _project("cores")
    process = _start(project, f"--time={SECONDS}", f"--jobs={jobs}", f"--seed={seed}")
    time.sleep(SECONDS - 0.2)
    cpu = sum(map(int, status(process.pid)[11:13])) / os.sysconf("SC_CLK_TCK")
    peak = mebibytes(process.pid, "status", "VmHWM")
    process.wait()
    executions = ours.receipt(project, "report")["targets"][0]["executions"]
    return {"executions": executions, "cpu": cpu / SECONDS, "mebibytes": peak}


def start() -> Result:
    """Whole runs of one execution, which take longer than the way to it."""
    commands: dict[str, Command] = {
        "ours": ours.command(_project("start"), "run", "--runs=1"),
        "peer": [build(LIBRARIES["expat"](), LIBFUZZER_SANITIZED), "-runs=1"],
    }
    return {
        name: statistics.median(timed(command) for _ in range(9))
        for name, command in commands.items()
    }


def _samples(command: Command, binary: Path, folder: Path) -> Counter[str]:
    """By function, for the processes that run `binary`."""
    data = folder / "perf.data"
    check(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-o", data, "--", *command], cwd=folder)
    script = check(["perf", "script", "-i", data, "-F", "pid,ip,sym,dso", "--no-demangle"])
    rows = [line.split(maxsplit=3) for line in script.splitlines()]
    pids = {row[0] for row in rows if row[-1] == f"({binary})"}
    return Counter(row[2] for row in rows if row[0] in pids)


def engine_share() -> Result:
    project = _project("share")
    fast = Path(ours.receipt(project, "build")["targets"][0]["builds"]["fast"])
    peer = build(LIBRARIES["expat"](), LIBFUZZER)
    symbols = check(["nm", "--defined-only", FUZZGATE.with_name("libfuzzgate.a")])
    engine = {line.split()[-1] for line in symbols.splitlines() if line}
    mine = _samples(ours.command(project, "run", f"--time={SECONDS}", "--jobs=1"), fast, project)
    theirs = _samples([peer, f"-max_total_time={SECONDS}", f"-max_len={MAX_LEN}"], peer, project)
    copying = re.compile(r"^__mem(move|cpy|set|chr)")  # the target's too, which errs against us
    engine |= set(filter(copying.match, mine))
    of_peer = re.compile(r"fuzzer|Fuzzer[^T]|__sanitizer")
    return {
        "ours": sum(n for name, n in mine.items() if name in engine) / mine.total(),
        "peer": sum(n for name, n in theirs.items() if of_peer.search(name)) / theirs.total(),
    }


def memory() -> Result:
    """Beside each stretch's own figures stand the corpus on disk, and the peer's memory."""
    project, seconds = _project("memory"), MEMORY_MINUTES * 60 + 2
    binary = build(LIBRARIES["expat"](), LIBFUZZER_SANITIZED)
    command: Command = [binary, f"-max_total_time={seconds}", f"-max_len={MAX_LEN}"]
    stretches = []
    with (
        _start(project, f"--time={seconds}", "--jobs=1") as process,
        subprocess.Popen(command, cwd=project, stderr=subprocess.DEVNULL) as peer,
    ):
        for _ in range(MEMORY_MINUTES // STRETCH_MINUTES):
            end, samples, theirs = time.monotonic() + STRETCH_MINUTES * 60, [], []
            while time.monotonic() < end:
                time.sleep(1)
                samples.append(sample(process.pid))
                theirs.append(sum(sample(peer.pid)))
            corpus = sum(path.stat().st_size for path in ours.corpus(project)) / 2**20
            stretches.append(
                [*summary(samples), round(corpus, 1), round(statistics.median(theirs), 1)]
            )
    return {"stretches": stretches}
