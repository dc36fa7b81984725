"""The processes of a run, and the memory that they hold."""

import re
import statistics
from pathlib import Path

from .workspace import FUZZGATE

STRETCH_MINUTES = 5
MEMORY_COLUMNS = ["supervisor", "workers", "shared", "all", "all, at most"]


def mebibytes(pid: int, file: str, field: str) -> float:
    try:
        found = re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)
    except OSError:
        return 0
    return int(found.group(1)) / 1024 if found else 0


def status(pid: int) -> list[str]:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["", "0"]


def name(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/comm").read_text().strip()
    except OSError:
        return ""


def family(root: int) -> list[int]:
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    parents = {pid: int(status(pid)[1]) for pid in pids}
    members = [root]
    for member in members:
        members += [pid for pid in pids if parents[pid] == member]
    return members


def _supervises(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/exe").readlink().name == FUZZGATE.name
    except OSError:
        return False


def sample(root: int) -> tuple[float, float, float]:
    """Without program text, whose share depends on what else the machine runs."""
    supervisor = workers = shared = 0.0
    for pid in family(root):
        private = mebibytes(pid, "smaps_rollup", "Pss_Anon")
        shared += mebibytes(pid, "smaps_rollup", "Pss_Shmem")
        if _supervises(pid):
            supervisor += private
        else:
            workers += private
    return supervisor, workers, shared


def summary(samples: list[tuple[float, float, float]]) -> list[float]:
    """A figure for each of MEMORY_COLUMNS."""
    wholes = [sum(one) for one in samples]
    medians = [statistics.median(column) for column in (*zip(*samples, strict=True), wholes)]
    return [round(figure, 1) for figure in (*medians, max(wholes))]
