"""Atheris harnesses for published Python packages."""

import sys
from functools import partial
from pathlib import Path

from .own_engines import Alone, Subject
from .workspace import WORK, check

ENVIRONMENT = WORK / "python"
PACKAGES = ["atheris==3.0.0", "tomli==2.0.1", "idna==3.10"]
HARNESS = """import sys

import atheris

with atheris.instrument_imports():
    import {module}


def one_input(data):
    try:
        {call}
    except (ValueError, RecursionError):
        pass


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
"""
CALLS = {"tomli": "tomli.loads(data.decode('latin-1'))", "idna": "idna.decode(data)"}


def _interpreter() -> Path:
    if not (ENVIRONMENT / "ready").exists():
        check([sys.executable, "-m", "venv", ENVIRONMENT])
        check([ENVIRONMENT / "bin" / "pip", "install", "--quiet", *PACKAGES])
        (ENVIRONMENT / "ready").touch()
    return ENVIRONMENT / "bin" / "python"


def _prepare(module: str, project: Path) -> Alone:
    python = _interpreter()
    (project / "harness.py").write_text(HARNESS.format(module=module, call=CALLS[module]))
    (project / "fuzzgate.yaml").write_text(
        f"targets:\n  subject: {{python: harness.py, toolchain: '{python}', engine: atheris}}\n"
    )
    return Alone([python, "harness.py"])


SUBJECTS = [Subject(name, "Python", "Atheris", partial(_prepare, name)) for name in CALLS]
