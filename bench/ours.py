"""Runs fuzzgate on a subject, as a user would: from a configuration file."""

import json
import subprocess
from pathlib import Path

from .subjects import Subject
from .workspace import CLANG, FUZZGATE, WORK, Result, check

COMPILERS = {"fuzzgate": CLANG, "fuzzgate-gcc": "gcc"}


def label(engine: str, without: str) -> str:
    """The name under which an engine's results are stored when one means is turned off."""
    return f"{engine}-without-{without}" if without else engine


def command(
    project: Path, *words: str, root: Path = WORK, cache: Path = WORK / "cache"
) -> list[str]:
    """Trials that have one root share their builds."""
    places = ["--config", project / "fuzzgate.yaml", "--state", project / "state"]
    return [*map(str, [FUZZGATE, *words, "-C", root, *places, "--cache", cache])]


def configure(subject: Subject, project: Path, compiler: str, **keys: object) -> None:
    """Writes a project with one target named `subject`, which also gets the keys."""
    seeds = project / "seeds"
    subject.copy_seeds(seeds)
    target = {
        "sources": [str(path) for path in subject.sources],
        "cflags": ["-w", *subject.cflags],
        "ldflags": subject.ldflags,
        "compiler": compiler,
        "max_len": subject.max_len(),
        "seeds": [str(seeds)],
        **keys,
    }
    if subject.program:
        target["program"] = subject.program
    (project / "fuzzgate.yaml").write_text(json.dumps({"targets": {"subject": target}}))


def prepare(
    subject: Subject, project: Path, compiler: str, without: str = "", leaks: bool = True
) -> None:
    """Writes the project, and builds it."""
    keys: Result = {"disable_means": [without] if without else []}
    configure(subject, project, compiler, **keys, **({} if leaks else {"leaks": False}))
    check(command(project, "build"))


def receipt(project: Path, *words: str) -> Result:
    return receipt_of(command(project, *words, "--json"))


def receipt_of(words: list[str]) -> Result:
    done = subprocess.run(words, capture_output=True, check=False)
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


def finding_inputs(project: Path) -> list[Path]:
    """Each finding's first input, its minimised one, and those that it keeps for other callers."""
    kept = (project / "state" / "findings").glob("*/**/[!.]*")
    return [path for path in kept if path.is_file() and path.name not in ("log", "finding.json")]
