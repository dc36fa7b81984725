"""Jazzer.js harnesses for published npm packages."""

import json
from functools import partial
from pathlib import Path

from .own_engines import Alone, Subject
from .workspace import ROOT, Command, check

# scripts/toolchains gives it a glibc that is new enough.
NODE = ROOT / ".tools" / "javascript" / "bin" / "node"
HARNESS = """const subject = require("{name}");

exports.fuzz = (data) => {{
  try {{
    subject.{function}(data.toString());
  }} catch {{}}
}};
"""
PACKAGES = {"js-yaml": ("4.1.0", "load"), "qs": ("6.13.0", "parse")}


def _prepare(name: str, project: Path) -> Alone:
    version, function = PACKAGES[name]
    manifest = {"dependencies": {name: version}, "devDependencies": {"@jazzer.js/core": "4.0.0"}}
    (project / "package.json").write_text(json.dumps(manifest))
    (project / "harness.js").write_text(HARNESS.format(name=name, function=function))
    (project / ".gitignore").write_text("node_modules\ncache\nstate-*\n")
    (project / "fuzzgate.yaml").write_text(
        f"targets:\n  subject: {{javascript: harness.js, toolchain: '{NODE}'}}\n"
    )
    check(["git", "init", "-q"], cwd=project)
    check(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=project)
    # Both sides instrument the package and those that it uses.
    flags = ["--includes=*", "--excludes=@jazzer.js", "--excludes=@babel"]
    command: Command = [NODE, "node_modules/@jazzer.js/core/dist/cli.js", "harness", *flags, "--"]
    return Alone(command, stop_signal="INT")  # Node opens a debugger's port on SIGUSR1


SUBJECTS = [Subject(name, "JavaScript", "Jazzer.js", partial(_prepare, name)) for name in PACKAGES]
