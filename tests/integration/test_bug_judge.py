"""The benchmark credits an engine with a published bug only on evidence."""

import pytest

from bench import bug_judge, bugs, compile, real_bugs, workspace
from bench.choice import HELD_OUT, TUNING, Choice, split
from bench.real_bugs import Lines, Stack, Target
from bench.subjects import Subject

OLD = """#include <stddef.h>
static int first(const char *data, size_t size) { return data[size]; }

static int second(const char *data, size_t size) { return data[size]; }

static int third(const char *data, size_t size) { return data[size]; }

static int never_fixed(const char *data, size_t size) { return data[size + 0]; }
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    int (*const readers[])(const char *, size_t) = {first, second, third, never_fixed};
    for (size_t i = 0; i < size; i++)
        if (data[i] >= '1' && data[i] <= '4')
            readers[data[i] - '1'](data, size);
    return 0;
}
"""
VERDICTS = {
    "clean": None,
    "1": "by its fix",
    "2": "by its stack",
    "3": "unlisted third LLVMFuzzerTestOneInput",
    "4": None,
    "14": None,
}


def test_an_input_counts_if_a_fix_cures_it(tmp_path, monkeypatch):
    for module in (bug_judge, compile, real_bugs):
        monkeypatch.setattr(module, "WORK", tmp_path)
    for name, text in {"old": OLD, "fixed": OLD.replace("[size]", "[size - 1]")}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "code.c").write_text(text)
    for text in VERDICTS:
        (tmp_path / text).write_text(text)
    seeds = [tmp_path / "clean"]
    target = Target(
        "project",
        lambda tree: Subject("project", [tree / "code.c"], seeds=seeds),
        fixed=lambda: tmp_path / "fixed",
        old=lambda: tmp_path / "old",
        bugs={
            "by its fix": Lines("code.c", ((2, 2),)),
            "another fault": Stack("use-after-free", "third"),
            "a longer name": Stack("overflow", "thi"),
            "by its stack": Stack("heap-buffer-overflow", "second"),
        },
    )
    judge = bug_judge.Judge(target)
    assert {text: judge.bug(tmp_path / text) for text in VERDICTS} == VERDICTS
    bug_judge.check_seeds("project", target)
    seeds.append(tmp_path / "1")
    with pytest.raises(SystemExit, match="fails on its seed"):
        bug_judge.check_seeds("project", target)


def test_the_order_of_a_pair_does_not_choose_its_halves():
    halves = {"sqlite": HELD_OUT, "squirrel": TUNING}
    assert split([("sqlite", "squirrel")]) == split([("squirrel", "sqlite")]) == halves


def test_the_table_names_a_bug_that_only_a_peer_usually_finds(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "RESULTS", tmp_path)
    both, theirs = "CVE-2022-38529", "CVE-2022-34300"
    found = {
        "fuzzgate": [{both: 1.0, theirs: 9.0}, {both: 2.0}, {both: 6.0}],
        "afl++": [{both: 5.0, theirs: 5.0}, {both: 5.0, theirs: 5.0}, {}],
    }
    for name in bugs.chosen(Choice(half=TUNING)):
        for engine, trials in found.items():
            for number, trial in enumerate(trials):
                key = bugs.Hunt(name, engine, bugs.SECONDS, number).key()
                result = {"found": trial if name == "tinyexr" else {}}
                workspace.remembered(key, result.copy)
    table = bugs.table(TUNING, Choice())
    assert f"| tinyexr {both} | 3 of 3, 2.0 s (1.0-6.0) | - | - | 2 of 3, 5.0 s" in table
    assert "| 1 (1-2) | - | - | 2 (0-2) | - | - |" in table
    assert "**0.50** times" in table
    assert f"not by fuzzgate: tinyexr {theirs}." in table
