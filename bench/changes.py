"""How much sooner `--base` finds a defect that a change plants in one of twenty targets."""

import json
import random
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

from .libraries import one_per_core
from .subjects import MAX_LEN, defects
from .workspace import (
    CLANG,
    FUZZGATE,
    ROOT,
    WORK,
    Result,
    check,
    commit_all,
    fresh_folder,
    remembered,
)

TARGETS = 20
CHANGES = 10
SECONDS = 120
DEFECT = re.compile(r"^( +)(abort|overflow)\(\);$", re.MULTILINE)
HARNESS = """#include <stddef.h>
#include <stdint.h>
int %s(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return %s(data, size); }
"""


def _modules() -> dict[str, str]:
    """Defect targets whose defect is one line, as the functions of one library."""
    texts = {one.name: one.sources[0].read_text() for one in defects("second") + defects("first")}
    names = [name for name, text in texts.items() if len(DEFECT.findall(text)) == 1][:TARGETS]
    return {n: texts[n].replace("LLVMFuzzerTestOneInput", f"read_{n}") for n in names}


def _lay_out(project: Path, modules: dict[str, str]) -> None:
    (project / "src").mkdir()
    shutil.copy(ROOT / "bench" / "defects" / "defect.h", project)
    for name, text in modules.items():
        (project / "src" / f"{name}.c").write_text(DEFECT.sub(r"\1sink = 1;", text))
        (project / f"{name}.c").write_text(HARNESS % (f"read_{name}", f"read_{name}"))
    targets = {name: {"sources": [f"{name}.c", "src/*.c"]} for name in modules}
    defaults = {"compiler": CLANG, "max_len": MAX_LEN}
    (project / "fuzzgate.yaml").write_text(json.dumps({"defaults": defaults, "targets": targets}))
    commit_all(project)


def _seconds(project: Path, seed: int, *flags: str) -> float:
    state = fresh_folder(project.with_suffix(".state"))
    places = ["-C", str(project), f"--state={state}", f"--cache={project}.cache"]
    limits = [f"--time={SECONDS}", "--jobs=1", f"--seed={seed}", "--fail-fast", "--json"]
    command = [str(FUZZGATE), "run", *places, *limits, *flags]
    receipt = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    found = [one["seconds_to_find"] for one in receipt["findings"] if one["status"] == "new"]
    return float(min(found, default=SECONDS))


def _change(project: Path, name: str, seed: int) -> Result:
    (project / "src" / f"{name}.c").write_text(_modules()[name])
    based, plain = _seconds(project, seed, "--base=HEAD"), _seconds(project, seed)
    check(["git", "checkout", "-q", "."], cwd=project)
    return {"name": name, "base": based, "plain": plain}


def _work(lane: int) -> None:
    modules = _modules()
    project = fresh_folder(WORK / "trials" / f"changes-{lane}")
    _lay_out(project, modules)
    for seed, name in list(enumerate(random.Random(1).sample(sorted(modules), CHANGES)))[lane::2]:
        remembered(f"changes/{name}", partial(_change, project, name, seed))


def measure() -> None:
    one_per_core(_work, range(2))
