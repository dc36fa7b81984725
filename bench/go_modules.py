"""Published Go modules with their own fuzz tests: beside `go test -fuzz`, and with no edits."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .figures import geometric_mean, markdown, median, spread, values
from .workspace import FUZZGATE, WORK, Command, Result, check, fresh_folder, remembered, say, stored

SECONDS = 30
RUNS_PER_TEST = 300  # enough to show that it runs, which is all that is counted


@dataclass(frozen=True)
class Subject:
    module: str
    package: str
    test: str
    held_out: bool = False


SUBJECTS = (
    Subject("github.com/BurntSushi/toml@v1.6.0", ".", "FuzzDecode"),
    Subject("github.com/goccy/go-yaml@v1.19.2", ".", "FuzzUnmarshalToMap"),
    Subject("github.com/hashicorp/hcl/v2@v2.25.0", "./hclsyntax/fuzz", "FuzzParseConfig", True),
    Subject("golang.org/x/net@v0.64.0", "./dns/dnsmessage", "FuzzUnpackPack", True),
)
POPULAR = (
    "github.com/BurntSushi/toml@v1.6.0",
    "github.com/Masterminds/semver/v3@v3.5.0",
    "github.com/buger/jsonparser@v1.6.1",
    "github.com/gabriel-vasile/mimetype@v1.4.16",
    "github.com/go-sql-driver/mysql@v1.11.0",
    "github.com/goccy/go-yaml@v1.19.2",
    "github.com/google/uuid@v1.6.0",
    "github.com/klauspost/compress@v1.20.5",
    "github.com/pelletier/go-toml/v2@v2.4.3",
    "github.com/yuin/goldmark@v1.8.7",
)


def _name(module: str) -> str:
    return re.sub(r"/v\d+$", "", module.partition("@")[0]).split("/", 1)[1]


def _key(module: str) -> str:
    return _name(module).replace("/", "-")


def _copy(module: str, part: str) -> Path:
    source = json.loads(check(["go", "mod", "download", "-json", module], cwd=Path("/")))["Dir"]
    folder = fresh_folder(WORK / "trials" / part / _key(module))
    check(["cp", "-r", "--no-preserve=mode", f"{source}/.", folder])
    check(["git", "init"], cwd=folder)  # or it would be a folder of this project
    return folder


def prepare(subject: Subject) -> Path:
    project = _copy(subject.module, "go")
    target = {"go": subject.package, "binary": subject.test}
    (project / "fuzzgate.yaml").write_text(json.dumps({"targets": {"subject": target}}))
    check([FUZZGATE, "build", "--cache=.cache"], cwd=project)
    for name, flag in (("peer", "-fuzz=."), ("judge", "-coverpkg=./...")):
        check(["go", "test", "-c", "-vet=off", flag, "-o", f".{name}", subject.package], project)
    return project


def _on_core(core: int, command: Command, folder: Path) -> subprocess.CompletedProcess[bytes]:
    pinned = ["taskset", "--cpu-list", str(core), *command]
    return subprocess.run(pinned, cwd=folder, capture_output=True, check=False)


def _ours(project: Path, core: int, seed: int) -> tuple[int, Path]:
    state = fresh_folder(project / ".state")
    flags = [f"--time={SECONDS}", "--jobs=1", f"--seed={seed}", f"--state={state}", "--json"]
    done = _on_core(core, [FUZZGATE, "run", "--cache=.cache", *flags], project)
    receipt = json.loads(done.stdout)
    return receipt["targets"][0]["executions"], state / "corpus" / "subject"


def _peer(project: Path, subject: Subject, core: int) -> tuple[int, Path]:
    """By default it minimises each new input for up to a minute, and counts none of that."""
    cache = fresh_folder(project / ".peer-corpus")
    flags = [f"-test.fuzz=^{subject.test}$", f"-test.fuzztime={SECONDS}s", "-test.parallel=1"]
    flags.append("-test.fuzzminimizetime=0")
    command: Command = [project / ".peer", "-test.run=^$", *flags, f"-test.fuzzcachedir={cache}"]
    log = _on_core(core, command, project / subject.package).stderr.decode()
    if f"elapsed: {SECONDS}s" not in log:
        raise SystemExit(f"bench: Go's engine ended early:\n{log[-4000:]}")
    return int(re.findall(r"execs: (\d+)", log)[-1]), cache / subject.test


def _blocks(project: Path, subject: Subject, corpus: Path) -> int:
    """What the test's seeds and a corpus cover of the module, by `go test -cover`."""
    folder = project / subject.package / "testdata" / "fuzz" / subject.test
    folder.mkdir(parents=True, exist_ok=True)
    added = [shutil.copy(path, folder / f"grown-{path.name}") for path in corpus.glob("[0-9a-f]*")]
    profile = project / ".profile"
    flags = [f"-test.run=^{subject.test}$", f"-test.coverprofile={profile}"]
    check([project / ".judge", *flags], cwd=project / subject.package)
    for path in added:
        Path(path).unlink()
    return len(set(re.findall(r"^(\S+) \d+ [1-9]\d*$", profile.read_text(), re.MULTILINE)))


