"""Tells which code of an Atheris harness is instrumented: HARNESS LIST REPORT.

REPORT gets a line for each file, a letter and a path. Once the harness is set up, `I` is a file
with an instrumented function and `L` one that is loaded without any. `R` follows for each of the
latter that an input runs, and a line of `.` ends the report. The standard library counts only
where it is instrumented. An extension module is a file too.
LIST has the paths of the inputs, each ended by a NUL.
"""

import contextlib
import gc
import os
import runpy
import sys
import sysconfig
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader
from types import FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

import atheris

harness, listing, report = sys.argv[1:]
functions: list[Callable[[bytes], object]] = []
standard = sysconfig.get_path("stdlib")
ours = (os.path.dirname(atheris.__file__), os.path.join(os.path.dirname(__file__), "python_"), "<")


def tell(letter: str, path: str) -> None:
    with open(report, "ab") as out:
        out.write(os.fsencode(letter + (path and os.path.realpath(path)) + "\n"))


def is_library(path: str) -> bool:
    return not path.startswith(ours) and ("-packages/" in path or not path.startswith(standard))


def set_up(_argv: list[str], function: Callable[[bytes], object], *_: Any, **__: Any) -> None:
    functions.append(function)


def has_counters(path: str) -> bool:
    with open(path, "rb") as file:
        return b"__sanitizer_cov_8bit_counters_init" in file.read()


def fuzz() -> NoReturn:
    extensions = {
        name: module.__spec__.origin
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__spec__
        and module.__spec__.origin
        and isinstance(module.__spec__.loader, ExtensionFileLoader)
        and is_library(module.__spec__.origin)
    }
    codes = [one.__code__ for one in gc.get_objects() if type(one) is FunctionType]
    instrumented = {code.co_filename for code in codes if "_trace_branch" in code.co_names}
    instrumented |= set(filter(has_counters, extensions.values()))
    loaded = {code.co_filename for code in codes} | set(extensions.values())
    waiting = set(filter(is_library, loaded - instrumented))
    for path in sorted(instrumented | waiting):
        if not path.startswith(ours):
            tell("L" if path in waiting else "I", path)

    def watch(frame: FrameType, event: str, argument: object) -> None:
        path = frame.f_code.co_filename if event == "call" else ""
        if event == "c_call":
            owner = type(getattr(argument, "__self__", None))
            path = extensions.get(getattr(argument, "__module__", None) or owner.__module__, "")
        if path in waiting:
            waiting.remove(path)
            tell("R", path)

    with open(listing, "rb") as paths:
        for name in paths.read().split(b"\0")[:-1]:
            with contextlib.suppress(Exception, SystemExit), open(name, "rb") as file:
                sys.setprofile(watch)
                functions[-1](file.read())
    tell(".", "")
    os._exit(0)


atheris.Setup, atheris.Fuzz = set_up, fuzz
sys.argv = [harness]
sys.path[0] = os.path.dirname(os.path.abspath(harness))
runpy.run_path(harness, run_name="__main__")
