"""Says which published bug an input shows. It is the same for every engine."""

import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from .compile import Recipe, build
from .peers import SANITIZERS
from .real_bugs import Stack, Target
from .workspace import CLANG, WORK

# libFuzzer only feeds it one file. Without optimisation, no function is missing from a stack.
RECIPE = Recipe("bug-judge", CLANG, ["-O0", *SANITIZERS], link=["-fsanitize=fuzzer"])
INPUT_SECONDS = 5
TOP_FRAMES = 8
# An engine can save thousands of inputs for one crash, and only its first ones set a time.
TRIES_FOR_A_STACK = 20
FAULT = re.compile(r"ERROR: AddressSanitizer: \S+|runtime error|ERROR: libFuzzer: deadly signal")
FRAME = re.compile(r" in (?:\w+::)*(\w+).* (\S+?):\d+")
UNLISTED = "unlisted"


def _report(binary: Path, file: Path, symbolize: bool = False) -> str | None:
    """What the program prints if it does not end well on the input."""
    options = f"symbolize={symbolize:d}:detect_leaks=0:print_stacktrace=1:handle_abort=1"
    env = {**os.environ, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options}
    env["ASAN_SYMBOLIZER_PATH"] = "/usr/lib/llvm-19/bin/llvm-symbolizer"
    command = [str(binary), f"-timeout={INPUT_SECONDS}", "-detect_leaks=0", str(file.absolute())]
    with tempfile.TemporaryDirectory() as folder:  # a harness that crashes leaves its files
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    return done.stderr.decode(errors="replace") if done.returncode else None


def _first_stack(report: str) -> list[str]:
    """The frames of the fault, and not those of the block's allocation."""
    stack = re.search(r"(^ +#\d+ .*\n)+", report, re.MULTILINE)
    return stack[0].splitlines() if stack else []


def functions(report: str, own_files: Container[str]) -> list[str]:
    """A generated parser names its grammar without a folder, so files are known by their names."""
    frames = (FRAME.search(frame) for frame in _first_stack(report))
    return [frame[1] for frame in frames if frame and Path(frame[2]).name in own_files]


@dataclass
class Builds:
    old: Path
    fixed: Path
    one_fix: dict[str, Path]


def builds(target: Target) -> Builds:
    def of(tree: Path) -> Path:
        return build(target.checked(tree), RECIPE)

    one_fix = {bug: of(target.tree(bug)) for bug in target.fixes()}
    return Builds(of(target.tree()), of(target.fixed()), one_fix)


def check_seeds(name: str, target: Target) -> None:
    """A seed that fails would give a bug away, or stop an engine before it starts."""
    built = builds(target)
    empty = WORK / "empty"
    empty.touch()
    for seed in [empty, *target.subject(target.tree()).seeds]:
        for binary in (built.old, built.fixed, *built.one_fix.values()):
            if _report(binary, seed) is not None:
                report = _report(binary, seed, symbolize=True)
                raise SystemExit(f"bench: {name} fails on its seed {seed}:\n{report}")


class Judge:
    """Judges the inputs of one trial."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._files = {path.name for path in target.tree().rglob("*")}
        self._builds = builds(target)
        self._tries: Counter[str] = Counter()
        self._named: dict[str, str] = {}

    def bug(self, file: Path) -> str | None:
        """The input has to fail on the old version, and be clean on the fixed one.

        If it fits no bug of the list, its name is UNLISTED and the top of its stack.
        """
        report = _report(self._builds.old, file) or ""
        fault = FAULT.search(report)
        if not fault:
            return None
        offsets = re.findall(r"\+0x\w+", "".join(_first_stack(report)[:TOP_FRAMES]))
        stack = " ".join([fault[0], *offsets])
        self._tries[stack] += 1
        if self._tries[stack] > TRIES_FOR_A_STACK or _report(self._builds.fixed, file) is not None:
            return None
        for bug, binary in self._builds.one_fix.items():
            if _report(binary, file) is None:
                return bug
        if stack not in self._named:
            self._named[stack] = self._by_stack(file)
        return self._named[stack]

    def _by_stack(self, file: Path) -> str:
        report = _report(self._builds.old, file, symbolize=True) or ""
        names = functions(report, self._files)
        for bug, evidence in self._target.bugs.items():
            if isinstance(evidence, Stack) and evidence.shown_by(report, names):
                return bug
        return " ".join([UNLISTED, *names[:3]])
