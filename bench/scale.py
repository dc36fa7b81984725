"""Time and memory at a usual size, and at ten times it."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .workspace import FUZZGATE, WORK, Result, check, fresh_folder, remembered

HARNESS = """#include <fuzzgate.h>
#include <stdio.h>
#include <string.h>
static volatile int sink;
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 2 && data[0] == 'x') sink = 1;
    %s
    return 0;
}
"""
NAMED_CHECK = """char name[16];
    if (size == 8 && snprintf(name, sizeof name, "c%.8s", (const char *)data))
        fuzzgate_fail(name, "no");"""
PRINTS = """static char line[100000];
    fwrite(memset(line, 'a', sizeof line), 1, sizeof line, stderr);"""


def _project(body: str, targets: int = 1) -> Path:
    """The targets share one build, since the compiler is not what is measured."""
    project = fresh_folder(WORK / "trials" / "scale")
    (project / "t.c").write_text(HARNESS % body)
    config = {f"t{number}": {"sources": ["t.c"]} for number in range(targets)}
    (project / "fuzzgate.yaml").write_text(json.dumps({"targets": config}))
    check([FUZZGATE, "build", "t0"], cwd=project)
    return project


def _cost(project: Path, status: int, *words: str) -> list[float]:
    """Seconds, and the peak MiB of the largest process. A child of ours would inherit our peak."""
    peak = project / "peak"
    command = ["time", "--quiet", "--format=%M", f"--output={peak}", str(FUZZGATE), *words]
    started = time.monotonic()
    with (project / "out").open("wb") as out:
        ended = subprocess.call(command, cwd=project, stdout=out, stderr=subprocess.DEVNULL)
    if ended != status:
        raise SystemExit(f"bench: {' '.join(words)} ended with {ended}; see {project}/out")
    return [time.monotonic() - started, int(peak.read_text()) / 1024]


def _targets(count: int) -> Result:
    return {"`run --runs 5000`": _cost(_project("", count), 0, "run", "--runs=5000", "--time=1h")}


def _findings(count: int) -> Result:
    project = _project(NAMED_CHECK)
    seeds = fresh_folder(project / "fuzz" / "seeds" / "t0")
    for number in range(count):
        (seeds / str(number)).write_text(f"{number:08}")
    result = {"`replay`": _cost(project, 1, "replay", "--time=1h", "--json")}
    if len(json.loads((project / "out").read_text())["findings"]) != count:
        raise SystemExit(f"bench: the replay has not {count} findings; see {project}/out")
    result["`findings list`"] = _cost(project, 0, "findings", "list")
    result["`report --format html`"] = _cost(project, 0, "report", "--format=html")
    shutil.rmtree(project)
    return result


def _output(megabytes: int) -> Result:
    words = ["run", f"--runs={10 * megabytes}", "--jobs=1", "--time=1h"]
    return {"`run`": _cost(_project(PRINTS), 0, *words)}


JOBS: dict[str, tuple[Callable[[int], Result], int]] = {
    "targets": (_targets, 50),
    "findings": (_findings, 1000),
    "MB printed": (_output, 100),
}


def measure() -> None:
    for name, (job, usual) in JOBS.items():
        for size in (usual, 10 * usual):
            remembered(f"scale/{name}-{size}", partial(job, size))
