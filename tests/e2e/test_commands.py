"""Any program, fuzzed blind; and the property test that stands in where nothing can be fuzzed."""

import pytest
from projects import CONVERT_C, from_finding_to_green

COMPILE = "gcc -g convert.c -o convert"


def command(project, words, **keys):
    project.configure(targets={"t": {"command": words, **keys}})


@pytest.mark.parametrize(
    "words",
    [["./convert", "@@"], ["./convert"], "./convert @@ && echo done"],
    ids=["file", "stdin", "shell"],
)
def test_from_a_finding_to_a_green_replay(project, words):
    project.write("convert.c", CONVERT_C)
    assert project.shell(COMPILE).returncode == 0
    command(project, words)
    result = from_finding_to_green(
        project, ("convert.c", ">= 0xf0", "> 0xff"), ("convert", "convert.c", 6), rebuild=COMPILE
    )
    assert result.finding["input_bytes"] == 1
    passed = project.run("--runs", 200, time=60)
    assert passed.json["evidence"].startswith("method:blind;")
    assert "a command shows no coverage" in passed.json["evidence"]
    assert "Blind" in passed.json["claim"]
    assert "edges" not in passed.target()
    kept = project.corpus()
    assert "all files are kept" in project("corpus", "minimize", code=3).out
    assert project.corpus() == kept


@pytest.mark.parametrize("words", [["true"], ["true", "@@"], "echo @@"], ids=range(3))
def test_a_command_that_reads_nothing_is_no_pass(project, words):
    command(project, words)
    project.seed("a")
    assert "never read" in project.run("--runs", 50, time=60, code=3).target()["reason"]
    assert "never read" in project("replay", "--json", code=3).target()["reason"]


TOOL = """#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int first = getchar();
    while (getchar() != EOF) {}
    if (first == '!')
        *(volatile int *)0 = 1;
    if (first == '?')
        ((volatile char *)malloc(4))[4] = 1;
    for (int line = 0; first == 'l' && line < 100000; line++)
        puts("line");
    return first != 'a' && first != 'l';
}
"""


def tool(project, flags=""):
    project.write("tool.c", TOOL)
    assert project.shell(f"gcc -g {flags} tool.c -o tool").returncode == 0


def script(project, text):
    project.write("wrap", text).chmod(0o755)
    return ["./wrap"]


def replayed(project, words, code, **keys):
    command(project, words, **keys)
    return project("replay", "--json", code=code)


def test_a_crash_is_the_same_finding_however_it_is_wrapped(project):
    tool(project)
    project.seed("!")
    plain = replayed(project, ["./tool"], 1).finding
    assert plain["frames"][0]["line"] == 7
    for words in [
        "cat | ./tool | cat",
        "(./tool); true",
        "./tool 2>/dev/null || true",
        "x=$(./tool 2>&1); echo done",
        ["bash", "-c", "./tool 2>&1 | tail -1"],
        script(project, "#!/usr/bin/python3\nimport subprocess\nsubprocess.run('./tool')\n"),
    ]:
        assert replayed(project, words, 1).finding["id"] == plain["id"], words


@pytest.mark.parametrize(
    ("flags", "seed", "kind"),
    [
        ("-static", "!", "wild-access"),
        ("-fsanitize=address", "?", "heap-buffer-overflow"),
        ("-fsanitize=undefined", "!", "null-dereference"),
    ],
)
def test_a_silenced_crash_in_a_pipeline_is_a_finding(project, flags, seed, kind):
    tool(project, flags)
    project.seed(seed)
    assert replayed(project, "./tool 2>/dev/null | cat", 1).finding["kind"] == kind


def test_a_crash_under_a_shell_that_is_not_watched_is_a_finding(project):
    tool(project)
    project.seed("!")
    assert replayed(project, "env -i sh -c './tool | cat'", 1).finding["class"] == "memory"


def test_a_missing_program_is_named_wherever_it_stands(project):
    tool(project)
    project.seed("a")
    for words in [
        "./tool | ./absent | cat",
        "absent; ./tool",
        "./tool | sh absent.sh | cat",
        "./tool; env absent; true",
        ["bash", "-c", "./tool; ./absent; true"],
        script(project, "#!/bin/sh\n./tool\nabsent\nexit 0\n"),
    ]:
        assert "absent" in replayed(project, words, 3).target()["reason"], words
    for words in ["./tool | absent 2>/dev/null | cat", "./tool | ./tool.c | cat"]:
        assert "could not be started" in replayed(project, words, 3).target()["reason"], words
    command(project, "./tool | absent | cat")
    assert "absent" in project.run("--runs", 30, time=60, code=3).target()["reason"]


