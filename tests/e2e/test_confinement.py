"""What a target can read and write, and what it leaves behind."""

import os
import shutil
import signal
import tempfile
import uuid
from pathlib import Path

import pytest
from conftest import BRANCHES, Project, harness, process_words, wait_for

FILES = {
    "notes.txt": "notes",
    "main.c": "code",
    "data/table.txt": "table",
    ".hidden/settings": "settings",
    **{f"large/{number}": "large" for number in range(200)},
}
HELPERS = """#include <sys/stat.h>
static void expect(const char *path, char first) {
    FILE *file = fopen(path, "r");
    if (!file || fgetc(file) != first) { perror(path); abort(); }
    fclose(file);
}
static void use(const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/scratch-%d", folder, getpid());
    FILE *file = fopen(path, "w");
    if (!file || fputc('s', file) < 0 || fclose(file)) { perror(path); abort(); }
    expect(path, 's');
    if (truncate(path, 0) || unlink(path)) abort();
}
static void harm(const char *path) {
    FILE *file = fopen(path, "a");
    if (file) { fputs("more", file); fclose(file); }
    sink = truncate(path, 0);
    close(open(path, O_RDONLY | O_TRUNC));
    rename(path, "moved");
    unlink(path);
}"""
NOBODY = 65534


def lay_out(project, body, **keys):
    for name, text in FILES.items():
        project.write(name, text)
    project.write("../beside/shared.txt", "shared")
    project.target(f'if (STARTS("go")) {{ {body} }}\n{BRANCHES}', HELPERS, builds="one", **keys)
    project.seed("go")


def calls(function, *paths):
    return "".join(f'{function}("{path}");' for path in paths)


def contents(project):
    return {name: project.read(name).decode() for name in FILES}


def replay(project, **options):
    project.share_answers()
    return project("replay", "--json", "--jobs", 1, **options)


