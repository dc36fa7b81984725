"""Where the benchmark keeps its files, and the results that make it resumable."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / ".bench"
RESULTS = WORK / "results"
FUZZGATE = ROOT / "build" / "fuzzgate"
CLANG = "clang-19"

Result = dict[str, Any]
Command = Sequence[str | Path]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Runs a command that has to succeed, and returns its output."""
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, check=False)
    if done.returncode != 0:
        tail = (done.stdout + done.stderr).decode(errors="replace")[-4000:]
        raise SystemExit(f"bench: {command[0]} exited with {done.returncode}:\n{tail}")
    return done.stdout.decode(errors="replace")


def timed(command: Command, status: int | None = None) -> float:
    """The seconds that a command takes. It has to exit with `status`, if that is given."""
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, check=False)
    if status not in (None, done.returncode):
        raise SystemExit(f"bench: {command[0]} exited with {done.returncode}")
    return time.monotonic() - started


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def commit_all(folder: Path) -> None:
    """Makes the folder a repository with one commit."""
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "-q"], ["add", "--all", "--force"], ["commit", "-qm", "base"]):
        check([*git, *words], cwd=folder)


def remembered(key: str, measure: Callable[[], Result]) -> Result:
    """The stored result for `key`; measured and stored first if there is none."""
    path = RESULTS / f"{key}.json"
    if not path.exists():
        result = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(result))
        partial.replace(path)
        say(f"{key}: { {k: v for k, v in result.items() if not isinstance(v, list | dict)} }")
    stored: Result = json.loads(path.read_text())
    return stored


def stored(pattern: str) -> list[Result]:
    return [json.loads(path.read_text()) for path in sorted(RESULTS.glob(f"{pattern}.json"))]
