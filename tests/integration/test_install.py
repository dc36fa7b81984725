"""The installed tree and the packages, outside the checkout and for a user who is not root."""

import os
import pty
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, harness, wait_for

NOBODY = 65534


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def as_user(home, command, code=0):
    ids = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    done = subprocess.run(
        command, shell=True, cwd=home, env=env, capture_output=True, text=True, check=False, **ids
    )
    assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def test_a_clone_installs_and_packages_and_each_result_finds_the_demo_defect(home):
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), home / "clone"], check=True)
    if os.getuid() == 0:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)
    as_user(home, "make -C clone install package PREFIX=~/prefix")
    as_user(home, "mv prefix 'moved prefix' && dpkg-deb -x clone/build/*.deb deb")
    as_user(home, "mkdir tar && tar -xf clone/build/*.tar.gz -C tar --strip-components=1")
    assert "libsqlite3" in as_user(home, "dpkg-deb -f clone/build/*.deb Depends")
    as_user(home, "mv clone/examples/sprite . && rm -rf clone")
    for prefix in ("moved prefix", "deb/usr", "tar"):
        program = f"'{prefix}/bin/fuzzgate'"
        assert as_user(home, f"{program} --version").startswith("fuzzgate 0.")
        out = as_user(home, f"{program} run -C sprite --fail-fast --time 60", code=1)
        assert "row[x++] = in->at[1];" in out
        assert (home / prefix / "share/man/man1/fuzzgate.1").stat().st_size
        shutil.rmtree(home / "sprite/.fuzzgate")


@pytest.fixture
def prefix(tmp_path):
    command = ["cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first"]
    subprocess.run(command, check=True, capture_output=True)
    return (tmp_path / "first").rename(tmp_path / "moved")


def test_pkg_config_and_cmake_find_a_moved_tree(project, prefix):
    project.write("t.c", harness('if (STARTS("go")) abort();', "#include <fuzzgate.h>"))
    flags = f"$(PKG_CONFIG_PATH={prefix}/lib/pkgconfig pkg-config --cflags --libs fuzzgate)"
    linked = (
        f"clang-19 -fsanitize=address,fuzzer-no-link t.c {flags} -o t && ./t -max_total_time=60"
    )
    assert project.shell(linked).returncode == 77
    project.seed("go")
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nenable_testing()\n"
        "find_package(fuzzgate 0.1 REQUIRED)\nfuzzgate_add_target(t SOURCES t.c)\n",
    )
    built = project.shell(f"cmake -B b -DCMAKE_PREFIX_PATH={prefix} && cmake --build b")
    assert built.returncode == 0, built.stderr
    assert "t.replay" in project.shell("ctest --test-dir b").stdout.split("FAILED")[1]


def test_the_man_page_renders_without_a_warning(project, prefix):
    page = project.shell(f"groff -ww -man -Tascii -P-cbou {prefix}/share/man/man1/fuzzgate.1")
    assert (page.returncode, page.stderr) == (0, "")
    for part in ("findings promote ID...", "--until-flat DURATION", "EXIT STATUS"):
        assert part in page.stdout


def typed_into(command, setup, line, expected):
    """Waits until a real shell on a terminal has completed `line`."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shell = subprocess.Popen(
        ["setsid", "-c", *command], env={**os.environ, "TERM": "vt100"}, **streams
    )
    shown = bytearray()

    def has(text):
        if select.select([ours], [], [], 0.05)[0]:
            shown.extend(os.read(ours, 65536))
        return text.encode() in shown

    try:
        os.write(ours, f'{setup}; fuzzgate() {{ echo "<$*>"; }}; echo $((6 * 7))!\n'.encode())
        wait_for(lambda: has("42!"))
        os.write(ours, f"{line}\t\n".encode())
        wait_for(lambda: has(f"<{expected}>"), seconds=20)
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("camp", "campaign"),
        ("-C x findings prom", "promote"),
        ("campaign start --until", "--until-flat"),
        ("report --format sar", "sarif"),
    ],
)
def test_each_shell_completes(project, prefix, line, word):
    whole, share = " ".join([*line.split()[:-1], word]), prefix / "share"
    bash = f"source {share}/bash-completion/completions/fuzzgate"
    typed_into(["bash", "--norc"], bash, f"fuzzgate {line}", whole)
    zsh = f"fpath=({share}/zsh/site-functions $fpath); autoload -U compinit; compinit -uD"
    typed_into(["zsh", "-f"], zsh, f"fuzzgate {line}", whole)
    fish = f"source {share}/fish/vendor_completions.d/fuzzgate.fish; complete -C 'fuzzgate {line}'"
    offered = project.shell(f'HOME=$PWD fish --no-config -c "{fish}"').stdout
    assert [offer.split("\t")[0] for offer in offered.splitlines()] == [word]
