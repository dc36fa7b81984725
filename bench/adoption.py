"""Runs `init` and `run` on unedited Debian source packages, and checks that the verdict is true."""

import argparse
import json
import shutil
import subprocess
import time
from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from pathlib import Path

from . import sources
from .adoption_packages import PACKAGES, Package
from .adoption_plant import Function, plant, reached_functions, short_name
from .workspace import FUZZGATE, WORK, Result, check, fresh_folder, remembered, stored

# Runs end by count, so that a result does not depend on the machine's speed.
EXECUTIONS = 5000
BOX_SECONDS = 150
GOAL = 0.9
HEADING = ["package", "build", "targets", "seeds", "functions", "outcome", "planted in"]


class Outcome(StrEnum):
    CAUGHT = "planted defect caught"
    REAL_DEFECT = "planted defect caught, and a real one"
    UNREAD_FINDING = "finding, not read"
    INCONCLUSIVE = "inconclusive"
    UNPROVEN = "not proven"
    HOLLOW = "hollow pass"
    ERROR = "error"


TRUE_VERDICTS = (Outcome.CAUGHT, Outcome.REAL_DEFECT)


def _check_out(package: Package, root: Path) -> None:
    """As a clone of the project would be, which has no backups of Debian's patches."""
    ignore = shutil.ignore_patterns(".pc")
    shutil.copytree(
        sources.fetch(package.name), root, symlinks=True, ignore=ignore, dirs_exist_ok=True
    )
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init"], ["add", "--all", "--force"], ["commit", "--message=import"]):
        check([*git, *words], cwd=root)


