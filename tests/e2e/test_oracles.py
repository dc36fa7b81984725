"""fuzzgate.h, and commands that are compared."""

import pytest
from conftest import BRANCHES, ROOT

HEADER = "#include <fuzzgate.h>\n#include <math.h>"


def test_each_named_check_is_a_finding_at_its_own_line(project, compiler):
    body = """float a[3] = {1, NAN, 3}, b[3] = {1, NAN, STARTS("F") ? NAN : 3.000001f};
    FUZZGATE_CHECK("no K", !STARTS("K"));
    fuzzgate_check_floats("paths agree", a, b, 3, 1e-5);
    fuzzgate_check_close("sums agree", 1, STARTS("S") ? 1.1 : 1, 1e-5);"""
    project.target(body, HEADER, compiler=compiler)
    for letter in "KFS":
        project.seed(letter, letter)
    project.share_answers()
    result = project("replay", "--json", code=1)
    found = sorted(result.findings, key=lambda one: one["frames"][0]["line"])
    assert [one["class"] for one in found] == ["check"] * 3
    assert [project.read(one["input"]) for one in found] == [b"K", b"F", b"S"]
    assert 'no K: !STARTS("K")' in found[0]["summary"]
    assert "3 and nan differ by more than 1e-05, at index 2" in found[1]["summary"]
    assert {one["frames"][0]["file"] for one in found} == {"t.c"}
    assert result.json["next"] == "test-hardening"


def test_metrics_are_shown_and_held_to_their_limits(project):
    body = (
        BRANCHES
        + 'fuzzgate_metric("accuracy", STARTS("low") ? 0.5 : 0.75); fuzzgate_metric("free", 2);'
    )
    project.target(body, HEADER, metrics={"accuracy": {"min": 0.4}})
    result = project.run("--runs", 100000, time=60)
    assert result.json["evidence"].endswith("; accuracy:0.5")
    accuracy, free = result.target()["metrics"]
    assert (accuracy["lowest"], accuracy["highest"], free["lowest"]) == (0.5, 0.75, 2)
    project.target(body, HEADER, metrics={"accuracy": {"min": 0.7}})
    finding = project.find()
    assert (finding["class"], project.read(finding["input"])) == ("check", b"low")
    project("findings", "bundle", finding["id"], "--output", "bundle")
    assert project.shell("bundle/reproduce.sh").returncode == 1
    project.target(body, HEADER, metrics={"accuracy": {"max": 0.7}})
    project.probe("high", code=1)


@pytest.mark.parametrize(
    ("body", "keys", "reason"),
    [
        ("", {"metrics": {"accuracy": {"min": 1}}}, "a metric was never reported: accuracy"),
        ("", {"must_reach": ["the end"]}, "a mark was never reached: the end"),
        (
            'FUZZGATE_MUST_REACH("start"); if (size > 1 << 30) FUZZGATE_MUST_REACH("huge");',
            {},
            "a mark was never reached: huge",
        ),
        (
            'fuzzgate_count("parse", 0); fuzzgate_count("read", size > 1);',
            {},
            "never accepted: parse",
        ),
    ],
)
def test_what_was_never_tested_is_inconclusive(project, compiler, body, keys, reason):
    project.target(BRANCHES + body, HEADER, compiler=compiler, **keys)
    assert project.run("--runs", 5000, time=60, code=3).target()["reason"] == reason


def test_the_bookkeeping_is_no_behaviour_and_nan_is_outside_all_limits(project, compiler):
    project.target(
        'fuzzgate_metric("size", size); fuzzgate_count("all", 1);', HEADER, compiler=compiler
    )
    assert "behave differently" in project.run("--runs", 5000, time=60, code=3).json["reason"]
    project.target('fuzzgate_metric("m", NAN);', HEADER, metrics={"m": {"max": 1}})
    assert "nan is outside" in project.probe("x", code=1).finding["summary"]


@pytest.mark.parametrize(
    "words",
    [
        "gcc -std=c89 -pedantic",
        "g++ -x c++ -std=c++11 -pedantic",
        "clang-14 -std=c99 -pedantic",
        "clang-19 -x c++",
    ],
)
def test_the_header_compiles_anywhere(project, words):
    project.write(
        "a.c",
        '#include <fuzzgate.h>\n#include <stdlib.h>\nint main(int count, char **words) { FUZZGATE_MUST_REACH("m"); fuzzgate_metric(*words, 1); FUZZGATE_CHECK("one", count == 1); return 0; }\n',
    )
    built = project.shell(
        f"{words} -O2 -Wall -Wextra -Wconversion -Wshadow -Werror -I{ROOT}/include a.c"
    )
    assert built.returncode == 0, built.stderr
    assert project.shell("./a.out").returncode == 0
    assert "one: count == 1" in project.shell("./a.out x").stderr


def test_oracles_work_under_libfuzzer(project):
    project.target(
        BRANCHES + 'fuzzgate_count("n", 1); FUZZGATE_CHECK("no K", !STARTS("K"));',
        HEADER,
        engine="libfuzzer",
    )
    result = project.run("--fail-fast", time=40, code=1)
    assert result.finding["class"] == "check"
    assert result.target()["stats"][0]["accepted"] > 0


def test_commands_are_compared_by_output_and_status(project):
    def pair(new):
        old = {"command": ["cat", "@@"], "posture": "held", "reason": "a reference"}
        project.configure(targets={"t": {"command": new, "compare": ["old"]}, "old": old})

    pair(["cat"])
    project.run("--runs", 200, time=60)
    pair(["tr", "-d", "q"])
    project.seed("a quiet seed")
    finding = project.find()
    assert (finding["class"], finding["kind"]) == ("divergence", "different-output")
    assert ["q" in side["output"] for side in finding["comparison"]["sides"]] == [False, True]
    project("findings", "minimize", finding["id"])
    assert project.read(finding["input"]) == b"q"
    project("findings", "bundle", finding["id"], "--output", "bundle")
    assert project.shell("bundle/reproduce.sh").returncode == 1
    pair("cat; exit 4")
    assert "t exits with 4, and old with 0" in project.probe("x", code=1).finding["summary"]
    project.configure(
        targets={"t": {"command": ["cat"], "compare": ["olt"]}, "old": {"command": ["cat"]}}
    )
    assert "is 'old'" in project("run", code=2).err


def test_a_wrong_limit_is_refused(project):
    project.target(metrics={"a": {"min": 2, "max": 1}})
    assert "above its `max`" in project("run", code=2).err
