"""Builds a subject for a peer or for the judge."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .subjects import Subject
from .workspace import WORK, Command, check, fresh_folder, say

# AFL++'s splitting of compares does not end on some interpreter loops.
FILE_SECONDS = 120


@dataclass
class Recipe:
    name: str
    compiler: str
    flags: list[str]
    link: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def build(subject: Subject, recipe: Recipe) -> Path:
    folder = WORK / "builds" / recipe.name / subject.sources[0].stem
    binary = folder / "fuzzer"
    if binary.exists() and binary.stat().st_mtime > subject.sources[0].stat().st_mtime:
        return binary
    say(f"building {subject.name} for {recipe.name}")
    fresh_folder(folder)
    env = {**os.environ, **recipe.env}
    start = [recipe.compiler, "-g", "-w", *recipe.flags]
    objects = [folder / f"{index}.o" for index in range(len(subject.sources))]

    def compile_one(source: Path, output: Path) -> None:
        define = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
        command: Command = [*start, define, *subject.cflags, "-c", source, "-o", output]
        limited: Command = ["timeout", str(FILE_SECONDS), *command]
        if subprocess.run(limited, env=env, capture_output=True, check=False).returncode != 0:
            say(f"{source.name} is built without {', '.join(recipe.env)}")
            check(command)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, subject.sources, objects))
    check([*start, *objects, *recipe.link, "-lm", "-o", binary], env=env)
    return binary
