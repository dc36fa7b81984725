"""Runs inputs through an Atheris harness under coverage.py: HARNESS LIST REPORT ROOT.

LIST has the paths of the inputs, each ended by a NUL. REPORT gets lcov's format, with paths
relative to ROOT, which is where the links in the working folder lead.
"""

import contextlib
import os
import runpy
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import atheris
import coverage

harness, listing, report, root = sys.argv[1:]
working_folder = os.getcwd()
os.chdir(root)
measure = coverage.Coverage(
    data_file=None, config_file=False, branch=True, include=["./*"], omit=["*/site-packages/*"]
)
functions: list[Callable[[bytes], object]] = []


def set_up(_argv: list[str], function: Callable[[bytes], object], *_: Any, **__: Any) -> None:
    functions.append(function)


def fuzz() -> NoReturn:
    with open(listing, "rb") as paths:
        for path in paths.read().split(b"\0")[:-1]:
            with contextlib.suppress(Exception, SystemExit), open(path, "rb") as file:
                functions[-1](file.read())
    measure.stop()
    os.chdir(root)
    measure.lcov_report(outfile=report, ignore_errors=True)
    os._exit(0)


# Atheris rewrites the bytecode that it instruments, and its engine never returns.
atheris.Setup, atheris.Fuzz = set_up, fuzz
atheris.instrument_imports = lambda *_, **__: contextlib.nullcontext()
atheris.instrument_func = lambda function: function
atheris.instrument_all = lambda: None
sys.argv = [harness]
sys.path[0] = os.path.dirname(os.path.abspath(harness))
measure.start()
os.chdir(working_folder)
runpy.run_path(harness, run_name="__main__")
