"""Runs the same inputs under libFuzzer and `fuzzgate replay`, and fails where they disagree."""

import hashlib
import json
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .faults import FAULTS, Fault
from .workspace import (
    CLANG,
    FUZZGATE,
    RESULTS,
    WORK,
    Command,
    Result,
    check,
    fresh_folder,
    remembered,
    stored,
)

TIMEOUT_SECONDS = 5
INPUTS = {"fault": b"FAULTY", "other": b"other input"}
VERDICTS = {0: "pass", 1: "fail", 3: "inconclusive"}
HEADERS = "assert limits poll pthread stdint stdio stdlib string sys/wait unistd"

HARNESS = """#include <stddef.h>
#include <stdint.h>
void parse(const uint8_t *data, size_t size);
#ifdef __cplusplus
extern "C"
#endif
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    return 0;
}
"""

# Each way of building: its files, and its keys. EXT is c or cc; DRIVER is CC or CXX.
WAYS: dict[str, tuple[dict[str, str], dict[str, object]]] = {
    "sources": ({}, {"sources": ["harness.EXT", "parse.EXT"]}),
    "script": (
        {
            "build.sh": "#!/bin/bash -eu\n$DRIVER $CFLAGS -c parse.EXT -o $WORK/parse.o\n"
            "$CXX $CXXFLAGS -x LANGUAGE harness.EXT -x none $WORK/parse.o $LIB_FUZZING_ENGINE "
            "-o $OUT/t\n"
        },
        {"build": "build.sh"},
    ),
    "cmake-release": (
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(t C CXX)\n"
            "add_library(parse parse.EXT)\nadd_executable(t harness.EXT)\n"
            "target_link_libraries(t parse $ENV{LIB_FUZZING_ENGINE})\n"
        },
        {"build": "cmake -S . -B $WORK -DCMAKE_BUILD_TYPE=Release && cmake --build $WORK"},
    ),
    "makefile": (
        {
            "Makefile": "$(OUT)/t: harness.o libparse.a\n"
            "\t$(DRIVER) $(CFLAGS) $^ $(LIB_FUZZING_ENGINE) -o $@\n"
            "libparse.a: parse.o\n\tar rc $@ $^\n"
        },
        {"build": "make"},
    ),
}


@dataclass(frozen=True)
class Program:
    fault: Fault
    is_faulty: bool
    way: str
    compiler: str

    @property
    def name(self) -> str:
        return f"{self.fault.name}-{'faulty' if self.is_faulty else 'healthy'}"

    def spelled(self, text: str) -> str:
        words = ("cc", "CXX", "c++") if self.fault.cxx else ("c", "CC", "c")
        for mark, word in zip(("EXT", "DRIVER", "LANGUAGE"), words, strict=True):
            text = text.replace(mark, word)
        return text


def programs() -> list[Program]:
    """The ways and the compilers take turns. Both forms of a fault are built alike."""
    ways = list(WAYS)
    return [
        Program(
            fault,
            is_faulty,
            ways[index % len(ways)],
            CLANG if fault.clang_only or index // len(ways) % 2 == index % 2 else "gcc",
        )
        for index, fault in enumerate(FAULTS)
        for is_faulty in (False, True)
    ]


def _library(program: Program) -> str:
    fault = program.fault
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    return f"""{includes}static volatile int sink;
static void *volatile kept;
{fault.above}
void parse(const uint8_t *data, size_t size) {{
    if (size == 6 && data[0] == 'F') {{
        {fault.code.format(fault.faulty if program.is_faulty else fault.healthy)}
    }} else if (size > 1) {{
        sink = data[1];
    }}
}}
"""


def _write(program: Program) -> Path:
    project = fresh_folder(WORK / "trials" / "differential")
    files, keys = WAYS[program.way]
    target: dict[str, object] = {
        **keys,
        "compiler": program.compiler,
        "sanitizers": program.fault.sanitizers,
        "timeout": f"{TIMEOUT_SECONDS}s",
    }
    config = json.dumps({"version": 1, "targets": {"t": target}})
    texts = {**files, "harness.EXT": HARNESS, "fuzzgate.yaml": config}
    for name, text in texts.items():
        (project / program.spelled(name)).write_text(program.spelled(text))
    (project / program.spelled("parse.EXT")).write_text(_library(program))
    seeds = fresh_folder(project / "fuzz" / "seeds" / "t")
    for name, contents in INPUTS.items():
        (seeds / name).write_bytes(contents)
    check(["git", "init", "-q"], cwd=project)  # or the benchmark's own .gitignore hides the files
    return project


def _libfuzzer_reports(program: Program, project: Path) -> bool:
    """A report in a forked child leaves the status 0, so the output counts too."""
    binary = fresh_folder(WORK / "trials" / "differential-peer") / "fuzzer"
    sanitizers = ",".join(("fuzzer", *program.fault.sanitizers))
    flags = ["-g", "-O1", "-w", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-no-pie"]
    sources = [project / program.spelled(name) for name in ("harness.EXT", "parse.EXT")]
    driver = ["--driver-mode=g++"] if program.fault.cxx else []
    check([CLANG, *driver, *flags, *sources, "-o", binary])
    inputs = [project / "fuzz" / "seeds" / "t" / name for name in INPUTS]
    done = subprocess.run(
        [binary, f"-timeout={TIMEOUT_SECONDS}", *inputs],
        cwd=binary.parent,
        capture_output=True,
        check=False,
    )
    return done.returncode != 0 or b"SUMMARY: " in done.stderr


def _product() -> str:
    files = (FUZZGATE, FUZZGATE.with_name("libfuzzgate.a"), Path(__file__).with_name("faults.py"))
    return hashlib.sha1(b"".join(path.read_bytes() for path in files)).hexdigest()


def _compare(program: Program) -> Result:
    project = _write(program)
    command: Command = [
        FUZZGATE,
        "replay",
        "--json",
        "--jobs=1",
        "--cache",
        WORK / "differential-cache",
    ]
    done = subprocess.run(command, cwd=project, capture_output=True, check=False)
    verdict = VERDICTS.get(done.returncode, "error")
    reported = _libfuzzer_reports(program, project)
    return {
        "name": program.name,
        "kind": program.fault.kind,
        "built": f"{program.way}, {program.compiler}",
        "faulty": program.is_faulty,
        "libfuzzer": reported,
        "replay": verdict,
        "agrees": verdict == "fail" if program.is_faulty else verdict == "pass" and not reported,
        "said": [done.stderr.decode() if verdict == "error" else json.loads(done.stdout)["reason"]]
        if verdict != "pass"
        else [],
        "product": [_product()],
    }


def measure() -> None:
    """It resumes, but results of another build of fuzzgate do not count."""
    for path in (RESULTS / "differential").glob("*.json"):
        if json.loads(path.read_text())["product"] != [_product()]:
            path.unlink()
    for program in programs():
        remembered(f"differential/{program.name}", partial(_compare, program))
    wrong = [
        f"{one['name']} ({one['built']}): libFuzzer's report is {one['libfuzzer']}, "
        f"replay gives {one['replay']} {' '.join(one['said'])}"
        for one in stored("differential/*")
        if not one["agrees"]
    ]
    if wrong:
        raise SystemExit("\n".join(["bench: the differential check failed", *wrong]))
