"""Fetches source code from the registries: Debian's source packages, crates and PyPI's.

Debian's come through a private apt state, so the system's is not changed.
"""

import os
import re
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from .workspace import WORK, check, fresh_folder, say

RELEASE = "bookworm"
_FETCHING = threading.Lock()  # trials run side by side, and share the apt state and one folder


def _mirror() -> str:
    targets = check(["apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)"])
    found = re.search(rf"^{RELEASE} (\S+)$", targets, re.MULTILINE)
    if not found:
        raise SystemExit(f"bench: apt knows no {RELEASE} mirror; run `apt-get update` on Debian 12")
    return found.group(1)


def _apt(release: str) -> list[str]:
    state = WORK / "apt" / release
    command = [
        "apt-get",
        f"-oDir::Etc::SourceList={state}/sources.list",
        f"-oDir::Etc::SourceParts={state}/none",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}/cache",
    ]
    if not (state / "ready").exists():
        for folder in ("none", "lists/partial", "cache/archives/partial"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "sources.list").write_text(f"deb-src {_mirror()} {release} main\n")
        check([*command, "update"])
        (state / "ready").touch()
    return command


def _once(name: str, unpack: Callable[[Path], object]) -> Path:
    """The one folder that `unpack` makes in an empty one, kept under `name`."""
    tree = WORK / "sources" / name
    with _FETCHING:
        if not tree.exists():
            say(f"fetching the source of {name}")
            download = fresh_folder(WORK / "sources" / "download")
            unpack(download)
            next(path for path in download.iterdir() if path.is_dir()).rename(tree)
    return tree


def fetch(package: str, release: str = RELEASE) -> Path:
    """The unpacked and patched source tree of a Debian package."""
    name = package if release == RELEASE else f"{package}-{release}"
    return _once(name, lambda to: check([*_apt(release), "source", "--only-source", package], to))


def crate(name: str, version: str) -> Path:
    """The files of a crate. Nothing of it is run."""

    def unpack(to: Path) -> None:
        check(["cargo", "info", f"{name}@{version}"], cwd=to)  # which downloads and unpacks it
        registry = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry" / "src"
        shutil.copytree(next(registry.glob(f"*/{name}-{version}")), to / name)

    return _once(f"{name}-{version}", unpack)


def sdist(name: str, version: str) -> Path:
    """The files of a source package from PyPI."""

    def unpack(to: Path) -> None:
        words = ["download", "--no-deps", f"--no-binary={name}", f"{name}=={version}"]
        check([sys.executable, "-m", "pip", *words], cwd=to)
        shutil.unpack_archive(next(to.iterdir()), to)

    return _once(f"{name}-{version}", unpack)
