"""What a published bug is to the benchmark, and the source trees with and without its fix."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .subjects import Subject
from .workspace import WORK, check, fresh_folder

# Old code trips these on nearly every input, which would hide its bugs from every engine.
UNCHECKED = (
    "-fno-sanitize=alignment,float-cast-overflow,function,nonnull-attribute,pointer-overflow"
)
HUNK = re.compile(r"^@@ -(\d+).*\n(?:[-+\\].*\n)+", re.MULTILINE)


@dataclass(frozen=True)
class Patch:
    """The fix is one of Debian's patches."""

    name: str


@dataclass(frozen=True)
class Lines:
    """The fix is what the fixed release changes in these spans of lines of the old file."""

    file: str
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Stack:
    """No single fix is to be had, so the report has to show what the advisory describes."""

    fault: str  # a pattern that is searched for in the report
    frames: str  # a pattern for the project's functions, with spaces between, from the top down

    def shown_by(self, report: str, functions: Sequence[str]) -> bool:
        frames = re.match(rf"(?:{self.frames})( |$)", " ".join(functions))
        return bool(frames and re.search(self.fault, report))


@dataclass
class Target:
    """One harness on one old version. Its bugs share every trial."""

    project: str
    subject: Callable[[Path], Subject]  # for any of the trees
    fixed: Callable[[], Path]
    old: Callable[[], Path] | None  # without one, the patches are taken out of the fixed tree
    bugs: dict[str, Patch | Lines | Stack]

    def fixes(self) -> list[str]:
        return [bug for bug, evidence in self.bugs.items() if not isinstance(evidence, Stack)]

    def tree(self, fixed_bug: str = "") -> Path:
        """The old version, with the fix of one bug if that is named."""
        if not self.old:
            others = [fix for bug, fix in self.bugs.items() if bug != fixed_bug]
            names = [fix.name for fix in others if isinstance(fix, Patch)]
            patches = [self.fixed() / "debian" / "patches" / name for name in reversed(names)]
            return _patched(self.fixed(), [path.read_bytes() for path in patches], "--reverse")
        fix = self.bugs.get(fixed_bug)
        if not isinstance(fix, Lines):
            return self.old()
        command: list[str | Path] = ["diff", "-U0", self.old() / fix.file, self.fixed() / fix.file]
        changes = subprocess.run(command, capture_output=True, check=False).stdout.decode("latin1")
        return _patched(self.old(), [part_of(changes, fix).encode("latin1")], "--forward")

    def checked(self, tree: Path) -> Subject:
        subject = self.subject(tree)
        subject.cflags.append(UNCHECKED)
        return subject


def part_of(changes: str, fix: Lines) -> str:
    """A patch of those hunks of a diff without context that start in the fix's spans."""
    patch = f"--- a/{fix.file}\n+++ b/{fix.file}\n"
    for first, last in fix.spans:
        hunks = [hunk[0] for hunk in HUNK.finditer(changes) if first <= int(hunk[1]) <= last]
        if not hunks:
            raise SystemExit(f"bench: lines {first} to {last} of {fix.file} have no change")
        patch += "".join(hunks)
    return patch


def _patched(tree: Path, patches: list[bytes], direction: str) -> Path:
    digest = hashlib.sha256(repr((tree, patches)).encode()).hexdigest()[:10]
    result = WORK / "patched" / f"{tree.name}-{digest}"
    if not result.exists():
        scratch = fresh_folder(result.with_name(f"{result.name}.partial"))
        # patch replaces a file and never writes into it, so the copy can be of hard links.
        shutil.copytree(tree, scratch / "tree", symlinks=True, copy_function=os.link)
        for patch in patches:
            (scratch / "patch").write_bytes(patch)
            flags = ["-p1", "--force", "--no-backup-if-mismatch", direction]
            check(["patch", *flags, "-i", scratch / "patch"], cwd=scratch / "tree")
        (scratch / "tree").rename(result)
        shutil.rmtree(scratch)
    return result
