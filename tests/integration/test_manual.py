"""Every command that the manual and the help show is run, on the example project."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from conftest import FUZZGATE, ROOT, harness
from forge import TOKEN, Forge
from projects import lay_out
from servers import slurm

BLOCK = re.compile(r"^```(?:sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^(?:\$ |cd your-project && )?((?:fuzzgate|make|clang|\./fuzzer) .*)", re.MULTILINE
)
AUDIT = """audit: {backend: {command: [echo, '{"inputs": [{"text": "x"}]}']}}\n"""
UNREACHED = "int sprite_count_words(const char *text)"
BODY = """{
    int count = 0;
    for (; *text; text++)
        if (text[0] != 32 && (text[1] == 32 || !text[1]))
            count++;
    return count;
}"""
BEFORE = {
    "init && fuzzgate run": "rm fuzzgate.yaml",
    "draft --dry-run": f"echo '{UNREACHED};' >src/names.h; echo '{UNREACHED} {BODY}' >src/names.c",
    "merge shard-": "for i in 1 2; do fuzzgate run --shard $i/2 --state shard-$i; done",
    "merge shard-*": "for i in 1 2 3 4; do fuzzgate run --shard $i/4 --state shard-$i; done",
    "campaign stop": "fuzzgate campaign start --time 4",
}


def commands_of(page):
    return [line for block in BLOCK.findall(page.read_text()) for line in COMMAND.findall(block)]


PAGES = [
    page for page in (*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))) if commands_of(page)
]


@pytest.fixture
def reader(project, monkeypatch):
    """Types a line into a project with history and a finding. Only times and ids are changed."""
    shutil.copytree(
        ROOT / "examples/sprite",
        project.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".fuzzgate"),
    )
    config, faulty = project.read("fuzzgate.yaml").decode(), project.read("fuzz/sprite.c")
    project.write("fuzzgate.yaml", config.replace("time: 20s", "time: 1s") + AUDIT)
    project.write("fuzz/sprite.c", harness())
    project.write("inputs/one", "x")
    project.seed("x", target="sprite")
    project.commit()
    project.git("tag", "v1.0")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.write("fuzz/sprite.c", faulty)
    head, finding, forge = project.commit(), project.find()["id"], Forge()
    report = {"id": "7c1e000000", "target": "sprite", "file": "src/sprite.c", "line": 1}
    project.write(".fuzzgate/audit/reports/7c1e000000.json", json.dumps({**report, "text": "t"}))
    event = project.write(
        "../event.json", json.dumps({"pull_request": {"number": 7, "head": {"sha": head}}})
    )
    for name, value in {
        "PATH": f"{FUZZGATE.parent}:{os.environ['PATH']}",
        "GITHUB_API_URL": forge.url,
        "CI_API_V4_URL": forge.url,
        "GITHUB_TOKEN": TOKEN,
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_STEP_SUMMARY": "",
        "RCLONE_CONFIG_S3_TYPE": "alias",
        "RCLONE_CONFIG_S3_REMOTE": str(project.root.parent),
    }.items():
        monkeypatch.setenv(name, value)

    def type_in(line, codes=(0, 1)):
        for _, setup in sorted(pair for pair in BEFORE.items() if pair[0] in line)[-1:]:
            project.shell(setup)
        line = re.sub(r"\b(2a26|2d14|3f9a|77c0)\b", finding, line)
        line = re.sub(r"--until \S+", "--until 2999-01-01", line)
        if re.search(r"fuzzgate (run|audit|campaign start|findings minimize)", line):
            line = re.sub(r"run (convert|filter)", r"run --time 2 \1", line)
            line = re.sub(r"--time \S+", "--time 2", line).replace(
                "&& fuzzgate run", "&& fuzzgate run --time 2"
            )
        done = project.shell(line)
        starved = done.returncode == 3 and "give it more time" in done.stdout  # by the cut above
        assert done.returncode in codes or starved, f"{line}\n{done.stdout}{done.stderr}"

    yield type_in
    forge.server.shutdown()


def by_the_engine_alone(project, reader, lines):
    project.write("fuzz.c", harness('if (STARTS("go")) abort();'))
    project.write("parser.c", "")
    project.write("seeds/one", "x")
    (project.root / "corpus").mkdir()
    compile_it, fuzz, replay = lines
    reader(compile_it.replace("clang", "clang-19").replace("PREFIX/lib", str(FUZZGATE.parent)), [0])
    reader(fuzz, [77])
    reader(re.sub(r"crash-\S+", "crash-*", replay), [77, 128 + 6])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_page_work(project, reader, monkeypatch, page):
    if page.stem == "engines":
        return by_the_engine_alone(project, reader, commands_of(page))
    if page.stem == "program":
        main = """#include <stdio.h>
int main(int count, char **words) {
    if (fgetc(count > 2 ? fopen(words[2], "r") : stdin) > 99) puts("big");
}"""
        lay_out(project, {"convert.c": main, "filter.c": main, "lib.c": ""})
    if page.stem == "walkthrough":  # it starts with no configuration
        (project.root / "fuzzgate.yaml").unlink()
    for line in commands_of(page):
        if line.startswith("make"):  # what these do has tests of its own, or takes hours
            reader(line.replace("make", f"make --dry-run -C {ROOT}", 1), [0])
        elif "slurm" in line:
            with tempfile.TemporaryDirectory() as folder, slurm(Path(folder)) as cluster:
                monkeypatch.setenv("SLURM_CONF", cluster["SLURM_CONF"])
                reader(f"{line} && fuzzgate campaign stop", [0])
        else:
            reader(line)


def test_the_example_of_each_command_works(project, reader):
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", project("--help").out, re.MULTILINE)
    assert len(commands) > 30
    for command in commands:
        [example] = re.findall(
            r"^example: (.*)", project(*command.split(), "--help").out, re.MULTILINE
        )
        reader(example)
