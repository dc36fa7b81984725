"""What an audit costs when its model is of no use."""

import json
import shutil
from functools import partial

from . import ours
from .libraries import one_per_core
from .subjects import LIBRARIES
from .workspace import CLANG, FUZZGATE, WORK, Result, check, fresh_folder, remembered

SECONDS = 15
NAMES = ("libyaml", "expat")
USELESS = ["sh", "-c", """echo '{"inputs": [{"text": "'$$'"}], "words": ["x"]}'"""]


def _trial(name: str, seed: int) -> Result:
    """The library is committed in the project, since only that is ranked and sent."""
    subject = LIBRARIES[name]()
    project = fresh_folder(WORK / "trials" / f"audit-{name}-{seed}")
    ours.prepare(subject, project, CLANG)
    text = (project / "fuzzgate.yaml").read_text()
    for folder in (WORK / "sources" / name, subject.sources[0].parent):
        shutil.copytree(folder, project / folder.name, ignore=shutil.ignore_patterns(".git"))
        text = text.replace(str(folder), folder.name)
    config = {**json.loads(text), "audit": {"backend": {"command": USELESS}}}
    (project / "fuzzgate.yaml").write_text(json.dumps(config))
    check(["git", "init", "-q"], cwd=project)
    check(["git", "add", "-f", name, subject.sources[0].parent.name], cwd=project)
    flags = [f"--time={SECONDS}", "--jobs=1", f"--seed={seed}", "--json"]
    arms = json.loads(check([FUZZGATE, "audit", "--compare", *flags], cwd=project))["arms"]
    shutil.rmtree(project)
    return {"fuzzing": arms[0]["branches"], "audit": arms[2]["branches"], "calls": arms[2]["calls"]}


def measure(trials: tuple[int, ...]) -> None:
    one_per_core(
        lambda job: remembered(f"audits/{job[0]}-{job[1]}", partial(_trial, *job)),
        [(name, seed) for seed in trials for name in NAMES],
    )
