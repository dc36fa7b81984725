"""Runs fuzzgate on a subject, as a user would: from a configuration file."""

import json
import shutil
import subprocess
from pathlib import Path

from .subjects import MAX_LEN, Subject
from .workspace import CLANG, FUZZGATE, WORK, Result, check

COMPILERS = {"fuzzgate": CLANG, "fuzzgate-gcc": "gcc"}


def label(engine: str, without: str) -> str:
    """The name under which an engine's results are stored when one means is turned off."""
    return f"{engine}-without-{without}" if without else engine


def command(project: Path, *words: str) -> list[str]:
    """All trials have one root, and so share their builds."""
    places = ["--config", project / "fuzzgate.yaml", "--state", project / "state"]
    return [*map(str, [FUZZGATE, *words, "-C", WORK, *places, "--cache", WORK / "cache"])]


def prepare(subject: Subject, project: Path, compiler: str, without: str = "") -> None:
    """Writes a project with one target named `subject`, and builds it."""
    seeds = project / "seeds"
    seeds.mkdir()
    for seed in subject.seeds:
        shutil.copy(seed, seeds)
    target = {
        "sources": [str(path) for path in subject.sources],
        "cflags": ["-w", *subject.cflags],
        "compiler": compiler,
        "max_len": MAX_LEN,
        "seeds": [str(seeds)],
        "disable_means": [without] if without else [],
    }
    (project / "fuzzgate.yaml").write_text(json.dumps({"targets": {"subject": target}}))
    check(command(project, "build"))


def receipt(project: Path, *words: str) -> Result:
    done = subprocess.run(command(project, *words, "--json"), capture_output=True, check=False)
    if done.returncode not in (0, 1, 3):
        raise SystemExit(f"bench: fuzzgate exited with {done.returncode}:\n{done.stderr.decode()}")
    parsed: Result = json.loads(done.stdout)
    return parsed


def run(project: Path, seconds: int, seed: int, *flags: str) -> Result:
    """On one core, unless the flags say otherwise."""
    return receipt(project, "run", f"--time={seconds}", "--jobs=1", f"--seed={seed}", *flags)


def grown(project: Path) -> Path:
    return project / "state" / "corpus" / "subject"


def corpus(project: Path) -> list[Path]:
    return [*grown(project).glob("[0-9a-f]*"), *(project / "seeds").iterdir()]
