"""The established engines: how each is built and run for a fixed time on one core."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .compile import Recipe
from .subjects import MAX_LEN
from .workspace import CLANG, Command

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@dataclass
class Trial:
    binary: Path
    folder: Path  # holds `corpus`, with the seeds if there are any
    seconds: float
    seed: int


@dataclass
class Outcome:
    executions: int
    corpus: list[Path]


def run_for(
    command: Command, folder: Path, seconds: float, env: dict[str, str], grace: float = 3
) -> str:
    """Runs a peer that should stop by itself after `seconds`, and returns the end of its log."""
    log = folder / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            process.wait(seconds + grace)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return log.read_bytes()[-100_000:].decode(errors="replace")


def _last_number(pattern: str, text: str) -> int:
    numbers = re.findall(pattern, text)
    return int(numbers[-1]) if numbers else 0


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.is_file()]


def _libfuzzer(*flags: str) -> Callable[[Trial], Outcome]:
    def run(trial: Trial) -> Outcome:
        deadline = time.monotonic() + trial.seconds
        executions = 0
        seed = trial.seed * 1000
        # libFuzzer stops at its first crash, so it is restarted until its time is used.
        while (left := round(deadline - time.monotonic())) >= 1:
            seed += 1
            limits = [f"-max_total_time={left}", f"-max_len={MAX_LEN}", "-timeout=1"]
            command = [str(trial.binary), *limits, f"-seed={seed}", "-print_final_stats=1", *flags]
            log = run_for([*command, "corpus"], trial.folder, left, {})
            executions += _last_number(r"number_of_executed_units: (\d+)", log)
        return Outcome(executions, _files(trial.folder / "corpus"))

    return run


def _afl(trial: Trial) -> Outcome:
    if not _files(trial.folder / "corpus"):
        (trial.folder / "corpus" / "start").write_bytes(b"\n")  # it refuses an empty corpus
    switches = "NO_UI SKIP_CPUFREQ NO_AFFINITY I_DONT_CARE_ABOUT_MISSING_CRASHES FAST_CAL"
    limits = ["-V", str(round(trial.seconds)), "-G", str(MAX_LEN), "-s", str(trial.seed)]
    command = ["afl-fuzz", "-i", "corpus", "-o", "out", *limits, "--", str(trial.binary)]
    run_for(command, trial.folder, trial.seconds, {f"AFL_{s}": "1" for s in switches.split()})
    out = trial.folder / "out" / "default"
    executions = _last_number(r"execs_done\s+: (\d+)", (out / "fuzzer_stats").read_text())
    return Outcome(executions, _files(out / "queue"))


def _honggfuzz(trial: Trial) -> Outcome:
    limits = ["--run_time", str(round(trial.seconds)), "-F", str(MAX_LEN), "-t", "1", "-n", "1"]
    command = ["honggfuzz", "-i", "corpus", "-P", "-v", *limits, "--", str(trial.binary)]
    log = run_for(command, trial.folder, trial.seconds, {})
    return Outcome(_last_number(r"Summary iterations:(\d+)", log), _files(trial.folder / "corpus"))


@dataclass
class Peer:
    program: str
    recipe: Recipe
    run: Callable[[Trial], Outcome]

    def installed(self) -> bool:
        return shutil.which(self.program) is not None


LIBFUZZER = Recipe("libfuzzer", CLANG, ["-O2", "-fsanitize=fuzzer"])
LIBFUZZER_SANITIZED = Recipe("libfuzzer-san", CLANG, ["-O1", "-fsanitize=fuzzer", *SANITIZERS])
# Debian's AFL++ solves compares by splitting them; its cmplog solved none in a trial.
AFL = Recipe("afl", "afl-clang-fast", ["-O2", "-fsanitize=fuzzer"], env={"AFL_LLVM_LAF_ALL": "1"})
HONGGFUZZ = Recipe("honggfuzz", "hfuzz-clang", ["-O2"], env={"HFUZZ_CC_PATH": CLANG})

PEERS = {
    "libfuzzer": Peer(CLANG, LIBFUZZER, _libfuzzer()),
    "libfuzzer-vp": Peer(CLANG, LIBFUZZER, _libfuzzer("-use_value_profile=1")),
    "afl": Peer("afl-fuzz", AFL, _afl),
    "honggfuzz": Peer("honggfuzz", HONGGFUZZ, _honggfuzz),
    "libfuzzer-san": Peer(CLANG, LIBFUZZER_SANITIZED, _libfuzzer()),
}
UNSANITIZED = list(PEERS)[:4]
