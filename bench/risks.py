"""Whether a run of twice the inputs finds what the receipt's residual risk says it will."""

import shutil
from functools import partial
from itertools import pairwise

from . import ours
from .choice import Choice
from .figures import NAN, markdown, median
from .libraries import one_per_core
from .unseen_libraries import HALF, UNSEEN
from .workspace import CLANG, WORK, Result, fresh_folder, stored

SECONDS = 60  # about the length of the longest run
TRIALS = 3
LENGTHS = (1, 2, 4, 8)
LONGEST_BOX_SECONDS = 3600


def _measure(name: str, seconds: int, trial: int, key: str) -> Result:
    """Counted runs with one random seed, so that each goes over the ground of the one before."""
    folder = fresh_folder(WORK / "trials" / key)
    ours.prepare(UNSEEN[name](), folder, CLANG)
    timed = ours.run(folder, max(1, seconds // LENGTHS[-1]), trial)["targets"][0]
    runs = []
    for length in LENGTHS:
        fresh_folder(folder / "state")
        limit = f"--runs={length * timed['executions']}"
        target = ours.run(folder, LONGEST_BOX_SECONDS, trial, limit)["targets"][0]
        runs.append({"edges": target["edges"], **target["residual_risk"]})
    shutil.rmtree(folder)
    return {"runs": runs}


def _key(name: str, choice: Choice, trial: object) -> str:
    return f"risks/{name}-{choice.box(SECONDS)}s-{trial}"


def measure(choice: Choice) -> None:
    def work(job: tuple[str, int]) -> None:
        key = _key(job[0], choice, job[1])
        run = partial(_measure, job[0], choice.box(SECONDS), job[1], key)
        choice.remembered(key, "fuzzgate", run)

    names = [name for name in UNSEEN if choice.has(name, HALF[name])]
    for name in names:
        ours.prepare(UNSEEN[name](), fresh_folder(WORK / "trials" / "warm"), CLANG)
    one_per_core(work, [(name, trial) for trial in choice.trial_numbers(TRIALS) for name in names])


def _gains(pairs: list[tuple[Result, Result]], saturated: bool) -> str:
    gains = [b["edges"] / a["edges"] - 1 for a, b in pairs if a["saturated"] == saturated]
    if not gains:
        return "-"
    return f"{median(gains):.1%} ({min(gains):.1%} to {max(gains):.1%}), {len(gains)} times"


def table(half: str, choice: Choice) -> str:
    rows = []
    for name in (name for name in UNSEEN if HALF[name] == half):
        results = stored(_key(name, choice, "*"))
        pairs = [pair for result in results for pair in pairwise(result["runs"])]
        foretold = sum(a["recent_edges"] for a, _ in pairs) if pairs else NAN
        found = sum(b["edges"] - a["edges"] for a, b in pairs) if pairs else NAN
        counts = [f"{foretold:.0f}", f"{found:.0f}", f"{found / (foretold or NAN):.2f}"]
        rows.append([name, *counts, _gains(pairs, True), _gains(pairs, False)])
    gains = [f'gain after "{words}"' for words in ("saturated", "more time would pay")]
    return markdown([f"{half} half", "new edges estimated", "found", "ratio", *gains], rows)
