"""Builds the peers that Debian lacks or has only in an old release, from crates that carry them."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from . import sources
from .workspace import CLANG, WORK, check, say

AFL_PARTS = [
    "afl-cc",
    "afl-compiler-rt.o",
    "SanitizerCoveragePCGUARD.so",
    "afl-llvm-dict2file.so",
    "split-switches-pass.so",
    *(f"cmplog-{part}-pass.so" for part in ("switches", "instructions", "routines")),
]
HONGGFUZZ_ARCHIVES = ["libhfuzz/libhfuzz.a", "libhfcommon/libhfcommon.a"]
LIBAFL_VERSION = "0.16.1"


def _built(name: str, source: Callable[[], Path], make: Callable[[Path], None]) -> Path:
    """A build that was interrupted goes on where it stopped."""
    folder = WORK / "tools" / name
    if not (folder / "ready").exists():
        say(f"building {name}")
        if not folder.exists():
            shutil.copytree(source(), folder)
        make(folder)
        (folder / "ready").touch()
    return folder


def afl() -> Path:
    def make(tree: Path) -> None:
        settings = ["LLVM_CONFIG=llvm-config-19", "NO_PYTHON=1", "AFL_NO_X86=1"]
        check(["make", *settings, "afl-fuzz", "afl-showmap"], cwd=tree)
        check(["make", *settings, "-f", "GNUmakefile.llvm", *AFL_PARTS], cwd=tree)
        check(["make", *settings, "-C", "utils/aflpp_driver", "libAFLDriver.a"], cwd=tree)

    return _built(
        "afl-4.40c", lambda: sources.crate("cargo-afl-common", "0.18.2") / "AFLplusplus", make
    )


def honggfuzz() -> Path:
    def make(tree: Path) -> None:
        parts = [tree / part for part in ("honggfuzz", *HONGGFUZZ_ARCHIVES)]
        check(["make", f"CC={CLANG}", *parts], cwd=tree)

    return _built(
        "honggfuzz-0.5.63", lambda: sources.crate("honggfuzz", "0.5.63") / "honggfuzz", make
    )


def libafl() -> Path:
    """The archive that stands in for libFuzzer.

    The crate's own build script also renames Rust's symbols, which a C target does not need.
    """

    def make(tree: Path) -> None:
        template = (tree / "Cargo.toml.template").read_text()
        manifest = re.sub(r'path = "\.\./\w+"', f'version = "={LIBAFL_VERSION}"', template)
        (tree / "Cargo.toml").write_text(f"{manifest}\n[workspace]\n")
        env = {**os.environ, "RUSTC_BOOTSTRAP": "1", "CARGO_PROFILE_RELEASE_DEBUG": "false"}
        command = ["cargo", "rustc", "--release", "--features=fork", "--crate-type=staticlib"]
        check(command, cwd=tree, env=env)

    tree = _built(
        f"libafl-{LIBAFL_VERSION}",
        lambda: sources.crate("libafl_libfuzzer", LIBAFL_VERSION) / "runtime",
        make,
    )
    return tree / "target" / "release" / "libafl_libfuzzer_runtime.a"
