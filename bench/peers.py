"""The established engines: how each is built and run for a fixed time on one core."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import tools
from .compile import Recipe, build
from .subjects import HARNESSES, MAX_LEN, Subject
from .workspace import CLANG, Command

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# No engine needs the names in its reports, and a leak is none of the bugs.
QUICK_REPORTS = "symbolize=0:detect_leaks=0:abort_on_error=1:allocator_may_return_null=1"
POLL_SECONDS = 5
STOP_SECONDS = 3


def _never() -> bool:
    return False


@dataclass
class Trial:
    binary: Path
    folder: Path  # holds `corpus`, with the seeds if there are any
    seconds: float
    seed: int
    max_len: int = MAX_LEN
    helpers: Sequence[Path] = ()  # the peer's further builds
    sanitized: bool = False
    finished: Callable[[], bool] = field(default=_never)  # is asked every POLL_SECONDS


@dataclass
class Outcome:
    executions: int
    corpus: list[Path]


def run_for(
    command: Command,
    folder: Path,
    seconds: float,
    env: dict[str, str],
    grace: float = 3,
    finished: Callable[[], bool] = _never,
) -> str:
    """Runs an engine that should stop by itself after `seconds`, and returns the end of its log."""
    log = folder / "log"
    deadline = time.monotonic() + seconds + grace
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
        while not _ends(process, min(POLL_SECONDS, deadline - time.monotonic())):
            if time.monotonic() >= deadline or finished():
                break
    finally:
        # The first signal lets an engine free its shared memory.
        for number in (signal.SIGINT, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, number)
            _ends(process, STOP_SECONDS)
    return log.read_bytes()[-100_000:].decode(errors="replace")


def _ends(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(max(seconds, 0))
    return process.returncode is not None


def _run(trial: Trial, command: Command, env: dict[str, str], grace: float = 3) -> str:
    (trial.folder / "crashes").mkdir(exist_ok=True)
    if trial.sanitized:
        env = {**env, "ASAN_OPTIONS": QUICK_REPORTS, "UBSAN_OPTIONS": QUICK_REPORTS}
    env = {**env, "TMPDIR": str(trial.folder)}
    return run_for(command, trial.folder, trial.seconds, env, grace, trial.finished)


def _last_number(pattern: str, text: str) -> int:
    numbers = re.findall(pattern, text)
    return int(numbers[-1]) if numbers else 0


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("[!.]*") if path.is_file()]


def crashes(folder: Path) -> list[Path]:
    """What any peer has saved so far in the folder of its trial."""
    return [*_files(folder / "crashes"), *folder.glob("out/default/crashes/id*")]


KEEP_GOING = [
    "-fork=1",
    *(f"-ignore_{event}=1" for event in ("crashes", "timeouts", "ooms")),
    "-artifact_prefix=crashes/",
]


def _libfuzzer(*flags: str) -> Callable[[Trial], Outcome]:
    def command(trial: Trial, seconds: float, seed: int) -> list[str]:
        limits = [f"-max_total_time={round(seconds)}", f"-max_len={trial.max_len}", "-timeout=1"]
        return [str(trial.binary), *limits, f"-seed={seed}", "-print_final_stats=1", *flags]

    def run(trial: Trial) -> Outcome:
        seed = trial.seed * 1000
        if trial.sanitized:
            words = [*command(trial, trial.seconds, seed), *KEEP_GOING, "-detect_leaks=0", "corpus"]
            log = _run(trial, words, {}, grace=0)
            return Outcome(_last_number(r"#(\d+): cov", log), _files(trial.folder / "corpus"))
        # Where crashes are rare, one process that is restarted after each is quicker than -fork.
        deadline = time.monotonic() + trial.seconds
        executions = 0
        while (left := round(deadline - time.monotonic())) >= 1:
            seed += 1
            log = run_for([*command(trial, left, seed), "corpus"], trial.folder, left, {})
            executions += _last_number(r"number_of_executed_units: (\d+)", log)
        return Outcome(executions, _files(trial.folder / "corpus"))

    return run


def run_afl(trial: Trial, fuzzer: Sequence[str], arguments: Sequence[str] = ()) -> Outcome:
    if not _files(trial.folder / "corpus"):
        (trial.folder / "corpus" / "start").write_bytes(b"\n")  # it refuses an empty corpus
    switches = "NO_UI SKIP_CPUFREQ NO_AFFINITY I_DONT_CARE_ABOUT_MISSING_CRASHES FAST_CAL"
    limits = ["-V", str(round(trial.seconds)), "-G", str(trial.max_len), "-s", str(trial.seed)]
    command = [*fuzzer, "-i", "corpus", "-o", "out", *limits, "--", str(trial.binary), *arguments]
    log = _run(trial, command, {f"AFL_{switch}": "1" for switch in switches.split()})
    out = trial.folder / "out" / "default"
    if not (out / "fuzzer_stats").exists():
        raise SystemExit(f"bench: AFL++ did not start in {trial.folder}:\n{log[-2000:]}")
    executions = _last_number(r"execs_done\s+: (\d+)", (out / "fuzzer_stats").read_text())
    return Outcome(executions, _files(out / "queue"))


def _afl(trial: Trial) -> Outcome:
    cmplog, *sampled = trial.helpers
    fuzzer = [str(tools.afl() / "afl-fuzz"), "-c", str(cmplog), "-t", "1000+"]
    fuzzer += [word for binary in sampled for word in ("-w", str(binary))]
    words = trial.binary.with_name("dictionary")
    if words.exists() and words.stat().st_size:
        fuzzer += ["-x", str(words)]
    return run_afl(trial, fuzzer)


def _honggfuzz(trial: Trial) -> Outcome:
    limits = ["--run_time", str(round(trial.seconds)), "-F", str(trial.max_len), "-t", "1"]
    places = ["-i", "corpus", "--crashdir", "crashes"]
    command = [str(tools.honggfuzz() / "honggfuzz"), *places, "-P", "-v", "-n", "1", *limits]
    log = _run(trial, [*command, "--", str(trial.binary)], {})
    return Outcome(_last_number(r"Summary iterations:(\d+)", log), _files(trial.folder / "corpus"))


def _libafl(trial: Trial) -> Outcome:
    """It takes no time limit, no random seed and no limit on the length of inputs."""
    log = _run(trial, [str(trial.binary), *KEEP_GOING, "-timeout=1", "corpus"], {}, grace=0)
    return Outcome(_last_number(r"executions: (\d+)", log), _files(trial.folder / "corpus"))


def _checked(recipe: Recipe, sanitized: bool) -> Recipe:
    flags = ["-O1", *SANITIZERS] if sanitized else ["-O2"]
    name = f"{recipe.name}-san" if sanitized else recipe.name
    return replace(recipe, name=name, flags=[*flags, *recipe.flags])


def _adapted(recipe: Recipe, sanitized: bool, *defines: str) -> list[Recipe]:
    if sanitized:
        recipe.flags += ["-DLLVMFuzzerTestOneInput=adapted_harness", *defines]
        recipe.link.insert(0, str(HARNESSES / "adapter.c"))
    return [_checked(recipe, sanitized)]


def _libfuzzer_recipes(sanitized: bool) -> list[Recipe]:
    return [_checked(Recipe("libfuzzer", CLANG, ["-fsanitize=fuzzer"]), sanitized)]


def _afl_recipes(sanitized: bool) -> list[Recipe]:
    """It fuzzes without sanitizers, and runs each input with a new path on a build with them."""

    def recipe(name: str, env: dict[str, str], checked: bool = False) -> Recipe:
        compiler = str(tools.afl() / "afl-clang-fast")
        return _checked(Recipe(name, compiler, ["-fsanitize=fuzzer"], env=env), checked)

    fast = recipe("afl++", {"AFL_LLVM_DICT2FILE": "{folder}/dictionary"})
    cmplog = recipe("afl++-cmplog", {"AFL_LLVM_CMPLOG": "1"})
    sampled = recipe("afl++", {"AFL_LLVM_ONLY_FSRV": "1"}, checked=True)
    return [fast, cmplog, *([sampled] if sanitized else [])]


def _honggfuzz_recipes(sanitized: bool) -> list[Recipe]:
    """The crate lacks honggfuzz's compiler wrapper, so these flags do its work."""
    hooked = "bcmp memcmp memmem strcasecmp strcasestr strcmp strcpy strncasecmp strncmp strstr"
    coverage = "-fsanitize-coverage=trace-pc-guard,trace-cmp,trace-div,indirect-calls"
    flags = [coverage, *(f"-fno-builtin-{name}" for name in hooked.split())]
    link = [f"-Wl,--wrap={name}" for name in hooked.split()]
    link += [f"-Wl,-u,LIBHFUZZ_module_{name}" for name in ("instrument", "memorycmp")]
    link += [str(tools.honggfuzz() / archive) for archive in tools.HONGGFUZZ_ARCHIVES]
    return _adapted(Recipe("honggfuzz", CLANG, flags, link), sanitized, "-DFOR_HONGGFUZZ")


