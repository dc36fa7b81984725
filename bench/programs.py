"""Command-line programs: fuzzgate beside AFL++ with its fork server and CmpLog."""

import bz2
import os
import shutil
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import judge, ours, sources, tools
from .compile import Recipe, build
from .libraries import one_per_core
from .peers import Trial, run_afl
from .subjects import Subject, generated
from .workspace import CLANG, WORK, Result, fresh_folder, remembered

SECONDS = 60
PEER = "afl-4.40c"
STARTS = ("unseeded", "seeded")
JUDGE = Recipe("judge", CLANG, judge.RECIPE.flags)
JUDGE_SECONDS = 5


def _jhead() -> Subject:
    tree = sources.fetch("jhead")
    names = ("jhead", "exif", "gpsinfo", "iptc", "jpgfile", "jpgqguess", "makernote", "paths")
    return Subject("jhead", [tree / f"{name}.c" for name in names], program=["jhead", "-v", "@@"])


def _bzip2() -> Subject:
    tree = sources.fetch("bzip2")
    names = "bzip2 blocksort bzlib compress crctable decompress huffman randtable"
    return Subject("bzip2", [tree / f"{n}.c" for n in names.split()], program=["bzip2", "-dc"])


def _cmark() -> Subject:
    src = sources.fetch("cmark") / "src"
    headers = {
        "config.h": "#include <stdbool.h>\n#define CMARK_ATTRIBUTE(x)\n#define CMARK_INLINE inline",
        "cmark_export.h": "#define CMARK_EXPORT",
        "cmark_version.h": '#define CMARK_VERSION 0\n#define CMARK_VERSION_STRING "0"',
    }
    folder = generated("cmark")
    for name, text in headers.items():
        if not (folder / name).exists():
            (folder / name).write_text(f"{text}\n")
    flags = [f"-I{folder}", f"-I{src}"]
    return Subject("cmark", sorted(src.glob("*.c")), flags, program=["cmark", "@@"])


def _jpeg() -> bytes:
    """One EXIF tag, a frame header and an empty scan."""
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 1, 0) + bytes(8)
    frame = struct.pack(">BHHB", 8, 1, 1, 1) + b"\x01\x11\0"
    parts = {0xE1: exif, 0xC0: frame, 0xDA: b"\x01\x01\0\0\x3f\0"}
    body = b"".join(struct.pack(">BBH", 0xFF, k, len(v) + 2) + v for k, v in parts.items())
    return b"\xff\xd8" + body + b"\xff\xd9"


PROGRAMS: dict[str, Callable[[], Subject]] = {"jhead": _jhead, "bzip2": _bzip2, "cmark": _cmark}
SEEDS = {
    "jhead": _jpeg(),
    "bzip2": bz2.compress(b"One small valid input.\n", 1),
    "cmark": b"# Title\n\nSome *text* with a [link](to).\n\n- an item\n",
}


@dataclass
class Heat:
    program: str
    start: str
    engine: str


def _peer_builds(subject: Subject) -> list[Path]:
    """The program with coverage, and with CmpLog."""
    compiler = str(tools.afl() / "afl-clang-fast")
    return [
        build(subject, Recipe(PEER, compiler, ["-O2"])),
        build(subject, Recipe(f"{PEER}-cmplog", compiler, ["-O2"], env={"AFL_LLVM_CMPLOG": "1"})),
    ]


def _branches(subject: Subject, corpus: list[Path], scratch: Path) -> int:
    binary = build(subject, JUDGE)
    profiles = fresh_folder(scratch / "profiles")
    env = {**os.environ, "LLVM_PROFILE_FILE": f"{profiles}/%m.profraw"}
    copy = scratch / "input"
    arguments = [word.replace("@@", str(copy)) for word in subject.program[1:]]
    command = ["timeout", str(JUDGE_SECONDS), str(binary), *arguments]
    for path in corpus:
        shutil.copyfile(path, copy)
        with copy.open("rb") as stdin:
            quiet = subprocess.DEVNULL
            subprocess.run(command, env=env, stdin=stdin, stdout=quiet, stderr=quiet, check=False)
    return judge.branches(binary, profiles)


def _run(heat: Heat, key: str) -> Result:
    subject = PROGRAMS[heat.program]()
    folder = fresh_folder(WORK / "trials" / key)
    seeds = fresh_folder(folder / "corpus")
    if heat.start == "seeded":
        (seeds / "seed").write_bytes(SEEDS[heat.program])
    if heat.engine == PEER:
        binary, cmplog = _peer_builds(subject)
        fuzzer = [str(tools.afl() / "afl-fuzz"), "-c", str(cmplog)]
        outcome = run_afl(Trial(binary, folder, SECONDS, 1), fuzzer, subject.program[1:])
        executions, corpus = outcome.executions, outcome.corpus
    else:
        subject.seeds = list(seeds.iterdir())
        ours.prepare(subject, folder, CLANG)
        executions = ours.run(folder, SECONDS, 1)["targets"][0]["executions"]
        corpus = ours.corpus(folder)
    branches = _branches(subject, corpus, folder)
    shutil.rmtree(folder)
    return {"executions": executions, "branches": branches, "corpus": len(corpus)}


def _remember(heat: Heat) -> Result:
    key = f"programs/{heat.engine}/{heat.program}-{heat.start}"
    return remembered(key, lambda: _run(heat, key))


def build_all() -> None:
    for make in PROGRAMS.values():
        subject = make()
        build(subject, JUDGE)
        _peer_builds(subject)
        ours.prepare(subject, fresh_folder(WORK / "trials" / "warm"), CLANG)


def measure() -> None:
    build_all()
    engines = ("fuzzgate", PEER)
    one_per_core(_remember, [Heat(p, s, e) for s in STARTS for p in PROGRAMS for e in engines])
