"""Fetches Debian source packages through a private apt state; the system's is not changed."""

import re
import threading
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


def _apt() -> list[str]:
    state = WORK / "apt"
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
        (state / "sources.list").write_text(f"deb-src {_mirror()} {RELEASE} main\n")
        check([*command, "update"])
        (state / "ready").touch()
    return command


def fetch(package: str) -> Path:
    """The unpacked and patched source tree of `package`."""
    tree = WORK / "sources" / package
    with _FETCHING:
        if not tree.exists():
            say(f"fetching the source of {package}")
            download = fresh_folder(WORK / "sources" / "download")
            check([*_apt(), "source", package], cwd=download)
            next(path for path in download.iterdir() if path.is_dir()).rename(tree)
    return tree