def _libafl_recipes(sanitized: bool) -> list[Recipe]:
    link = [str(tools.libafl()), "-lstdc++"]
    return _adapted(Recipe("libafl", CLANG, ["-fsanitize=fuzzer-no-link"], link), sanitized)


@dataclass
class Peer:
    recipes: Callable[[bool], list[Recipe]]  # with sanitizers or without
    run: Callable[[Trial], Outcome]

    def builds(self, subject: Subject, sanitized: bool = False) -> list[Path]:
        return [build(subject, recipe) for recipe in self.recipes(sanitized)]

    def trial(
        self, subject: Subject, folder: Path, seconds: int, seed: int, sanitized: bool = False
    ) -> Trial:
        """Builds the subject if need be, and lays out its seeds in `folder`."""
        subject.copy_seeds(folder / "corpus")
        binary, *helpers = self.builds(subject, sanitized)
        return Trial(binary, folder, seconds, seed, subject.max_len(), helpers, sanitized)


(LIBFUZZER,) = _libfuzzer_recipes(False)
(LIBFUZZER_SANITIZED,) = _libfuzzer_recipes(True)

PEERS = {
    "libfuzzer": Peer(_libfuzzer_recipes, _libfuzzer()),
    "libfuzzer-vp": Peer(_libfuzzer_recipes, _libfuzzer("-use_value_profile=1")),
    "afl++": Peer(_afl_recipes, _afl),
    "honggfuzz": Peer(_honggfuzz_recipes, _honggfuzz),
    "libafl": Peer(_libafl_recipes, _libafl),
    "libfuzzer-san": Peer(lambda _: [LIBFUZZER_SANITIZED], _libfuzzer()),
}
UNSANITIZED = list(PEERS)[:5]
