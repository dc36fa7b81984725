"""Breaks each stage in turn, under a target with a defect. None of it may end in a pass, a lost
finding, an overrun or a stray process."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import OVERFLOW, wait_for

BOX = 2
BODY = 'if (STARTS("old")) abort();\n if (STARTS("boom")) fill(size);'
RUN = ["run", "--jobs", 1, "--time", BOX]
UNTIL_FOUND = ["run", "--jobs", 1, "--time", 60, "--fail-fast"]
STALL = 50  # seconds; what hangs here does so for 100


class Scene:
    """`old` was found and accepted before, so that only the overflow stands against a pass."""

    def __init__(self, project, preload):
        self.project, self.preload, self.state = project, preload, project.root / ".fuzzgate"
        project.target(BODY, OVERFLOW, compiler="clang-19")
        self.old = project.probe("old", code=1).finding
        project("findings", "accept", self.old["id"], "--reason", "for the test")
        project.seed("boom")

    def program(self, name, script):
        self.project.write(f"bin/{name}", f"#!/bin/bash\n{script}\n").chmod(0o755)
        return str(self.project.root / "bin" / name)

    def compiler(self, script):
        """`$out` is the file that it is to write, and `$links` is set for the last step."""
        start = """case " $* " in *" -E "* | *" /dev/null "*) exec clang-19 "$@" ;; esac
for word; do [ "$last" = -o ] && out=$word; last=$word; case $word in *libfuzzgate.a) links=1 ;; esac; done"""
        self.project.target(BODY, OVERFLOW, compiler=self.program("cc", f"{start}\n{script}"))

    def __call__(self, *words, meanwhile=None, **options):
        project, started = self.project, time.monotonic()
        process = project.start(*(words or RUN), "--json", stderr=subprocess.DEVNULL, **options)
        while meanwhile and process.poll() is None and meanwhile(process.pid):
            time.sleep(0.02)
        result = project.finish(process, started, code=None)
        assert result.code in (1, 3, 4), result.out
        assert result.seconds < STALL
        wait_for(lambda: not project.processes())
        assert project.read(self.old["original"]) == b"old"
        listed = {one["id"]: one for one in project.listed()}
        assert "only_in_known" not in listed[self.old["id"]]
        return result


@pytest.fixture
def scene(project, preload):
    return Scene(project, preload)


@pytest.mark.parametrize(
    "script",
    [
        "exit 0",
        ': >"$out"',
        "kill -SEGV $$",
        "setsid sleep 100 & sleep 100",
        '[ "$links" ] || exec clang-19 "$@"; cp /bin/true "$out"',
        'for word; do [[ $word == -fsanitize=[au]* ]] || kept+=("$word"); done; exec clang-19 "${kept[@]}"',
        'for word; do [[ $word == -f*sanitize* ]] || kept+=("$word"); done; exec clang-19 "${kept[@]}"',
    ],
    ids=["idle", "empty", "crashes", "hangs", "other", "no-sanitizer", "no-instrumentation"],
)
def test_the_compiler(scene, script):
    scene.compiler(script)
    scene(*RUN, "--build-time", 2 if "sleep" in script else 60)


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL, signal.SIGTERM])
def test_workers_that_are_signalled(scene, number):
    def signal_workers(supervisor):
        for pid in set(scene.project.processes()) - {supervisor}:
            with contextlib.suppress(OSError):
                os.kill(pid, number)
        return True

    scene.project("build")
    scene(meanwhile=signal_workers)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGSTOP, 1), (signal.SIGTERM, 3)])
def test_a_process_that_is_signalled_before_it_has_become_its_program(scene, number, code):
    scene.project("build")
    env = scene.preload("signalled_child", SIGNAL=str(int(number)))
    assert scene(*UNTIL_FOUND, env=env).code == code


SCRIBBLE = """FILE *maps = fopen("/proc/self/maps", "r"); char line[512], *from, *to, mode[8];
while (fgets(line, sizeof line, maps))
    if (sscanf(line, "%%p-%%p %%4s", &from, &to, mode) == 3 && strcmp(mode, "rw-s") == 0)
        memset(from, %d, to - from < %d ? to - from : %d);