@pytest.fixture
def elsewhere():
    """A project outside /tmp, where nothing but Landlock guards it."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Project(Path(folder).resolve() / "project")


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


READS = """expect("notes.txt", 'n'); expect("./data/table.txt", 't'); expect("large/199", 'l');
expect(".hidden/settings", 's'); expect("../beside/shared.txt", 's'); expect("../project/main.c", 'c');
use("."); use("data"); use(getenv("TMPDIR")); use("/dev/shm"); fclose(fopen("/dev/null", "w"));
fclose(fopen("notes.txt", "r+"));"""
USES_TMP = 'use("/tmp"); fclose(tmpfile());'
RELATIVE = ["notes.txt", "main.c", "data/table.txt", ".hidden/settings", "large/7"]


def everything(project):
    others = ["../beside/shared.txt", ".fuzzgate/corpus/t/kept"]
    project.write(others[1], "kept")
    paths = [*RELATIVE, "../project/notes.txt", *others]
    return calls("harm", *paths, *(project.root / path for path in paths))


def assert_untouched(project):
    assert contents(project) == FILES
    assert project.read("../beside/shared.txt") == b"shared"
    assert project.read(".fuzzgate/corpus/t/kept") == b"kept"
    assert not (project.root / "moved").exists()


@pytest.mark.parametrize("namespaces", [True, False])
@pytest.mark.parametrize("place", ["project", "elsewhere"])
def test_a_target_reads_all_and_changes_nothing(request, preload, place, namespaces):
    project = request.getfixturevalue(place)
    env = {} if namespaces else preload("old_kernel")
    tmp = USES_TMP if place == "elsewhere" else ""
    lay_out(
        project,
        f'static int runs; if (!runs++ && mkdir("ran", 0700) == 0) {{ {READS}{tmp} }} {everything(project)}',
    )
    replay(project, env=env)
    assert_untouched(project)


def test_a_project_in_tmp_gets_a_private_tmp_or_none(project, preload):
    litter = Path(f"/tmp/litter-{uuid.uuid4()}")
    lay_out(project, f'{USES_TMP} close(creat("{litter}", 0600));')
    private = project.shell("unshare -Urm true").returncode == 0
    private = private and " /tmp/" not in Path("/proc/self/mounts").read_text()
    in_tmp = project.root.is_relative_to("/tmp")
    replay(project, code=0 if private or not in_tmp else 1)
    assert litter.exists() == (not private and not in_tmp)
    litter.unlink(missing_ok=True)


@pytest.mark.parametrize("version", [0, 1, 2])
def test_a_copy_stands_in_for_what_landlock_lacks(elsewhere, preload, version):
    first = f'if (mkdir("ran", 0700) == 0) {{ {READS}{USES_TMP} }}'
    absolute = f'unlink("{elsewhere.root}/notes.txt");' if version else ""
    paths = [*RELATIVE, "../project/notes.txt", ".fuzzgate/corpus/t/kept"]
    copied = calls("harm", *paths)
    lay_out(
        elsewhere, f"{first if version else ''} if (size == 3) {{ {copied} {absolute} abort(); }}"
    )
    elsewhere.write(".fuzzgate/corpus/t/kept", "kept")
    env = preload("old_kernel", LANDLOCK=str(version))
    replay(elsewhere, env=env)
    finding = elsewhere.probe("go!", env=env, code=1).finding
    assert finding["frames"][0]["file"] == "t.c"
    assert_untouched(elsewhere)


def test_an_ordinary_user_is_guarded_too():
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve() / "project")
        locked = 'mkdir("locked", 0700); close(creat("locked/file", 0)); chmod("locked", 0);'
        lay_out(
            project, f'if (mkdir("ran", 0700) == 0) {{ {READS} {locked} }} {everything(project)}'
        )
        scratch = project.write("../scratch/kept", "").parent
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in [Path(folder), *Path(folder).rglob("*")] if user else []:
            shutil.chown(path, NOBODY, NOBODY)
        project("replay", env={"TMPDIR": str(scratch), "HOME": folder}, **user)
        assert_untouched(project)
        assert os.listdir(scratch) == ["kept"]


def test_writable_opens_folders_and_files(project, tmp_path):
    paths = ["out/new/made", "large/made", "data/table.txt", f"{tmp_path}/far/made", "notes.txt"]
    writes = "".join(f'if ((kept = fopen("{path}", "w"))) fclose(kept);' for path in paths)
    opened = ["out/new", "large", "data/table.txt", str(tmp_path / "far")]
    lay_out(project, writes, writable=opened)
    replay(project)
    assert [project.read(path) for path in paths] == [b"", b"", b"", b"", b"notes"]


def test_a_target_that_fills_its_scratch_space_is_stopped(project, scratch):
    fill = 'int fd = creat("huge", 0600); if (posix_fallocate(fd, 0, 1100 << 20)) abort(); pause();'
    lay_out(project, fill, timeout="60s")
    result = project.run(time=60, env={"TMPDIR": str(scratch)}, code=3)
    assert "filled its scratch space" in result.target()["reason"]
    assert os.listdir(scratch) == []


DAEMON = """if (!fork()) {
    setsid();
    char *none[] = {NULL};
    if (!fork()) { closefrom(0); execle("/bin/sleep", "sleep", "%s", NULL, none); }
    _exit(0);
}"""


def running(word):
    pids = filter(str.isdecimal, os.listdir("/proc"))
    return [pid for pid in pids if word.encode() in process_words(pid)]


@pytest.mark.parametrize("starter", ["harness", "command", "build"])
def test_a_killed_run_leaves_no_daemon_and_no_scratch(project, scratch, starter):
    seconds = f"90.{uuid.uuid4().int % 10**12}"
    shell = f"(env -i setsid /bin/sleep {seconds} <&- >&- 2>&- &); sleep 60"
    if starter == "harness":
        start = f"__attribute__((constructor)) static void start(void) {{ {DAEMON % seconds} }}"
        project.target(above=start, builds="one")
    else:
        project.write("t.c", harness())
        project.configure(targets={"t": {starter: shell}})
    project.share_answers()
    process = project.start("run", "--jobs", 1, env={"TMPDIR": str(scratch)}, process_group=0)
    wait_for(lambda: running(seconds))
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    wait_for(lambda: not running(seconds))
    wait_for(lambda: not list(scratch.glob("fuzzgate-*-*")))


def test_scratch_that_lost_its_watchdog_is_removed_by_the_next_run(project, scratch):
    project.configure(
        targets={"t": {"command": 'echo "$TMPDIR" >out/path; cat', "writable": "out"}}
    )
    env = {"TMPDIR": str(scratch)}
    project.probe("x", env=env)
    abandoned = Path(project.read("out/path").decode()).parent.parent
    abandoned.joinpath(*["deep"] * 300).mkdir(parents=True)
    os.utime(abandoned, (0, 0))
    (scratch / "fuzzgate-of-the-user").mkdir()
    os.utime(scratch / "fuzzgate-of-the-user", (0, 0))
    project.probe("x", env=env)
    assert os.listdir(scratch) == ["fuzzgate-of-the-user"]


def test_doctor_names_the_confinement(project, preload):
    env = preload("old_kernel", PATH="/nowhere")
    for version, name in (("3", "landlock"), ("2", "landlock+copy"), ("0", "copy")):
        doctor = project("doctor", "--json", env={**env, "LANDLOCK": version}, code=3).json
        assert doctor["confinement"] == name