def pair(project: Path, subject: Subject, seed: int) -> Result:
    """Both run at once, on a core each. They change cores from one trial to the next."""
    cores = sorted(os.sched_getaffinity(0))
    with ThreadPoolExecutor(2) as pool:
        sides = {
            "ours": pool.submit(_ours, project, cores[seed % len(cores)], seed),
            "peer": pool.submit(_peer, project, subject, cores[(seed + 1) % len(cores)]),
        }
    result = {"seed_blocks": _blocks(project, subject, project / "no-corpus")}
    for side, future in sides.items():
        result[f"{side}_executions"], corpus = future.result()
        result[f"{side}_blocks"] = _blocks(project, subject, corpus)
    return result


def measure(trials: Sequence[int]) -> None:
    for subject in SUBJECTS:
        project = prepare(subject)
        for seed in trials:
            remembered(f"go/{_key(subject.module)}-{seed}", partial(pair, project, subject, seed))


def table() -> str:
    rows, speeds, reaches = [], [], []
    for subject in SUBJECTS:
        figures = partial(values, f"go/{_key(subject.module)}-?")
        rates = [median(figures(f"{side}_executions")) / SECONDS for side in ("ours", "peer")]
        blocks = [figures(f"{side}_blocks") for side in ("seed", "ours", "peer")]
        speeds.append(rates[0] / rates[1])
        reaches.append(median(blocks[1]) / median(blocks[2]))
        name = f"{_name(subject.module)}, {subject.test}{' (held out)' * subject.held_out}"
        speed = [*(f"{rate:,.0f}" for rate in rates), f"{speeds[-1]:.1f}"]
        rows.append([name, *speed, *map(spread, blocks), f"{reaches[-1]:.2f}"])
    means = f"**{geometric_mean(speeds):.1f}**", f"**{geometric_mean(reaches):.2f}**"
    rows.append(["geometric mean", "", "", means[0], "", "", "", means[1]])
    heading = ["exec/s", "Go's exec/s", "ratio", "blocks of the seeds", "blocks", "Go's blocks"]
    return markdown(["test", *heading, "ratio"], rows)


def _declared_tests(project: Path) -> int:
    """Counted from the text, so that a test which `init` misses counts against it."""
    pattern = re.compile(r"^func Fuzz\w*\(\w+ \*testing\.F\)", re.MULTILINE)
    return sum(len(pattern.findall(path.read_text())) for path in project.rglob("*_test.go"))


def _adopt(module: str) -> Result:
    project = _copy(module, "go-tests")
    found = json.loads(check([FUZZGATE, "init", "--json"], cwd=project))["targets"]
    engines: Counter[str] = Counter()
    flags = [f"--runs={RUNS_PER_TEST}", "--time=10m", "--jobs=1", "--seed=1", "--json"]
    for name in (target["name"] for target in found if target["kind"] == "go"):
        command: Command = [FUZZGATE, "run", name, *flags]
        done = subprocess.run(command, cwd=project, capture_output=True, check=False)
        [target] = [one for one in json.loads(done.stdout)["targets"] if one["name"] == name]
        engines[target["engine"] if target.get("executions") else "none"] += 1
        if target["verdict"] != "pass":
            say(f"{_name(module)}, {name}: {target['verdict']}: {target.get('reason')}")
    return {"tests": _declared_tests(project), "targets": engines.total(), **engines}


def measure_adoption() -> None:
    for module in POPULAR:
        remembered(f"go-tests/{_key(module)}", partial(_adopt, module))


def adoption_table() -> str:
    fields = ("tests", "targets", "native", "go", "none")
    counts = {
        f"{_name(module)} {module.partition('@')[2]}": [result.get(field, 0) for field in fields]
        for module in POPULAR
        for result in stored(f"go-tests/{_key(module)}")
    }
    counts["all"] = [sum(column) for column in zip(*counts.values(), strict=True)]
    heading = ["module", "fuzz tests", "targets of `init`", "native", "on Go's engine", "not run"]
    return markdown(heading, ([name, *map(str, row)] for name, row in counts.items()))