fclose(maps);"""


@pytest.mark.parametrize(
    ("byte", "most"), [(0, 1 << 16), (255, 1 << 16), (0, 1 << 22)], ids=["zeroes", "ones", "far"]
)
def test_a_worker_that_writes_over_the_shared_memory_stores_no_wrong_input(project, byte, most):
    scribble = SCRIBBLE % (byte, most, most)
    project.target(f'if (STARTS("boom")) {{ {scribble} abort(); }}')
    project.seed("boom")
    result = project.run(time=60, code=3)
    assert "wrote over the memory that it shares" in result.out
    assert result.findings == []


@pytest.mark.parametrize(
    "mischief",
    [
        "for (int fd = 0; fd < 64; fd++) close(fd);",
        "static int once; if (!once++ && !fork()) { setsid(); sleep(100); _exit(0); }",
        "kill(getppid(), SIGKILL);",
        "sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0); for (;;) sink ^= 1;",
    ],
    ids=["closes", "forks", "kills-keeper", "deaf"],
)
def test_a_worker_that_misbehaves(scene, mischief):
    scene.project.target(f"{mischief}\n{BODY}", OVERFLOW, compiler="clang-19")
    scene()


@pytest.mark.parametrize(
    "damage",
    [
        'strip "$out"',
        'objcopy --update-section .debug_info=/bin/true --update-section .debug_line=/bin/true "$out"',
    ],
    ids=["stripped", "garbled"],
)
def test_the_symboliser(scene, damage):
    scene.compiler(f'clang-19 "$@" || exit; [ -z "$links" ] || {damage}')
    stuck = scene.program("llvm-symbolizer", "sleep 100")
    result = scene(*UNTIL_FOUND, env={"ASAN_SYMBOLIZER_PATH": stuck, "DEBUGINFOD_URLS": ""})
    assert "memory" in [one["class"] for one in result.findings if one["status"] == "new"]


@pytest.mark.parametrize("at", [1, 3, 5])
def test_a_disk_that_fills(scene, at):
    scene.project("build")
    full = scene.preload("failing_disk", FAULT="full", FAULT_AT=str(at))
    assert scene(*UNTIL_FOUND, env=full).code == 4


@pytest.mark.parametrize("name", ["corpus", "runs", "inbox"])
def test_a_file_in_the_place_of_a_folder(scene, name):
    shutil.rmtree(scene.state / name, ignore_errors=True)
    (scene.state / name).write_text("")
    assert scene().code in (3, 4)


@contextlib.contextmanager
def locked(path):
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def open_files(pid):
    with contextlib.suppress(OSError):
        return [path.resolve() for path in Path(f"/proc/{pid}/fd").iterdir()]
    return []


def test_a_corpus_that_another_command_holds(scene):
    scene.project.configure(retention={"max_count": 1})
    for name in "abc":
        scene.project.write(f".fuzzgate/corpus/t/{name * 40}", name)
    with locked(scene.state / "corpus-t.lock"):
        scene()
        before = scene.project.corpus()
        for work in ("minimize", "prune"):
            result = scene.project("corpus", work, "--time", 1, code=3)
            assert "another command is working on this corpus" in result.out + result.err
        assert scene.project.corpus() == before
        assert len(before) >= 3


def test_the_wait_for_a_lock_can_be_interrupted(scene):
    (scene.state / "state.db").touch()  # its import takes the lock
    lock = scene.state / "state.db.lock"
    with locked(lock):
        process = scene.project.start("findings", "list")
        wait_for(lambda: lock in open_files(process.pid))
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert process.returncode != 0
    assert "resume it or end it" in str(errors)


@pytest.mark.parametrize("stuck", ["*status*", "*"], ids=["status", "all"])
def test_a_git_that_never_answers(scene, stuck):
    scene.project.commit()
    head = scene.project.git("rev-parse", "HEAD").strip()
    scene.program("git", f'[[ $* == {stuck} ]] && kill -STOP $$; exec {shutil.which("git")} "$@"')
    receipt = scene(env={"PATH": f"{scene.project.root}/bin:{os.environ['PATH']}"}).json
    labels = receipt.get("commit"), receipt.get("dirty")
    assert labels == ((None, None) if stuck == "*" else (head, True))


@pytest.mark.parametrize(
    "script", ["setsid sleep 100 & sleep 100", "yes", "echo no listing; exit 1"]
)
def test_a_store_of_corpora(scene, script):
    scene.program("rclone", script)
    path = {"PATH": f"{scene.project.root}/bin:{os.environ['PATH']}"}
    scene("corpus", "pull", "fake:bucket", "--time", BOX, env=path)


@pytest.mark.parametrize(("clock", "jump"), [("wall", -(10**8)), ("wall", 10**8), ("steady", 3600)])
def test_the_clock(scene, clock, jump):
    scene.project.target(f"usleep(300000);\n{BODY}", OVERFLOW, compiler="clang-19")
    scene.project("build")
    scene(env=scene.preload("jumping_clock", CLOCK=clock, JUMP=str(jump)))


@pytest.mark.parametrize(
    "script",
    [
        "setsid sleep 100 & sleep 100",
        "yes",
        """echo '{"verdict": "pass", "findings": [], "inputs": []}'""",
    ],
    ids=["hangs", "floods", "acquits"],
)
def test_the_backend(scene, script):
    scene.project.configure(audit={"backend": {"command": [scene.program("agent", script)]}})
    scene.project.commit()
    assert scene("audit", *UNTIL_FOUND[1:]).code == 1


@pytest.mark.parametrize("damage", ["gone", "cut", "no-findings", "other-shard"])
def test_the_shard_that_met_the_defect(scene, damage):
    project = scene.project
    project.target(name="a")
    project.commit()
    for index in (1, 2):
        project.run(
            "--shard",
            f"{index}/2",
            "--state",
            f"s{index}",
            "--cache",
            ".fuzzgate/build",
            "--runs",
            2000,
            time=60,
            code=index - 1,
        )
    (receipt,) = project.root.glob("s2/runs/*/receipt.json")
    if damage == "cut":
        os.truncate(receipt, 300)
    else:
        shutil.rmtree(project.root / ("s2/findings" if damage == "no-findings" else "s2"))
    if damage == "other-shard":
        shutil.copytree(project.root / "s1", project.root / "s2")
    scene("merge", "s1", "s2")
    if damage in ("cut", "no-findings"):
        assert "memory" in [one.get("class") for one in project.listed()]
