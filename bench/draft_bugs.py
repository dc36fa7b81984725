"""How many of the published bugs in C the drafted harnesses find, with the projects' own hidden."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from .bug_judge import RECIPE, Judge
from .bug_list import TARGETS
from .bugs import SECONDS
from .compile import build
from .drafts import fuzzgate, hide_harnesses
from .figures import markdown
from .libraries import one_per_core
from .subjects import Subject
from .workspace import CLANG, WORK, Result, commit_all, fresh_folder, remembered, say, stored

# The targets of the part `bugs` that have one old version. The first is built; TinyEXR is C++.
GROUPS = {
    "oniguruma-6.1": ["oniguruma-6.1"],
    "oniguruma-6.9": ["oniguruma-6.9"],
    "libwebp": ["libwebp-mux", "libwebp-simple", "libwebp-advanced"],
    "yara": ["yara"],
    "libarchive": ["libarchive"],
    "libbpf": ["libbpf"],
    "c-ares": ["c-ares-name", "c-ares-reply"],
    "libsndfile": ["libsndfile"],
}


def _lay_out(group: str) -> Path:
    """The old tree, whose build is a list of the commands that the part `bugs` uses."""
    target = TARGETS[GROUPS[group][0]]
    tree, root = target.tree(), fresh_folder(WORK / "drafts" / "bugs" / target.project / group)
    ignore = shutil.ignore_patterns(".pc", "debian", "CMakeLists.txt", "configure*", "[Mm]akefile")
    shutil.copytree(tree, root, symlinks=True, ignore=ignore, dirs_exist_ok=True)
    hide_harnesses(root)
    subject = target.checked(tree)
    flags = [flag.replace(str(tree), str(root)) for flag in subject.cflags]
    files = [str(root / path.relative_to(tree)) for path in subject.sources[1:]]
    words = [CLANG, "-w", *flags, "-c"]
    commands = [
        {"directory": str(root), "file": file, "arguments": [*words, file, "-o", f"{file}.o"]}
        for file in files
    ]
    (root / "compile_commands.json").write_text(json.dumps(commands))
    subject.copy_seeds(fresh_folder(root / "tests" / "samples"))
    commit_all(root)
    return root


def _with_harness(group: str, harness: Path, tree: Path) -> Subject:
    """Links the draft with the judge's objects of the library. It names headers without folders."""
    subject = TARGETS[GROUPS[group][0]].checked(tree)
    folder = build(subject, RECIPE).parent
    objects = [str(folder / f"{index}.o") for index in range(1, len(subject.sources))]
    headers = sorted({f"-idirafter{path.parent}" for path in tree.rglob("*.h")})
    flags = [*subject.cflags, *headers]
    return Subject(subject.name, [harness], flags, ldflags=[*objects, *subject.ldflags])


def _bugs_shown(group: str, harness: Path, inputs: list[Path]) -> set[str]:
    """The judge of the part `bugs` decides, with the draft as its harness."""
    shown = set()
    for name in GROUPS[group]:
        target = TARGETS[name]
        try:
            judge = Judge(replace(target, subject=partial(_with_harness, group, harness)))
        except SystemExit:
            say(f"{harness} does not build with the fixed version, so its finds do not count")
            continue
        shown |= {judge.bug(path) for path in inputs} & set(target.bugs)
    return {bug for bug in shown if bug}


def _hunt(group: str) -> Result:
    root = _lay_out(group)
    answer = fuzzgate(root, "draft", "--jobs=1", "--seed=1")
    (root / ".git" / "draft.json").write_text(json.dumps(answer, indent=1))
    harnesses = {one["target"]: one["harness"] for one in answer["drafts"] if "target" in one}
    limits = f"--time={SECONDS}", "--jobs=1", "--seed=1"
    findings = fuzzgate(root, "run", *limits)["findings"] if harnesses else []
    (root / ".git" / "findings.json").write_text(json.dumps(findings, indent=1))
    found: set[str] = set()
    for name, harness in harnesses.items():
        own = [one for one in findings if name in one["targets"] and one["class"] != "leak"]
        inputs = [root / one[key] for one in own for key in ("original", "input")]
        found |= _bugs_shown(group, root / harness, inputs) if inputs else set()
    return {"drafts": len(harnesses), "findings": len(findings), "found": sorted(found)}


def measure(groups: tuple[str, ...] = tuple(GROUPS)) -> None:
    for group in groups:
        for name in GROUPS[group]:
            TARGETS[name].subject(TARGETS[name].tree())
    one_per_core(lambda group: remembered(f"draft-bugs/{group}", partial(_hunt, group)), groups)


def table() -> str:
    rows, found, bugs = [], 0, 0
    for group, names in GROUPS.items():
        for result in stored(f"draft-bugs/{group}"):
            count = sum(len(TARGETS[name].bugs) for name in names)
            found, bugs = found + len(result["found"]), bugs + count
            rows.append([group, str(result["drafts"]), str(count), ", ".join(result["found"])])
    rows.append(["all", "", str(bugs), f"**{found}**"])
    return markdown(["project", "drafts", "bugs", "found"], rows)
