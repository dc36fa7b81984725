"""The wait for the first execution, beside one libFuzzer build with sanitizers, on one core."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import ours, sources
from .choice import TUNING, Choice
from .compile import build, compile_file, folder_of, link
from .figures import geometric_mean, markdown, median, values
from .libraries import one_per_core
from .peers import LIBFUZZER_SANITIZED, SANITIZERS
from .unseen_libraries import HALF as LIBRARY_HALF
from .unseen_libraries import UNSEEN
from .workspace import CLANG, WORK, Result, check, fresh_folder

TRIALS = 3
SECONDS = 10  # a shorter run makes all its builds before the first input
HALF = {**LIBRARY_HALF, "libpng": TUNING}
STATES = {"nothing": "from nothing", "edit": "after an edit"}


@dataclass
class Project:
    """Its fuzzgate.yaml is written. Each of the peer's builds returns the program."""

    edited: Path
    first_build: Callable[[], Path]
    next_build: Callable[[], Path]


def _library(name: str, folder: Path) -> Project:
    """The file of median size is the one that is edited, in a copy."""
    whole = UNSEEN[name]()
    by_size = sorted(whole.sources[1:], key=lambda path: path.stat().st_size)
    original = by_size[len(by_size) // 2]
    index = whole.sources.index(original)
    subject = replace(whole, cflags=[*whole.cflags, f"-iquote{original.parent}"], seeds=[])
    subject.sources[index] = Path(shutil.copy(original, folder))
    ours.configure(subject, folder, CLANG)
    shutil.rmtree(folder_of(subject, LIBFUZZER_SANITIZED), ignore_errors=True)

    def next_build() -> Path:
        compile_file(subject, LIBFUZZER_SANITIZED, index)
        return link(subject, LIBFUZZER_SANITIZED)

    return Project(subject.sources[index], partial(build, subject, LIBFUZZER_SANITIZED), next_build)


def _libpng(folder: Path) -> Project:
    """Both sides use its own CMake build."""
    shutil.copytree(sources.fetch("libpng1.6"), folder, symlinks=True, dirs_exist_ok=True)
    harness = "contrib/oss-fuzz/libpng_read_fuzzer.cc"
    target = {"project": "CMakeLists.txt", "harness": harness, "compiler": CLANG}
    (folder / "fuzzgate.yaml").write_text(json.dumps({"targets": {"subject": target}}))
    out = fresh_folder(folder.with_name(f"{folder.name}-peer"))
    flags = ["-g", "-O1", *SANITIZERS, "-fsanitize=fuzzer-no-link"]

    def next_build() -> Path:
        check(["cmake", "--build", out, "--target", "png_static"])
        libraries = [f"{out}/libpng16.a", "-lz", "-fsanitize=fuzzer"]
        check(["clang++-19", out / "harness.o", *flags, *libraries, "-o", out / "fuzzer"])
        return out / "fuzzer"

    def first_build() -> Path:
        settings = [f"-DCMAKE_C_COMPILER={CLANG}", f"-DCMAKE_C_FLAGS={' '.join(flags)}"]
        check(["cmake", "-S", folder, "-B", out, *settings])
        check(["cmake", "--build", out, "--target", "png_static"])
        includes = [f"-I{folder}", f"-I{out}"]
        check([CLANG, *flags, *includes, "-c", folder / harness, "-o", out / "harness.o"])
        return next_build()

    return Project(folder / "pngrio.c", first_build, next_build)


def _peer_seconds(make: Callable[[], Path]) -> float:
    started = time.monotonic()
    binary = make()
    check([binary, "-runs=1"], cwd=binary.parent)
    return round(time.monotonic() - started, 2)


def _measure(name: str, key: str) -> Result:
    parent = fresh_folder(WORK / "trials" / key)
    folder = fresh_folder(parent / "project")
    project = _libpng(folder) if name == "libpng" else _library(name, folder)

    def our_seconds() -> float:
        words = ["run", f"--time={SECONDS}", "--jobs=1", "--json"]
        fresh_folder(folder / "state")  # a run with open findings checks those first, on all builds
        command = ours.command(folder, *words, root=folder, cache=parent / "cache")
        return float(ours.receipt_of(command)["targets"][0]["seconds_to_first_execution"])

    result = {"ours_nothing": our_seconds(), "peer_nothing": _peer_seconds(project.first_build)}
    with project.edited.open("a") as file:
        file.write("\nint added_by_an_edit(int value) { return value + 1; }\n")
    result |= {"ours_edit": our_seconds(), "peer_edit": _peer_seconds(project.next_build)}
    shutil.rmtree(parent)
    return result


def measure(choice: Choice) -> None:
    def work(job: tuple[str, int]) -> None:
        key = f"waits/{job[0]}-{job[1]}"
        choice.remembered(key, "fuzzgate", partial(_measure, job[0], key))

    names = [name for name, half in HALF.items() if choice.has(name, half)]
    one_per_core(work, [(name, trial) for trial in choice.trial_numbers(TRIALS) for name in names])


def table(half: str, choice: Choice) -> str:
    rows = []
    for state, label in STATES.items():
        ratios = []
        for name in (name for name in HALF if HALF[name] == half):
            mine, theirs = (
                median(values(f"waits/{name}-*", f"{side}_{state}")) for side in ("ours", "peer")
            )
            ratios.append(mine / theirs)
            rows.append([f"{name}, {label}", f"{mine:.2f}", f"{theirs:.2f}", f"{ratios[-1]:.2f}"])
        rows.append([f"geometric mean, {label}", "", "", f"**{geometric_mean(ratios):.2f}**"])
    return markdown([f"{half} half, seconds", "fuzzgate", "libFuzzer", "ratio"], rows)
