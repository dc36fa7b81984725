"""Bad usage and bad files are refused clearly; ordinary files work; output suits its reader."""

import os
import pty
import re

import pytest
from conftest import OVERFLOW


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--time", "0"], "--time"),
        (["run", "--engine", "nativ"], "'native'"),
        (["run", "tt"], "no target 'tt'"),
        (["run", ""], "no target ''"),
        ([], "--help"),
        (["probe", "t", "absent"], "absent"),
        (["list", "--tag", "absent"], "absent"),
        (["list", "--posture", "held"], "no target matches"),
        (["report"], "no run yet"),
        (["report", "--format", "jsno"], "'json'"),
    ],
)
def test_bad_usage_exits_with_2(project, words, message):
    project.target()
    assert message in project(*words, code=2).err
    assert not (project.root / ".fuzzgate/runs").exists()


def test_an_error_is_a_json_document_too(project):
    assert "--time" in project("run", "--time", "0", "--json", code=2).json["error"]["message"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "targets:\n  t:\n    sources: [t.c]\n    timout: 5s\n",
            r"fuzzgate.yaml:4.*timout(.|\n)*'timeout'",
        ),
        ("#" * (2 << 20), r"1 MiB"),
    ],
    ids=range(2),
)
def test_a_bad_configuration_gives_the_place_and_the_fix(project, text, message):
    project.write("fuzzgate.yaml", text)
    assert re.search(message, project("run", code=2).err)


def test_an_ordinary_configuration_works(project):
    project.target()
    text = "\ufeff# ours\r\nversion: 1\r\ntargets:\r\n  b: &base\r\n    sources:   t.c  \r\n    tags: [x]\r\n  a:\r\n    <<: *base\r\n    tags: [y]"
    project.write("fuzzgate.yaml", text)
    assert [target["name"] for target in project("list", "--json").json["targets"]] == ["a", "b"]
    assert project("list", "--tag", "x").out.split()[0] == "b"


def test_a_bad_dictionary_stops_before_any_build(project):
    project.write("t.dict", 'good="a"\nbare\n')
    project.target(dict="t.dict")
    assert "t.dict:2" in project("run", code=2).err
    assert not (project.root / ".fuzzgate/build").exists()
    assert "t.dict:2" in project("check", code=2).out


def test_builds_are_cached_until_a_file_that_they_read_changes(project, compiler):
    project.write("include/limit.h", "#define LIMIT 100\n")
    project.target(
        "if (size > LIMIT) abort();", '#include "limit.h"', cflags=["-Iinclude"], compiler=compiler
    )
    assert [project("build", "--json").target()["cached"] for _ in range(2)] == [False, True]
    project.probe("abc")
    project.write("include/limit.h", "#define LIMIT 001\n")
    project.probe("abc", code=1)
    project.write("include/limit.h", "#error broken\n")
    assert "broken" in project("build", code=3).out
    assert project.probe("abc", code=3).json["result"] == "did-not-run"


def test_a_build_has_its_own_limit(project):
    project.write(
        "slow-cc", '#!/bin/sh\ncase "$*" in *t.c*) exec sleep 100;; esac\nexec gcc "$@"\n'
    ).chmod(0o755)
    project.target(compiler="./slow-cc")
    assert "did not finish within 1s" in project.run("--build-time", 1, code=3).target()["reason"]
    assert project.processes() == []


def on_terminal(project, env):
    ours, theirs = pty.openpty()
    process = project.start(
        "run",
        "--time",
        3,
        "--jobs",
        1,
        stdout=theirs,
        stderr=theirs,
        env={"CI": "", "TERM": "xterm", **env},
    )
    os.close(theirs)
    output = b""
    try:
        while chunk := os.read(ours, 65536):
            output += chunk
    except OSError:
        os.close(ours)
    assert process.wait() == 1
    return output.decode()


def test_a_terminal_gets_a_live_view_and_a_log_gets_plain_lines(project):
    project.target('if (STARTS("go")) fill(size);', OVERFLOW)
    project.seed("go")
    live = on_terminal(project, {"NO_COLOR": ""})
    for part in (
        " left",
        "exec/s",
        "edges",
        "\033[J",
        "\033[1;31m",
        "block[size > 0 ? 4 : 0] = 1;",
    ):
        assert part in live
    assert not re.search(r"\033\[[0-9;]*m", on_terminal(project, {"NO_COLOR": "1"}))
    plain = project("run", "--fail-fast", "--time", 60, code=1)
    assert "\033" not in plain.out + plain.err
    assert plain.out.splitlines()[-1].startswith("method:native; crashes:1;")


def test_doctor_tries_each_compiler(project):
    report = project("doctor", "--json").json
    works = {
        c["version"].split(".")[0]: {s["name"] for s in c["sanitizers"] if s["works"]}
        for c in report["compilers"]
    }
    assert {"address", "undefined", "leak"} <= works["clang 19"] & works["gcc 12"]
    assert "memory" not in works["gcc 12"]
    assert "Not ready" in project("doctor", env={"PATH": "/nowhere"}, code=3).out
