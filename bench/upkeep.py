"""Replaying and minimising, beside libFuzzer with the same sanitizers."""

import hashlib
import os
import random
import shutil

from . import ours
from .compile import build
from .peers import LIBFUZZER_SANITIZED, run_for
from .subjects import LIBRARIES, Subject
from .workspace import CLANG, WORK, Result, fresh_folder, timed

MINIMIZE_SECONDS = 5
PADDING_BYTES = 2000


def _variations(parents: list[bytes], count: int) -> set[bytes]:
    chance = random.Random(count)
    inputs: set[bytes] = set()
    while len(inputs) < count:
        one, other = chance.choices(parents, k=2)
        inputs.add(one[: chance.randint(0, len(one))] + other[chance.randint(0, len(other)) :])
    return inputs


def many_inputs(count: int) -> Result:
    """Seconds for each command, on splices of a corpus that was grown for expat."""
    subject = LIBRARIES["expat"]()
    project = fresh_folder(WORK / "trials" / "many")
    ours.prepare(subject, project, CLANG)
    ours.run(project, 60, 1, "--runs=1000000")
    seeds, corpus = project / "seeds", ours.grown(project)
    for data in _variations([path.read_bytes() for path in sorted(ours.corpus(project))], count):
        (seeds / hashlib.sha1(data).hexdigest()).write_bytes(data)
    shutil.rmtree(corpus)
    shutil.copytree(seeds, corpus)
    peer = build(subject, LIBFUZZER_SANITIZED)
    os.sync()
    result = {
        "replay": timed(ours.command(project, "replay", "--time=1h"), 0),
        "peer_replay": timed([peer, "-runs=0", seeds], 0),
        "peer_minimize": timed([peer, "-merge=1", fresh_folder(project / "merged"), seeds], 0),
        "minimize": timed(ours.command(project, "corpus", "minimize"), 0),
    }
    shutil.rmtree(project)
    return result


def crash_size(subject: Subject) -> Result:
    """Bytes after minimising a crash with noise after it. Empty if there is no such crash."""
    project = fresh_folder(WORK / "trials" / "minimize" / subject.name)
    ours.prepare(subject, project, CLANG)
    findings = ours.run(project, 10, 1, "--fail-fast")["findings"]
    if not findings:
        return {}
    crash = project / "crash"
    original = (WORK / findings[0]["original"]).read_bytes()
    crash.write_bytes(original + random.Random(1).randbytes(PADDING_BYTES))
    shutil.rmtree(project / "state")
    findings = ours.receipt(project, "probe", "subject", str(crash))["findings"]
    if not findings:
        return {}
    limit = f"--time={MINIMIZE_SECONDS}"
    mine = ours.receipt(project, "findings", "minimize", findings[0]["id"], limit)["input_bytes"]
    flags = ["-minimize_crash=1", f"-max_total_time={MINIMIZE_SECONDS}"]
    command = [str(build(subject, LIBFUZZER_SANITIZED)), *flags, str(crash)]
    run_for(command, project, MINIMIZE_SECONDS, {"ASAN_OPTIONS": "symbolize=0"}, grace=0)
    theirs = min(path.stat().st_size for path in [crash, *project.glob("minimized-from-*")])
    return {"start": crash.stat().st_size, "ours": mine, "peer": theirs}
