"""How much sooner `--base` finds a published bug when the change reverts its fix."""

import filecmp
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import bugs, ours
from .bug_list import HALF, TARGETS
from .bugs import SECONDS, Hunt
from .choice import Choice
from .figures import markdown, median
from .libraries import one_per_core
from .workspace import CLANG, WORK, Result, check, commit_all, fresh_folder, stored


def _lay_out(name: str, bug: str) -> Path:
    """A repository whose commit has the one fix, and whose files are the old version."""
    target = TARGETS[name]
    root = fresh_folder(WORK / "trials" / "reverts" / bug)
    fixed, old = target.tree(bug), target.tree()
    shutil.copytree(fixed, root, symlinks=True, dirs_exist_ok=True)
    subject = target.checked(root)
    # The base is built in another folder, so nothing may name this one.
    inside = [p.relative_to(root) if p.is_relative_to(root) else p for p in subject.sources]
    flags = [flag.replace(str(root), ".") for flag in subject.cflags]
    ours.configure(replace(subject, sources=inside, cflags=flags), root, CLANG, leaks=False)
    commit_all(root)
    (root / ".git" / "info" / "exclude").write_text("/state\n/log\n")
    for path in old.rglob("*.[ch]"):
        if not filecmp.cmp(path, fixed / path.relative_to(old)):
            shutil.copyfile(path, root / path.relative_to(old))
    check(ours.command(root, "build", "--base=HEAD", root=root))
    return root


def _key(bug: str, seconds: int, trial: object) -> str:
    return f"reverts/{bug}-{seconds}s-{trial}"


def _revert(choice: Choice, job: tuple[str, str]) -> None:
    name, bug = job
    roots: list[Path] = []  # it is laid out only if a trial is missing

    def run(hunt: Hunt) -> Result:
        roots[:] = roots or [_lay_out(name, bug)]
        fresh_folder(roots[0] / "state")
        command = ours.command(roots[0], "run", "--base=HEAD", root=roots[0])
        return bugs.watch_ours(hunt, command, roots[0], [bug])

    for trial in choice.trial_numbers():
        hunt = Hunt(name, "fuzzgate", choice.box(SECONDS), trial)
        choice.remembered(_key(bug, hunt.seconds, trial), hunt.engine, partial(run, hunt))
    for root in roots:
        shutil.rmtree(root)


def measure(choice: Choice) -> None:
    """The plain runs fuzz the same code as the part `bugs`, and so are its trials."""
    names = [name for name in bugs.chosen(choice) if TARGETS[name].fixes()]
    bugs.hunt_all(choice, names, ["fuzzgate"])
    jobs = [(name, bug) for name in names for bug in TARGETS[name].fixes()]
    one_per_core(partial(_revert, choice), jobs)


def table(half: str, choice: Choice) -> str:
    seconds = choice.box(SECONDS)
    rows, ratios = [], []
    for name, target in TARGETS.items():
        for bug in target.fixes() if HALF[target.project] == half else ():
            based = bugs.times(stored(_key(bug, seconds, "*")), bug)
            plain = (
                bugs.times(stored(bugs.pattern(name, "fuzzgate", seconds)), bug) if based else []
            )
            mine, usual = (min(median(side), seconds) for side in (based, plain))
            ratio = "-"
            if min(mine, usual) < seconds:
                ratios.append(mine / usual)
                ratio = f"{ratios[-1]:.2f}"
            rows.append([f"{name} {bug}", bugs.cell(based), bugs.cell(plain), ratio])
    rows.append(["median", "", "", f"**{median(ratios):.2f}**"])
    return markdown([f"{half} half: the fix reverted", "with `--base`", "without", "ratio"], rows)
