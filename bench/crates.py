"""fuzzgate beside cargo-fuzz, on published crates: executions, and edges by one judge."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import ours
from .libraries import one_per_core
from .peers import PEERS, Trial
from .subjects import MAX_LEN
from .workspace import WORK, Result, check, fresh_folder, remembered, say

SECONDS = 30
PEER = "cargo-fuzz"
PEER_VERSION = "0.13.1"
SANITIZERS = ("address", "none")
CRATES = {
    "roxmltree": ("0.20.0", "roxmltree::Document::parse(text)"),
    "regex-syntax": ("0.8.5", "regex_syntax::Parser::new().parse(text)"),
}
MANIFEST = """[package]
name = "subject-fuzz"
version = "0.0.0"
edition = "2021"
[package.metadata]
cargo-fuzz = true
[dependencies]
libfuzzer-sys = "0.4"
%s = "=%s"
[[bin]]
name = "subject"
path = "subject.rs"
[workspace]
"""
HARNESS = """#![no_main]
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(text) = std::str::from_utf8(data) {
        let _ = std::hint::black_box(%s);
    }
});
"""


@dataclass
class Heat:
    crate: str
    sanitizer: str
    engine: str
    trial: int


def _crate(name: str) -> Path:
    folder = WORK / "crates" / name
    if not (folder / "subject.rs").exists():
        version, call = CRATES[name]
        (fresh_folder(folder) / "Cargo.toml").write_text(MANIFEST % (name, version))
        (folder / "subject.rs").write_text(HARNESS % call)
    return folder


def _peer_binary(name: str, sanitizer: str) -> Path:
    tools = WORK / "tools"
    binary = _crate(name) / f"peer-{sanitizer}"
    if not (tools / "bin" / PEER).exists():
        say(f"building {PEER}")
        check(["cargo", "install", "--debug", "--root", tools, f"{PEER}@{PEER_VERSION}"])
    if not binary.exists():
        build = [f"{tools}/bin/{PEER}", "build", "--fuzz-dir", ".", "--sanitizer", sanitizer]
        check(build, cwd=_crate(name), env={**os.environ, "RUSTUP_TOOLCHAIN": "nightly"})
        shutil.copy(next(_crate(name).glob("target/*/release/subject")), binary)
    return binary


def _configure(heat: Heat, folder: Path) -> None:
    target = {
        "cargo": str(_crate(heat.crate)),
        "toolchain": "nightly",
        "max_len": MAX_LEN,
        "sanitizers": ["address" if heat.sanitizer == "address" else "undefined"],
    }
    (folder / "fuzzgate.yaml").write_text(json.dumps({"targets": {"subject": target}}))


def _edges(name: str, corpus: Path) -> int:
    command = [str(_peer_binary(name, "none")), "-runs=0", str(corpus)]
    log = subprocess.run(command, cwd=corpus.parent, capture_output=True, check=True).stderr
    return int(re.findall(rb"INITED cov: (\d+)", log)[0])


def _run(heat: Heat, key: str) -> Result:
    folder = fresh_folder(WORK / "trials" / key)
    if heat.engine == PEER:
        corpus = fresh_folder(folder / "corpus")
        trial = Trial(_peer_binary(heat.crate, heat.sanitizer), folder, SECONDS, heat.trial)
        executions = PEERS["libfuzzer"].run(trial).executions
    else:
        _configure(heat, folder)
        corpus = ours.grown(folder)
        executions = ours.run(folder, SECONDS, heat.trial)["targets"][0]["executions"]
    edges = _edges(heat.crate, corpus)
    shutil.rmtree(folder)
    return {"executions": executions, "edges": edges}


def _remember(heat: Heat) -> Result:
    key = f"crates/{heat.engine}/{heat.crate}-{heat.sanitizer}-{heat.trial}"
    return remembered(key, lambda: _run(heat, key))


def measure(trials: tuple[int, ...]) -> None:
    settings = [(crate, sanitizer) for crate in CRATES for sanitizer in SANITIZERS]
    for setting in settings:
        _peer_binary(*setting)
        folder = fresh_folder(WORK / "trials" / "warm")
        _configure(Heat(*setting, "fuzzgate", 0), folder)
        check(ours.command(folder, "build"))
    engines = ("fuzzgate", PEER)
    one_per_core(_remember, [Heat(*s, e, t) for t in trials for s in settings for e in engines])
