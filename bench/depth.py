"""How deep a short run of a model gets, with no weights, and whether it meets arrays' ends."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .figures import markdown, spread
from .libraries import one_per_core
from .workspace import FUZZGATE, ROOT, WORK, Result, fresh_folder, remembered, stored

SEEDS = range(1, 11)
REVIEW, OWN = ROOT / "examples" / "review", ROOT / "bench" / "workflows"
WORKFLOWS = {
    "review": (REVIEW / "fuzz" / "review.lua", REVIEW / "py" / "serve.py"),
    **{model.parent.name: (model, model.with_name("serve.py")) for model in OWN.glob("*/*.lua")},
}
POINTERS = [
    *((name, "path") for name in ("add", "remove", "replace", "move", "copy", "test")),
    *((name, "from") for name in ("move", "copy")),
]
FAULTS = [(*pointer, spelling) for spelling in ("dash", "index") for pointer in POINTERS]


@dataclass(frozen=True)
class Trial:
    workflow: str
    seed: int
    fault: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"depth/{self.workflow}/{'-'.join(self.fault) or 'sound'}/{self.seed}"


def _project(trial: Trial) -> Path:
    project = fresh_folder(WORK / "trials" / trial.key)
    model, server = WORKFLOWS[trial.workflow]
    for path in (model, server, REVIEW / "py" / "patching.py", *OWN.glob("*.py")):
        shutil.copy(path, project)
    python = [sys.executable, "-S"]
    other = ["off_by_one.py", server.name, *trial.fault] if trial.fault else [server.name]
    sides = {"sound": [*python, server.name], "other": [*python, *other]}
    target = {"model": model.name, "implementations": sides}
    (project / "fuzzgate.yaml").write_text(json.dumps({"version": 1, "targets": {"t": target}}))
    return project


def _play(trial: Trial) -> Result:
    project = _project(trial)
    flags = ["--episodes=40", "--steps=40", "--time=300", "--fail-fast", f"--seed={trial.seed}"]
    done = subprocess.run(
        [FUZZGATE, "run", "--json", *flags], cwd=project, capture_output=True, check=False
    )
    receipt = json.loads(done.stdout)
    if receipt["findings"] and not trial.fault:
        raise SystemExit(f"bench: {project} has no fault, but a finding")
    shutil.rmtree(project)
    rows = receipt["targets"][0]["stats"]
    accepted = {row["name"]: row["accepted"] for row in rows if not row.get("held")}
    return {
        "found": any(one["class"] == "divergence" for one in receipt["findings"]),
        "least": min(accepted.values()),
        "accepted": accepted,
    }


def measure() -> None:
    trials = [
        Trial(workflow, seed, fault)
        for fault in ((), *FAULTS)
        for workflow in WORKFLOWS
        for seed in SEEDS
    ]
    one_per_core(lambda trial: remembered(trial.key, partial(_play, trial)), trials)


def table() -> str:
    rows = []
    for workflow in sorted(WORKFLOWS):
        sound = stored(f"depth/{workflow}/sound/*")
        trials = [stored(f"depth/{workflow}/{'-'.join(fault)}/*") for fault in FAULTS]
        found = [sum(one["found"] for one in runs) for runs in trials if len(runs) == len(SEEDS)]
        if not sound or not found:
            return ""
        rows.append(
            [
                workflow,
                str(len(sound[0]["accepted"])),
                spread([one["least"] for one in sound]),
                f"{sum(one['least'] >= 40 for one in sound)} of {len(sound)}",
                f"{sum(found)} of {len(found) * len(SEEDS)}",
                f"{min(found)} of {len(SEEDS)}",
            ]
        )
    heading = ["actions", "least accepted", "seeds with all at 40", "faults found", "hardest fault"]
    return markdown(["workflow", *heading], rows)