def _fuzzgate(root: Path, *words: str) -> tuple[int, Result]:
    done = subprocess.run([FUZZGATE, *words, "--json"], cwd=root, capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def _run(root: Path, targets: list[str], executions: int) -> tuple[int, Result]:
    limits = f"--runs={executions}", f"--time={BOX_SECONDS}"
    return _fuzzgate(root, "run", *targets, *limits, "--jobs=1", "--seed=1")


def _without_verdict(status: int, answer: Result) -> Result:
    """From a receipt, the answer of `build`, or an error."""
    places = [*answer.get("targets", []), answer, answer.get("error") or {}]
    said = next((place for place in places if place.get("fix")), answer)
    return {
        "outcome": Outcome.INCONCLUSIVE if status == 3 else Outcome.ERROR,
        "reason": said.get("reason") or said.get("message", ""),
        "fix": said.get("fix", ""),
    }


def _judge_findings(package: Package, findings: list[Result]) -> Result:
    """What the unedited package showed has to be a defect that is on record."""
    functions = sorted(
        {short_name((one.get("frames") or [{}])[0].get("function", "?")) for one in findings}
    )
    read = set(functions) <= set(package.defects)
    return {
        "outcome": Outcome.REAL_DEFECT if read else Outcome.UNREAD_FINDING,
        "found": ", ".join(functions),
        "reason": "; ".join(one["summary"] for one in findings),
    }


def _shows(finding: Result, planted: Function) -> bool:
    return finding["class"] == "memory" and any(
        (frame.get("file"), frame.get("line")) == (planted.file, planted.line)
        and short_name(frame.get("function", "")) == short_name(planted.name)
        for frame in finding.get("frames", [])
    )


def _seed_with_corpus(root: Path, targets: list[str]) -> None:
    """A run executes every seed, but only as much of its corpus as it has time for."""
    (root / ".git" / "info").mkdir(exist_ok=True)
    (root / ".git" / "info" / "exclude").write_text("/fuzz/seeds/*/grown/\n")
    for target in targets:
        check([FUZZGATE, "corpus", "export", target, f"fuzz/seeds/{target}/grown"], cwd=root)


def _plant_and_run(root: Path, targets: list[str]) -> Result:
    """The gate has to fail once the code that the corpus covers has a defect."""
    report = root / ".fuzzgate" / "lcov.info"
    command = [FUZZGATE, "coverage", *targets, "--format=lcov", f"--output={report}"]
    done = subprocess.run(list(map(str, command)), cwd=root, capture_output=True, check=False)
    if done.returncode != 0:
        said = (done.stdout + done.stderr).decode(errors="replace")
        return {"outcome": Outcome.UNPROVEN, "reason": f"no coverage report: {said[-500:]}"}
    functions = reached_functions(report.read_text(), root)
    if not functions:
        return {"outcome": Outcome.HOLLOW, "reason": "no function of the project was reached"}
    result: Result = {"functions": len(functions)}
    planted = plant(root, functions)
    if not planted:
        return {**result, "outcome": Outcome.UNPROVEN, "reason": "no function could be edited"}
    result["planted"] = short_name(planted.name)
    _seed_with_corpus(root, targets)
    status, receipt = _run(root, targets, 1)
    if status == 1 and any(_shows(finding, planted) for finding in receipt["findings"]):
        return {**result, "outcome": Outcome.CAUGHT, "caught": True}
    outcome = Outcome.HOLLOW if status == 0 else Outcome.UNPROVEN
    return {**result, "outcome": outcome, "reason": f"with the defect: {receipt.get('reason')}"}


def trial(package: Package, root: Path) -> Result:
    """Every target has to build; the first and the last are fuzzed. `root` is an empty folder."""
    _check_out(package, root)
    status, answer = _fuzzgate(root, "init")
    if status != 0:
        return _without_verdict(status, answer)
    names = [target["name"] for target in answer["targets"]]
    result: Result = {"targets": len(names), "kind": answer["targets"][0]["kind"]}
    status, answer = _fuzzgate(root, "build")
    if status != 0:
        return result | _without_verdict(status, answer)
    targets = sorted({names[0], names[-1]})
    status, receipt = _run(root, targets, EXECUTIONS)
    if edits := check(["git", "diff", "--name-only"], cwd=root):
        return result | {"outcome": Outcome.ERROR, "reason": f"it edited {edits}"}
    if status not in (0, 1):
        return result | _without_verdict(status, receipt)
    result["seeds"] = sum(target.get("seeds", 0) for target in receipt["targets"])
    result |= _plant_and_run(root, targets)
    if status == 1 and result.get("caught"):
        result |= _judge_findings(package, receipt["findings"])
    return result


def _timed_trial(package: Package) -> Result:
    started = time.monotonic()
    result = trial(package, fresh_folder(WORK / "adoption" / package.name))
    return result | {"seconds": round(time.monotonic() - started)}


def measure(names: Iterable[str] = PACKAGES) -> list[Result]:
    return [remembered(f"adoption/{name}", partial(_timed_trial, PACKAGES[name])) for name in names]


def rows() -> list[list[str]]:
    """A row under HEADING for each package that has been tried."""
    return [
        [
            package.name,
            package.build,
            *(str(result.get(field, "-")) for field in ("targets", "seeds", "functions")),
            result["outcome"],
            f"`{result['planted']}`" if "planted" in result else "-",
        ]
        for package in PACKAGES.values()
        for result in stored(f"adoption/{package.name}")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.adoption", description=__doc__)
    parser.add_argument("packages", nargs="*", help=", ".join(PACKAGES))
    names = parser.parse_args().packages or list(PACKAGES)
    if unknown := set(names) - set(PACKAGES):
        parser.error(f"there is no package {', '.join(sorted(unknown))}")
    results = measure(names)
    for name, result in zip(names, results, strict=True):
        said = (result.get(field) for field in ("outcome", "planted", "reason", "fix"))
        print(f"{name}: {'; '.join(filter(None, said))}")
    true = sum(result["outcome"] in TRUE_VERDICTS for result in results)
    hollow = sum(result["outcome"] == Outcome.HOLLOW for result in results)
    print(f"true verdicts: {true} of {len(results)}; hollow passes: {hollow}")
    raise SystemExit(1 if hollow or true < GOAL * len(results) else 0)


if __name__ == "__main__":
    main()
