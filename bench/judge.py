"""Counts the branches that a corpus takes, on one llvm-cov build that no engine has seen."""

import json
import os
import subprocess
from pathlib import Path

from .compile import Recipe, build
from .subjects import HARNESSES, Subject
from .workspace import CLANG, check, fresh_folder

RECIPE = Recipe(
    "judge",
    CLANG,
    ["-O1", "-fprofile-instr-generate", "-fcoverage-mapping"],
    link=[str(HARNESSES / "judge_main.c")],
)
CHECKPOINTS = (1 / 30, 1 / 10, 1 / 5, 1 / 3, 1 / 2, 3 / 4, 1.0)


def branches(binary: Path, profiles: Path, harness: Path = HARNESSES) -> int:
    merged = profiles / "merged"
    check(["llvm-profdata-19", "merge", "-o", merged, *profiles.glob("*.profraw")])
    export = check(["llvm-cov-19", "export", "-summary-only", f"-instr-profile={merged}", binary])
    files = json.loads(export)["data"][0]["files"]
    left_out = (str(HARNESSES.parent), str(harness))
    own = [entry for entry in files if not entry["filename"].startswith(left_out)]
    return sum(int(entry["summary"]["branches"]["covered"]) for entry in own)


def curve(
    subject: Subject, corpus: list[Path], started: float, seconds: int, scratch: Path
) -> list[tuple[float, int]]:
    """Branches over time, from the moments at which the corpus files were written."""
    binary = build(subject, RECIPE)
    profiles = fresh_folder(scratch / "profiles")
    env = {**os.environ, "LLVM_PROFILE_FILE": f"{profiles}/%m.profraw"}
    waiting = {path: path.stat().st_mtime - started for path in corpus}
    harness = subject.sources[0].parent
    points = []
    for fraction in CHECKPOINTS:
        due = [p for p, age in waiting.items() if age <= fraction * seconds or fraction == 1]
        for path in due:
            del waiting[path]
        names = "".join(f"{path}\n" for path in due).encode()
        subprocess.run([binary], input=names, env=env, capture_output=True, check=True)
        points.append((round(fraction * seconds, 1), branches(binary, profiles, harness)))
    return points
