"""How many known divergences of two JSON Patch libraries a run finds, and in how many findings."""

import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

from .figures import markdown, spread
from .libraries import one_per_core
from .workspace import FUZZGATE, ROOT, WORK, Result, fresh_folder, remembered, stored

SEEDS = range(1, 4)
STEPS = (6_000, 20_000)
# For each cause, documents with a patch that shows it.
CAUSES = json.loads(Path(__file__).with_suffix(".json").read_text())


def _project(name: str) -> Path:
    project = fresh_folder(WORK / "trials" / f"patch-causes-{name}")
    shutil.copytree(ROOT / "examples" / "json-patch", project, dirs_exist_ok=True)
    shutil.copytree(ROOT / ".tools" / "node_modules", project / "node_modules")
    return project


def _finding_ids(project: Path, *words: str) -> list[str]:
    done = subprocess.run(
        [FUZZGATE, *words, "--json"], cwd=project, capture_output=True, check=False
    )
    if done.returncode != 1:
        raise SystemExit(f"bench: `{words[0]}` in {project} exited with {done.returncode}")
    return [finding["id"] for finding in json.loads(done.stdout)["findings"]]


def _ids_of_causes() -> Result:
    project = _project("known")

    def probe(document: object, patch: object) -> str:
        steps = [
            {"method": "create", "params": {"doc": document}},
            {"method": "patch", "params": {"id": "$1", "patch": patch}},
        ]
        (project / "trace").write_text("".join(json.dumps(step) + "\n" for step in steps))
        return _finding_ids(project, "probe", "patch", "trace")[0]

    return {name: [probe(*case) for case in cases] for name, cases in CAUSES.items()}


def _play(steps: int, seed: int) -> Result:
    flags = [f"--runs={steps}", f"--seed={seed}", "--time=600"]
    return {"ids": _finding_ids(_project(f"{steps}-{seed}"), "run", *flags)}


def measure() -> None:
    remembered("patch-causes/known", _ids_of_causes)
    one_per_core(
        lambda job: remembered(f"patch-causes/{job[0]}-{job[1]}", partial(_play, *job)),
        [(steps, seed) for steps in STEPS for seed in SEEDS],
    )


def table() -> str:
    rows = []
    for known in stored("patch-causes/known"):
        listed = {one for ids in known.values() for one in ids}
        for steps in STEPS:
            runs = [set(run["ids"]) for run in stored(f"patch-causes/{steps}-*")]
            found = [sum(not run.isdisjoint(ids) for ids in known.values()) for run in runs]
            counts = (found, [len(run) for run in runs], [len(run - listed) for run in runs])
            rows.append([f"{steps:,}", *(spread([*count]) for count in counts)])
    heading = ["steps", f"causes found, of {len(CAUSES)}", "findings", "of those, not on the list"]
    return markdown(heading, rows)