def test_healthy_pipelines_pass(project):
    tool(project)
    project.write(
        "lines.py", "import sys\nsys.stdin.read()\nfor _ in range(99999): print('line')\n"
    )
    project.seed("l")
    project.seed("refused", name="other")
    for words in [
        "cat | ./tool | cat",
        "./tool | head -1",
        "/usr/bin/python3 lines.py | head -1",
        "./tool | grep absent | cat",
        "command -v absent || ./tool",
        'echo "lookup: 1: $(cat): not found" >&2',
    ]:
        assert replayed(project, words, 0).json["warnings"] == [], words


def test_a_command_has_to_take_a_seed(project):
    tool(project)
    project.seed("refused")
    for words in [["./tool"], "cat | ./tool | cat", "./tool || true"]:
        assert "refused all of its seeds" in replayed(project, words, 3).target()["reason"], words
    assert (
        "refused all of its seeds" in project.run("--runs", 30, time=60, code=3).target()["reason"]
    )
    replayed(project, ["./tool"], 0, allow_constant=True)
    project.seed("a", name="taken")
    replayed(project, ["./tool"], 0)


def test_a_command_without_seeds_has_to_take_some_input(project):
    command(project, "cat >/dev/null; echo no licence file >&2; exit 2")
    target = project.run("--runs", 20, time=60, code=3).target()
    assert "refused every input, with status 2" in target["reason"]
    assert target["output"] == "no licence file"
    command(project, "cat")
    project.run("--runs", 20, time=60)


def test_a_fix_may_refuse_the_promoted_finding(project):
    tool(project)
    project.seed("refused", name="finding-0123456789ab")
    replayed(project, ["./tool"], 0)


def test_compared_commands_that_both_refuse_their_seeds_are_no_pass(project):
    tool(project)
    project.seed("refused")
    old = {"command": "./tool", "posture": "held", "reason": "a reference"}
    project.configure(targets={"t": {"command": ["./tool"], "compare": ["old"]}, "old": old})
    assert "refused all" in project("replay", "--json", code=3).target()["reason"]


def test_a_hang_takes_the_commands_children_with_it(project):
    command(project, "cat >/dev/null; sleep 1000 & wait", timeout="300ms")
    assert project.probe("a", code=1).finding["class"] == "hang"
    assert project.processes() == []


def test_a_commands_traceback_and_memory_are_findings(project):
    project.write(
        "tool.py",
        "import sys\ndata = sys.stdin.read()\nblock = b'x' * (1 << 28) if data == 'm' else int(data)\n",
    )
    command(project, ["/usr/bin/python3", "tool.py"], rss_limit="100MiB")
    finding = project.probe("x", code=1).finding
    assert (finding["kind"], finding["frames"][0]["line"]) == ("ValueError", 3)
    assert project.probe("m", code=1).finding["class"] == "oom"
    project.probe("7")


def test_a_harness_can_be_fuzzed_blind(project):
    project.target("if (size && data[0] > 200) abort();")
    assert project.find("--engine", "blind")["frames"][0]["file"] == "t.c"


@pytest.mark.parametrize(
    ("script", "code", "cases"),
    [
        ("echo cases: 250", 0, 250),
        ("true", 3, None),
        ("no-such-program", 3, None),
        ("echo cases: 9; sleep 100", 3, 9),
        ("echo cases: 7; false", 1, 7),
        ("echo 1 failed, 2 passed", 1, 2),
    ],
)
def test_a_fallback_needs_a_count_of_cases(project, script, code, cases):
    project.target(compiler="no-such-cc", fallback=script)
    result = project.run(code=code, time=3 if "sleep" in script else 60)
    assert result.target().get("cases") == cases
    if cases:
        assert result.json["evidence"].startswith("method:property;")
        assert "no-such-cc" in result.json["evidence"]
    if code == 1:
        assert result.finding["class"] == "check"
        project.target(compiler="no-such-cc", fallback="echo cases: 1")
        project.run(time=60)
        assert project.listed()[0]["status"] == "fixed"
    assert project.processes() == []


def test_a_fallback_hides_neither_a_broken_harness_nor_a_missing_engine(project):
    project.target("not C", fallback="echo cases: 5")
    assert "the build failed" in project.run(code=3).target()["reason"]
    project.target(fallback="echo cases: 5", compiler="gcc")
    assert "libfuzzer is missing" in project.run("--engine", "libfuzzer", code=3).target()["reason"]
    assert (
        "honggfuzz is missing"
        in project.run("--engine", "honggfuzz", env={"PATH": "/usr/bin:/bin"}, code=3).target()[
            "reason"
        ]
    )
