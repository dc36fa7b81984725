"""A scratch project, and the real fuzzgate binary to run in it."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import ClassVar

import contracts
import pytest

ROOT = Path(__file__).resolve().parent.parent
FUZZGATE = Path(os.environ.get("FUZZGATE", ROOT / "build" / "fuzzgate"))
os.environ["PATH"] = f"{ROOT}/.venv/bin:{os.environ['PATH']}"  # where Atheris is
HEADERS = "assert.h fcntl.h limits.h pthread.h signal.h stdint.h stdio.h stdlib.h string.h unistd.h"
BRANCHES = "if (size > 2 && data[0] == 'x') { sink = 1; if (data[1] == 'y') sink = 2; }"


def harness(body=BRANCHES, above="", cxx=False):
    includes = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    return f"""{includes}static volatile int sink;
static void *volatile kept;
#define STARTS(text) (size >= sizeof(text) - 1 && memcmp(data, text, sizeof(text) - 1) == 0)
{above}
{'extern "C" ' if cxx else ""}int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{
    {body}
    return 0;
}}
"""


OVERFLOW = """static void fill(size_t size) {
    char *block = malloc(4);
    block[size > 0 ? 4 : 0] = 1;
    free(block);
}"""


class Result:
    def __init__(self, code, out, err, seconds):
        self.code, self.out, self.err, self.seconds = code, out, err, seconds

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        return self.json["findings"]

    @property
    def finding(self):
        """A memory error can also kill the fast build many inputs later, past all replaying."""
        found = self.findings
        if any((one["class"], one["status"]) == ("memory", "new") for one in found):
            found = [one for one in found if (one["status"], one["build"]) != ("flaky", "fast")]
        assert len(found) == 1, self.out
        return found[0]

    def target(self, name="t"):
        return next(target for target in self.json["targets"] if target["name"] == name)


class Project:
    # What compilers have answered to fuzzgate in earlier projects. Asking is a third of a tiny build.
    answers: ClassVar[dict] = {}

    def __init__(self, root):
        self.root = root
        self.config = {"version": 1, "targets": {}}
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, contents):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def configure(self, **keys):
        self.config.update(keys)
        self.write("fuzzgate.yaml", json.dumps(self.config, indent=1))

    def target(self, body=BRANCHES, above="", name="t", cxx=False, **keys):
        source = f"{name}.cc" if cxx else f"{name}.c"
        self.write(source, harness(body, above, cxx))
        self.config["targets"][name] = {"sources": [source], **keys}
        self.configure()

    def seed(self, contents, name="seed", target="t"):
        return self.write(f"fuzz/seeds/{target}/{name}", contents)

    def corpus(self, target="t"):
        return sorted(self.root.glob(f".fuzzgate/corpus/{target}/[0-9a-f]*"))

    def read(self, name):
        return (self.root / name).read_bytes()

    def share_answers(self):
        folder = self.root / ".fuzzgate/build/compilers"
        if not folder.parent.parent.exists():
            folder.mkdir(parents=True)
            for name, answer in self.answers.items():
                (folder / name).write_bytes(answer)

    def learn_answers(self):
        for path in self.root.glob(".fuzzgate/build/compilers/[0-9a-f]*"):
            if path.name not in self.answers:
                self.answers[path.name] = path.read_bytes()

    def start(self, *words, env=None, prefix=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [*prefix, FUZZGATE, *map(str, words)]
        return subprocess.Popen(
            command, cwd=self.root, env={**os.environ, **(env or {})}, **options
        )

    def __call__(self, *words, code=0, **options):
        started = time.monotonic()
        return self.finish(self.start(*words, **options), started, code)

    def finish(self, process, started, code):
        out, err = ((text or b"").decode() for text in process.communicate(timeout=300))
        assert code is None or process.returncode == code, f"{process.returncode}\n{out}\n{err}"
        seconds = time.monotonic() - started
        assert process.returncode != 2 or not err.startswith("error:") or "\n  fix: " in err, err
        contracts.hold(FUZZGATE, self.config, out)
        self.learn_answers()
        return Result(process.returncode, out, err, seconds)

    def run(self, *words, time=1, jobs=1, **options):
        self.share_answers()
        return self("run", "--json", "--seed", 1, "--jobs", jobs, "--time", time, *words, **options)

    def find(self, *words, **options):
        """Fuzzes until the first finding."""
        return self.run("--fail-fast", *words, time=40, code=1, **options).finding

    def probe(self, contents, *words, target="t", **options):
        self.share_answers()
        return self("probe", "--json", target, self.write("probed", contents), *words, **options)

    def listed(self):
        return self("findings", "list", "--json").findings

    def shell(self, command, cwd=None):
        return subprocess.run(
            command, shell=True, cwd=cwd or self.root, capture_output=True, text=True, check=False
        )

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        return subprocess.check_output(command, cwd=self.root, text=True).strip()

    def commit(self, message="change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def processes(self):
        """Those that work in the project's folder or a mirror of it, and have not ended."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if re.search(f"{re.escape(str(self.root))}($|[/~])", os.readlink(entry / "cwd")):
                    found.append(int(entry.name))
            except OSError:
                continue
        return found


class Campaign:
    def __init__(self, project, *words, **options):
        self.project, self.options = project, options
        project.share_answers()
        self.started = project("campaign", "start", "--json", "--seed", 1, *words, **options).json
        self.id = self.started["id"]

    def __call__(self, verb, *words, **options):
        return self.project("campaign", verb, self.id, *words, **{**self.options, **options})

    def status(self):
        return self("status", "--json").json

    def until(self, condition):
        return wait_for(lambda: condition(status := self.status()) and status, pause=0.1)

    def wait(self, code=0):
        return self("wait", "--json", code=code)


def process_words(pid, file="cmdline"):
    """Its arguments or its variables. A process may end at any moment, and then has none."""
    try:
        return Path(f"/proc/{pid}/{file}").read_bytes().split(b"\0")
    except OSError:
        return []


def wait_for(condition, seconds=60, pause=0.01):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the event did not come"
        time.sleep(pause)
    return value


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve() / "project")


@pytest.fixture
def campaign(project):
    """Starts campaigns, and stops those that the test has left running."""
    started = []
    yield (
        lambda *words, **options: started.append(Campaign(project, *words, **options))
        or started[-1]
    )
    for one in started:
        one("stop", code=None)


@pytest.fixture
def preload(tmp_path):
    """Builds a library of tests/e2e, and gives the variables that load it into fuzzgate."""

    def build(name, **variables):
        library, source = tmp_path / f"{name}.so", ROOT / "tests" / "e2e" / f"{name}.c"
        if not library.exists():
            command = ["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library]
            subprocess.run(command, check=True)
        return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0", **variables}

    return build


@pytest.fixture(params=["clang-19", "gcc"])
def compiler(request):
    return request.param


@pytest.fixture(params=["clang-19", "clang-14", "gcc"])
def any_compiler(request):
    return request.param


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and any(reporter.stats.get(kind) for kind in ("skipped", "xfailed")):
        session.exitstatus = pytest.ExitCode.USAGE_ERROR
