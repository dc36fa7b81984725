"""Builds a project's extension modules outside its tree, and runs a script with them.

copy ROOT WORK [FOLDER...]        copies the project to WORK/copy, without those folders
build ROOT WORK FOLDER FLAG...    builds FOLDER of the copy into WORK/modules, by $CC and $CXX
run WORK SCRIPT [ARGUMENT...]     runs SCRIPT with those modules, under Atheris's sanitizers

Atheris instruments a module only at its first import, so each step imports just what it needs.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder

MARKS_OF_TOOLS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private", "CACHEDIR.TAG")

# Our flags go last, whatever the build does with CFLAGS. The runtime is loaded only later.
WRAPPER = """#!/bin/sh
shared=
for word; do
    shift
    case $word in
    -s | -Wl,-s | -Wl,-S | -Wl,--strip-*) continue ;;
    -shared) shared=-Wl,-z,undefs ;;
    esac
    set -- "$@" "$word"
done
exec {command} "$@" {flags} $shared
"""


def copy(root: str, work: str, *left_out: str) -> None:
    import shutil

    def is_unwanted(path: str) -> bool:
        name = os.path.basename(path)
        if os.path.islink(path):
            return False
        if not os.path.isdir(path):
            return name.endswith((".so", ".o")) or not os.path.isfile(path)
        return (
            name.startswith(".")
            or name in ("node_modules", "__pycache__")
            or path in (work, *left_out)
            or any(os.path.exists(os.path.join(path, mark)) for mark in MARKS_OF_TOOLS)
        )

    def unwanted(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_unwanted(os.path.join(folder, name))]

    shutil.copytree(root, os.path.join(work, "copy"), symlinks=True, ignore=unwanted)


def write_wrapper(path: str, compiler: list[str], flags: list[str]) -> str:
    import shlex

    with open(path, "w") as file:
        file.write(WRAPPER.format(command=shlex.join(compiler), flags=shlex.join(flags)))
    os.chmod(path, 0o755)
    return shlex.quote(path)


def build_commands(work: str, modules: str) -> Iterator[list[str]]:
    """Those that need no download come first."""
    import subprocess

    has_script = os.path.exists("setup.py")
    if has_script:
        yield [sys.executable, "setup.py", "build_ext", "--force", "--build-lib", modules]
    pip = [sys.executable, "-m", "pip"]
    if not PathFinder.find_spec("pip"):  # as in an environment of uv
        other = os.path.join(work, "copy", ".pip")
        subprocess.run([sys.executable, "-m", "venv", other], check=False)
        pip = [os.path.join(other, "bin", "python"), "-m", "pip", "--python", sys.executable]
    install = [*pip, "install", "--no-deps", "--no-compile", "--target", modules, "."]
    if not has_script:
        yield [*install, "--no-build-isolation"]
    yield install


def build(root: str, work: str, folder: str, *flags: str) -> None:
    import shutil
    import subprocess

    sources, modules = os.path.join(work, "copy"), os.path.join(work, "modules")
    all_flags = [*flags, f"-ffile-prefix-map={os.path.realpath(sources)}={root}"]
    compiler = os.environ.get("CC", "clang")
    c = write_wrapper(os.path.join(work, "clang"), [compiler], all_flags)
    cxx = write_wrapper(os.path.join(work, "clang++"), [compiler, "--driver-mode=g++"], all_flags)
    os.environ.update(CC=c, CXX=cxx, LDSHARED=f"{c} -shared", LDCXXSHARED=f"{cxx} -shared")
    os.environ.update(ASAN_OPTIONS="detect_leaks=0", SKBUILD_INSTALL_STRIP="false")
    os.environ.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", "0")  # the copy has no history
    os.chdir(os.path.join(sources, folder))
    for command in build_commands(work, modules):
        if subprocess.run(command, check=False).returncode == 0:
            return
        shutil.rmtree(modules, ignore_errors=True)
    sys.exit(1)


class Finder:
    """Finds the built extension modules, or else what only the build has written."""

    def __init__(self, modules: str, only_extensions: bool) -> None:
        self.modules, self.only_extensions = modules, only_extensions

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, [os.path.join(self.modules, *name.split(".")[:-1])])
        origin = (spec and spec.origin) or ""
        is_wanted = origin.endswith(tuple(EXTENSION_SUFFIXES)) if self.only_extensions else origin
        return spec if is_wanted else None


def leave_faults_to_the_sanitizer() -> None:
    """faulthandler stays for SIGABRT, which asks a hanging input for its stack."""
    import ctypes
    import faulthandler
    import signal

    if not faulthandler.is_enabled():
        return
    libc = ctypes.CDLL(None)
    numbers = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
    actions = {number: ctypes.create_string_buffer(512) for number in numbers}
    faulthandler.disable()
    for number, action in actions.items():
        libc.sigaction(number, None, action)
    faulthandler.enable()
    for number, action in actions.items():
        libc.sigaction(number, action, None)
    libc.valloc.restype = ctypes.c_size_t
    size = 1 << 18  # faulthandler's own signal stack is too small for a sanitizer's report
    libc.sigaltstack((ctypes.c_size_t * 3)(libc.valloc(size), 0, size), None)


def run(work: str, script: str, *arguments: str) -> None:
    import runpy

    atheris = PathFinder.find_spec("atheris")
    if not atheris or not atheris.origin:
        sys.exit("Atheris is not installed.")
    packages = os.path.dirname(os.path.dirname(atheris.origin))
    runtime = os.path.join(packages, "asan_with_fuzzer.so")
    preloaded = os.environ.get("LD_PRELOAD", "")
    if "FUZZGATE_PRELOADED" not in os.environ:
        # The loader splits paths at spaces. Python's own allocator would hide small blocks.
        descriptor = os.open(runtime, os.O_RDONLY)
        os.set_inheritable(descriptor, True)
        name = f"/dev/fd/{descriptor}" if set(runtime) & set(" :") else runtime
        added = {"LD_PRELOAD": f"{name} {preloaded}", "FUZZGATE_PRELOADED": preloaded}
        variables = {**os.environ, **added, "PYTHONMALLOC": "malloc"}
        os.execve(sys.executable, [sys.executable, *sys.argv], variables)
    os.environ["LD_PRELOAD"] = os.environ.pop("FUZZGATE_PRELOADED")
    leave_faults_to_the_sanitizer()
    modules = os.path.join(work, "modules")
    sys.meta_path[:] = [Finder(modules, True), *sys.meta_path, Finder(modules, False)]
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.abspath(script))
    runpy.run_path(script, run_name="__main__")


if sys.argv[1] == "copy":
    copy(*sys.argv[2:])
elif sys.argv[1] == "build":
    build(*sys.argv[2:])
else:
    run(*sys.argv[2:])
