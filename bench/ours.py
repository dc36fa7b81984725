"""Runs fuzzgate on a subject, as a user would: from a configuration file."""

import json
import shutil
import subprocess
from pathlib import Path

from .subjects import MAX_LEN, Subject
from .workspace import CLANG, FUZZGATE, WORK, Result, check

COMPILERS = {"fuzzgate": CLANG, "fuzzgate-gcc": "gcc"}


def command(project: Path, *words: str) -> list[str]:
    return [str(FUZZGATE), *words, "-C", str(project), "--cache", str(WORK / "cache")]


def prepare(subject: Subject, project: Path, compiler: str, without: str = "") -> None:
    """Writes a project with one target named `subject`, and builds it."""
    target = {
        "sources": [str(path) for path in subject.sources],
        "cflags": ["-w", *subject.cflags],
        "ldflags": ["-lm"],
        "compiler": compiler,
        "max_len": MAX_LEN,
        "disable_means": [without] if without else [],
    }
    (project / "fuzzgate.yaml").write_text(
        json.dumps({"version": 1, "targets": {"subject": target}})
    )
    seeds = project / "fuzz" / "seeds" / "subject"
    seeds.mkdir(parents=True)
    for seed in subject.seeds:
        shutil.copy(seed, seeds)
    check(command(project, "build"))


def receipt(project: Path, *words: str) -> Result:
    done = subprocess.run(command(project, *words, "--json"), capture_output=True, check=False)
    if done.returncode not in (0, 1, 3):
        raise SystemExit(f"bench: fuzzgate exited with {done.returncode}:\n{done.stderr.decode()}")
    parsed: Result = json.loads(done.stdout)
    return parsed


def corpus(project: Path) -> list[Path]:
    folders = (project / ".fuzzgate" / "corpus" / "subject", project / "fuzz" / "seeds" / "subject")
    return [path for folder in folders for path in folder.glob("*")]
