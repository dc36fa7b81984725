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


@pytest.mark.parametrize("words", [["true"], ["true", "@@"], "no-such-program @@"], ids=range(3))
def test_a_command_that_reads_nothing_is_no_pass(project, words):
    command(project, words)
    project.seed("a")
    assert "never read" in project.run("--runs", 50, time=60, code=3).target()["reason"]
    assert "never read" in project("replay", "--json", code=3).target()["reason"]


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
        ("echo '- 100 passing examples, 0 failing examples'; echo 1 passed", 0, 100),
        ("echo 'test result: ok. 3 passed; 0 failed'", 0, 3),
        ("echo 'test result: ok. 0 passed; 0 failed'", 3, None),
        ("echo cases: 0; echo 1 passed", 3, None),
        ("true", 3, None),
        ("no-such-program", 3, None),
        ("echo cases: 9; sleep 100", 3, 9),
        ("echo cases: 7; false", 1, 7),
        ("echo 1 failed, 2 passed", 1, 2),
    ],
)
def test_a_fallback_needs_a_count_of_cases(project, script, code, cases):
    project.target(compiler="no-such-cc", fallback=script)
    result = project.run(code=code)
    assert result.target().get("cases") == cases
    if cases:
        assert result.json["evidence"].startswith("method:property;")
        assert "no-such-cc" in result.json["evidence"]
    if code == 1:
        assert result.finding["class"] == "check"
        project.target(compiler="no-such-cc", fallback="echo cases: 1")
        project.run()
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
