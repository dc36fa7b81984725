"""Builds a subject for a peer or for a judge."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .subjects import Subject
from .workspace import ROOT, WORK, check, fresh_folder, say

CXX_SUFFIXES = (".cc", ".cpp", ".cxx")


@dataclass
class Recipe:
    name: str
    compiler: str
    flags: list[str]
    link: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)  # `{folder}` stands for that of the build


def folder_of(subject: Subject, recipe: Recipe) -> Path:
    """Subjects that differ only in their seeds share a build."""
    inputs = repr((subject.sources, subject.cflags, recipe)).encode()
    digest = hashlib.sha256(inputs).hexdigest()[:10]
    return WORK / "builds" / recipe.name / f"{subject.sources[0].stem}-{digest}"


def _environment(recipe: Recipe, folder: Path) -> dict[str, str]:
    return {**os.environ, **{key: text.format(folder=folder) for key, text in recipe.env.items()}}


def _start(subject: Subject, recipe: Recipe) -> list[str]:
    define = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
    return [recipe.compiler, "-g", "-w", *recipe.flags, define, *subject.cflags]


def compile_file(subject: Subject, recipe: Recipe, index: int) -> None:
    folder = folder_of(subject, recipe)
    words = ["-c", subject.sources[index], "-o", folder / f"{index}.o"]
    check([*_start(subject, recipe), *map(str, words)], env=_environment(recipe, folder))


def link(subject: Subject, recipe: Recipe) -> Path:
    folder = folder_of(subject, recipe)
    objects = [folder / f"{index}.o" for index in range(len(subject.sources))]
    has_cxx = any(path.suffix in CXX_SUFFIXES for path in subject.sources)
    libraries = ["-lm", *(["-fsanitize-link-c++-runtime", "-lstdc++"] if has_cxx else [])]
    words = [*objects, *recipe.link, *subject.ldflags, *libraries, "-o", folder / "fuzzer"]
    check([*_start(subject, recipe), *map(str, words)], env=_environment(recipe, folder))
    return folder / "fuzzer"


def build(subject: Subject, recipe: Recipe) -> Path:
    """The program is built again only if the benchmark's own code in it has changed."""
    binary = folder_of(subject, recipe) / "fuzzer"
    own = [subject.sources[0], *(Path(w) for w in recipe.link if w.startswith(f"{ROOT}/bench/"))]
    if binary.exists() and all(binary.stat().st_mtime > path.stat().st_mtime for path in own):
        return binary
    say(f"building {subject.name} for {recipe.name}")
    fresh_folder(binary.parent)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda n: compile_file(subject, recipe, n), range(len(subject.sources))))
    return link(subject, recipe)
