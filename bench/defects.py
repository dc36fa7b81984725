"""How long each engine takes to find each planted defect."""

import shutil
import time
from dataclasses import dataclass

from . import ours
from .compile import build
from .libraries import one_per_core
from .peers import LIBFUZZER_SANITIZED, run_for
from .subjects import MAX_LEN, Subject
from .workspace import WORK, Result, fresh_folder, remembered

SECONDS = 10
PEER = "libfuzzer-san"


@dataclass
class Hunt:
    half: str
    subject: Subject
    engine: str
    trial: int
    without: str = ""

    def key(self) -> str:
        engine = ours.label(self.engine, self.without)
        return f"defects/{engine}/{self.half}/{self.subject.name}-{self.trial}"


def _hunt(hunt: Hunt) -> Result:
    """The seconds are left out if the defect was not found."""
    folder = fresh_folder(WORK / "trials" / hunt.key())
    if hunt.engine == PEER:
        limits = [f"-max_total_time={SECONDS}", f"-max_len={MAX_LEN}", f"-seed={hunt.trial}"]
        command = [str(build(hunt.subject, LIBFUZZER_SANITIZED)), *limits, "-use_value_profile=1"]
        started = time.monotonic()
        run_for(command, folder, SECONDS, {})
        found = any(folder.glob("crash-*")) or any(folder.glob("leak-*"))
        times = [time.monotonic() - started] if found else []
    else:
        ours.prepare(hunt.subject, folder, ours.COMPILERS[hunt.engine], hunt.without)
        findings = ours.run(folder, SECONDS, hunt.trial, "--fail-fast")["findings"]
        times = [found["seconds_to_find"] for found in findings if found["reproduced"]]
    shutil.rmtree(folder)
    return {"seconds": round(min(times), 3)} if times and min(times) <= SECONDS else {}


def measure(hunts: list[Hunt]) -> None:
    for hunt in hunts:
        if hunt.engine == PEER:
            build(hunt.subject, LIBFUZZER_SANITIZED)
    one_per_core(lambda hunt: remembered(hunt.key(), lambda: _hunt(hunt)), hunts)
