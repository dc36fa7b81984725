"""Steps per second on the review workflow, beside a Hypothesis state machine."""

import json
import shutil
import sys
from functools import partial

from .libraries import one_per_core
from .workspace import FUZZGATE, ROOT, WORK, Result, check, fresh_folder, remembered

SECONDS = 15
EXAMPLE = ROOT / "examples" / "review"


def _trial(trial: int) -> Result:
    project = fresh_folder(WORK / "trials" / f"stateful-{trial}")
    shutil.copytree(EXAMPLE, project, dirs_exist_ok=True)
    flags = [f"--time={SECONDS}", "--jobs=1", f"--seed={trial}", "--json"]
    receipt = json.loads(check([FUZZGATE, "run", *flags], cwd=project))
    machine = ROOT / "bench" / "review_machine.py"
    peer = float(check([sys.executable, "-B", machine, str(SECONDS)], cwd=project))
    return {"ours": receipt["targets"][0]["steps"] / receipt["seconds"]["used"], "peer": peer}


def measure(trials: tuple[int, ...]) -> None:
    one_per_core(lambda trial: remembered(f"stateful/{trial}", partial(_trial, trial)), trials)
