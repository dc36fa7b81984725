"""What confinement costs: executions a second, to those where the kernel refuses it."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import ours
from .subjects import LIBRARIES, REAL
from .workspace import CLANG, ROOT, WORK, Result, check, fresh_folder, remembered

SECONDS = 10
PAIRS = 7
REFUSING = WORK / "old_kernel.so"


def _project(library: str, name: str = "confined") -> Path:
    project = fresh_folder(WORK / "trials" / "confinement" / name)
    ours.prepare(LIBRARIES[library](), project, CLANG)
    return project


def _fastest() -> Result:
    rates = {
        name: ours.run(_project(name), SECONDS, 1)["targets"][0]["executions"] for name in REAL
    }
    library = max(rates, key=lambda name: int(rates[name]))
    return {"library": library, "runs": rates[library]}


def _rate(project: Path, runs: int, seed: int, confined: bool) -> float:
    """Executions for each second of CPU time of the whole command, its start included."""
    env = {} if confined else {"LD_PRELOAD": str(REFUSING), "LANDLOCK": "0"}
    flags = [f"--runs={runs}", "--time=10m", "--jobs=1", f"--seed={seed}", "--json"]
    core = str(min(os.sched_getaffinity(0)))
    command = ["taskset", "--cpu-list", core, *ours.command(project, "run", *flags)]
    with subprocess.Popen(
        command, env={**os.environ, **env}, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        receipt = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    if ("landlock" in receipt["confinement"]) != confined:
        raise SystemExit(f"bench: the run's confinement was {receipt['confinement']}")
    return float(receipt["targets"][0]["executions"] / (usage.ru_utime + usage.ru_stime))


def _pair(fastest: Result, seed: int) -> Result:
    """Both make the same inputs, and share one core at the same time. One after the other, they
    would differ by a third from the machine's changing speed alone."""
    projects = [_project(fastest["library"], name) for name in ("confined", "unconfined")]
    # Without Landlock, fuzzgate would otherwise copy the project.
    config = json.loads((projects[1] / "fuzzgate.yaml").read_text())
    config["targets"]["subject"]["writable"] = ["."]
    (projects[1] / "fuzzgate.yaml").write_text(json.dumps(config))
    with ThreadPoolExecutor(2) as pool:
        confined, unconfined = pool.map(
            _rate, projects, [fastest["runs"]] * 2, [seed] * 2, [True, False]
        )
    return {"library": fastest["library"], "confined": confined, "unconfined": unconfined}


def measure() -> None:
    fastest = remembered("confinement/fastest", _fastest)
    source = ROOT / "tests" / "e2e" / "old_kernel.c"
    check([CLANG, "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", REFUSING])
    for seed in range(1, PAIRS + 1):
        remembered(f"confinement/pair-{seed}", partial(_pair, fastest, seed))
