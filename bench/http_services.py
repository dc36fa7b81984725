"""Faults found and requests per second on HTTP services, beside stateful Schemathesis."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import processes
from .figures import markdown, median, spread, values
from .libraries import one_per_core
from .services.shop import FAULTS
from .workspace import FUZZGATE, ROOT, WORK, Result, check, fresh_folder, remembered, stored

SECONDS = 60
PEER = "schemathesis"
ENVIRONMENT = WORK / "tools" / PEER
PYTHON = ENVIRONMENT / "bin" / "python"
SERVICES = ("shop", "chroma")
# The checks that fuzzgate has too.
CHECKS = {
    "not_a_server_error",
    "response_schema_conformance",
    "content_type_conformance",
    "response_headers_conformance",
}
CHROMA = """import os, chromadb_rust_bindings
address = ["--host", "127.0.0.1", "--port", os.environ["PORT"]]
chromadb_rust_bindings.cli(["chroma", "run", *address, "--path", "data"])
"""


def _install() -> None:
    """Chroma's server is all in its extension module, and needs none of the client's packages."""
    if not (ENVIRONMENT / "ready").exists():
        check([sys.executable, "-m", "venv", ENVIRONMENT])
        check([PYTHON, "-m", "pip", "install", "--quiet", "schemathesis==4.32.5"])
        check([PYTHON, "-m", "pip", "install", "--quiet", "--no-deps", "chromadb==1.5.9"])
        (ENVIRONMENT / "ready").touch()


@contextmanager
def _serving(project: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = unused.getsockname()
    env, quiet = {**os.environ, "PORT": str(address[1])}, subprocess.DEVNULL
    command = [str(PYTHON), "serve.py"]
    with subprocess.Popen(command, cwd=project, env=env, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.05)
            if server.poll() is not None:
                raise SystemExit(f"bench: the server in {project} did not start")
            yield f"http://127.0.0.1:{address[1]}"
        finally:
            server.kill()
    shutil.rmtree(project / "data", ignore_errors=True)


def _project(service: str, name: str) -> Path:
    project = fresh_folder(WORK / "trials" / f"http-{service}-{name}")
    if service == "shop":
        shutil.copy(ROOT / "bench" / "services" / "shop.py", project / "serve.py")
        text = check([PYTHON, "serve.py", "openapi"], cwd=project)
    else:
        (project / "serve.py").write_text(CHROMA)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with _serving(project) as url, direct.open(f"{url}/openapi.json") as reply:
            text = reply.read().decode()
    (project / "openapi.json").write_text(text)
    return project


def _run(command: list[str], project: Path, programs: tuple[str, ...]) -> float:
    """Returns the CPU seconds of those of its processes that have one of these names."""
    ticks: dict[int, int] = {}
    with (
        (project / "output").open("w") as output,
        subprocess.Popen(command, cwd=project, stdout=output, stderr=subprocess.DEVNULL) as tool,
    ):
        while tool.poll() is None:
            for pid in processes.family(tool.pid):
                if processes.name(pid) in programs and len(fields := processes.status(pid)) > 12:
                    ticks[pid] = int(fields[11]) + int(fields[12])
            time.sleep(0.5)
    return sum(ticks.values()) / os.sysconf("SC_CLK_TCK")


def _shape(operation: str) -> str:
    return re.sub(r"\{\w+\}", "{}", operation)


def _ours(service: str, trial: int) -> Result:
    """The model is the draft, with no edit. Only the server's command is given."""
    project = _project(service, f"fuzzgate-{trial}")
    check(["git", "init", "--quiet"], cwd=project)  # or this repository would be the project
    check([FUZZGATE, "init"], cwd=project)
    config = project / "fuzzgate.yaml"
    server = json.dumps([str(PYTHON), "serve.py"])
    config.write_text(re.sub(r"server: \[.*?\]", f"server: {server}", config.read_text()))
    flags = [f"--time={SECONDS}", "--jobs=1", f"--seed={trial}", "--json"]
    cpu = _run([str(FUZZGATE), "run", *flags], project, ("fuzzgate", "run-model"))
    receipt = json.loads((project / "output").read_text())
    named = (re.search(r"[A-Z]+ /[^:) ]*", one["summary"]) for one in receipt["findings"])
    seconds = receipt["seconds"]["used"]
    return {
        "operations": sorted({_shape(found.group()) for found in named if found}),
        "findings": len(receipt["findings"]),
        "rate": receipt["targets"][0]["requests"] / seconds,
        "share": cpu / seconds,
    }


def _peer_operations(project: Path) -> list[str]:
    """Its report names none, so each is read from the last request that reproduces a failure.

    A connection that the server closes is an error to it, and counts here as a finding.
    """
    paths: list[str] = [*json.loads((project / "openapi.json").read_text())["paths"]]
    failed = set()
    for case in (project / "output").read_text().split("Reproduce with:")[1:]:
        method, path = re.findall(r"curl -X (\w+) .*http://[\d.:]+(/[^\s?']*)", case)[-1]
        fitting = [one for one in paths if re.fullmatch(re.sub(r"\{\w+\}", "[^/]*", one), path)]
        failed.add(_shape(f"{method} {min(fitting, key=lambda one: one.count('{'))}"))
    return sorted(failed)


def _peer(service: str, trial: int) -> Result:
    project = _project(service, f"{PEER}-{trial}")
    flags = ["--phases=stateful", f"--max-time={SECONDS}", f"--seed={trial}", "--max-redirects=0"]
    flags += ["--continue-on-failure", "--suppress-health-check=all"]
    flags += [f"--checks={','.join(sorted(CHECKS))}", "--report-json-path=report.json"]
    with _serving(project) as url:
        command = [str(ENVIRONMENT / "bin" / "st"), "run", "openapi.json", f"--url={url}", *flags]
        cpu = _run(command, project, ("st",))
    report = json.loads((project / "report.json").read_text())
    return {
        "operations": _peer_operations(project),
        "findings": report["test_cases"]["unique_failures"] + len(report["errors"]),
        "rate": report["test_cases"]["generated"] / report["running_time"],
        "share": cpu / report["running_time"],
    }


def measure(trials: tuple[int, ...], services: tuple[str, ...] = SERVICES) -> None:
    def one(job: tuple[str, int, str]) -> None:
        service, trial, tool = job
        run = partial(_peer if tool == PEER else _ours, service, trial)
        remembered(f"http/{tool}/{service}-{trial}", run)

    _install()
    tools = ("fuzzgate", PEER)
    one_per_core(one, [(name, n, tool) for n in trials for name in services for tool in tools])


def _row(service: str, tool: str, other: str) -> list[str]:
    pattern = f"http/{tool}/{service}-*"
    planted = {_shape(name) for name in FAULTS}
    found = [set(result["operations"]) for result in stored(pattern)]
    theirs = {name for one in stored(f"http/{other}/{service}-*") for name in one["operations"]}
    return [
        service,
        tool,
        spread([len(one & planted if service == "shop" else one) for one in found]),
        str(len(set().union(*found) - theirs)),
        spread([round(count) for count in values(pattern, "findings")]),
        spread([round(rate) for rate in values(pattern, "rate")]),
        f"{median(values(pattern, 'share')):.0%}",
    ]


def table() -> str:
    heading = ["service", "tool", "faulty operations", "that the other never finds", "findings"]
    heading += ["requests per second", "the tool's own share of the core"]
    pairs = (("fuzzgate", PEER), (PEER, "fuzzgate"))
    return markdown(heading, [_row(service, *pair) for service in SERVICES for pair in pairs])
