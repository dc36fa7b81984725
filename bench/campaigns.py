"""A long campaign that is killed again and again; its status on a huge corpus; merging shards."""

import hashlib
import json
import os
import shutil
import signal
import statistics
import time
from functools import partial
from pathlib import Path

from . import ours
from .processes import family, sample, summary
from .subjects import LIBRARIES, defects
from .workspace import CLANG, WORK, Result, check, fresh_folder, remembered, timed

MINUTES = 30
KILLS = 5
INPUTS = 1_000_000
SHARD_INPUTS = 200


def _project(name: str) -> Path:
    """expat, which gains edges for long, beside a target with a defect."""
    project = fresh_folder(WORK / "trials" / name)
    ours.prepare(LIBRARIES["expat"](), project, CLANG)
    config = json.loads((project / "fuzzgate.yaml").read_text())
    faulty = next(one for one in defects("first") if one.name == "off_by_one")
    config["targets"]["faulty"] = {"sources": list(map(str, faulty.sources)), "weight": 0.2}
    (project / "fuzzgate.yaml").write_text(json.dumps(config))
    return project


def _own(project: Path, *words: str) -> list[str]:
    """With the project for its root, which is what a campaign copies."""
    return [ours.command(project)[0], *words, "-C", str(project), "--json"]


def _ask(project: Path, *words: str) -> Result:
    answer: Result = json.loads(check(_own(project, "campaign", *words)))
    return answer


def _edges(status: Result) -> int:
    return int(sum(target.get("edges", 0) for target in status["targets"]))


def _edges_on_disk(project: Path) -> int:
    """What the corpus alone reaches: the seeds of a replay."""
    config = json.loads((project / "fuzzgate.yaml").read_text())
    config["targets"]["subject"]["seeds"] = [".fuzzgate/corpus/subject"]
    (project / "replay.yaml").write_text(json.dumps(config))
    words = ["replay", "subject", "--config=replay.yaml", "--state=judge", "--time=1h"]
    targets = json.loads(check(_own(project, *words)))["targets"]
    return int(next(one["edges"] for one in targets if one["name"] == "subject"))


def _killed() -> Result:
    project = _project("campaign")
    started = _ask(project, "start", f"--time={MINUTES}m", "--jobs=1")
    pid, rows = started["pid"], []
    for kill in range(KILLS + 1):
        due = (kill + 1) * MINUTES * 60 / (KILLS + 1) - 5
        samples = []
        while (before := _ask(project, "status", started["id"]))["seconds"]["used"] < due:
            time.sleep(1)
            samples.append(sample(pid))
        for one in family(pid) if kill < KILLS else []:
            os.kill(one, signal.SIGKILL)
        while (after := _ask(project, "status", started["id"]))["state"] == "running":
            time.sleep(0.2)
        edges = next(one["edges"] for one in before["targets"] if one["name"] == "subject")
        listed = json.loads(check(_own(project, "findings", "list")))["findings"]
        counts = [len(before["findings"]), len(listed)]
        rows.append([after["state"], edges, _edges_on_disk(project), *counts, *summary(samples)])
        if kill < KILLS:
            pid = _ask(project, "resume")["pid"]
    return {"rows": rows}


def _status() -> Result:
    project = _project("status")
    started = _ask(project, "start", "--time=15m", "--jobs=1")
    corpus = project / ".fuzzgate" / "corpus" / "subject"
    while not (_edges(_ask(project, "status", started["id"])) and corpus.exists()):
        time.sleep(1)
    command = _own(project, "campaign", "status", started["id"])
    few = statistics.median(timed(command, 0) for _ in range(21))
    for number in range(INPUTS):
        (corpus / hashlib.sha1(b"%d" % number).hexdigest()).touch()
    many = statistics.median(timed(command, 0) for _ in range(21))
    _ask(project, "stop")
    shutil.rmtree(project)
    return {"few": few, "many": many}


def _merge(count: int) -> Result:
    project = _project("merge")
    timed(_own(project, "run", "--time=2", "--state=one"), 1)
    (run,) = (project / "one" / "runs").iterdir()
    receipt = json.loads((run / "receipt.json").read_text())
    for index in range(1, count + 1):
        state = project / f"shard-{index}"
        shutil.copytree(project / "one" / "findings", state / "findings")
        receipt.update(run=f"{run.name}{index}", scope={"shard": f"{index}/{count}"})
        (fresh_folder(state / "runs" / run.name) / "receipt.json").write_text(json.dumps(receipt))
        corpus = fresh_folder(state / "corpus" / "subject")
        for data in (b"%d %d" % (index, number) for number in range(SHARD_INPUTS)):
            (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)
    states = [f"shard-{index}" for index in range(1, count + 1)]
    os.sync()
    times = [timed(_own(project, "merge", f"--state=all-{n}", *states), 1) for n in range(3)]
    return {"seconds": statistics.median(times)}


def measure_kills() -> None:
    remembered("campaigns/killed", _killed)


def measure_sharing() -> None:
    for count in (10, 100):
        remembered(f"campaigns/merge-{count}", partial(_merge, count))
    remembered("campaigns/status", _status)
