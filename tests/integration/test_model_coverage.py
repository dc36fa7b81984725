"""Implementations of a model that fuzzgate compiles, and whose coverage guides it."""

import json

import pytest

# Nothing but its coverage shows how far the lock has been turned. Chance opens it once in 8^7 tries.
LOCK = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "code.h"
#define WHEEL(n) case n: if (digit == CODE[n] - '0') { turned++; break; } turned = 0; break;
int main(int argc, char **argv) {
    char line[256];
    for (int turned = 0; fgets(line, sizeof line, stdin); fflush(stdout)) {
        const char *at = strstr(line, "\"digit\":");
        int digit = at ? atoi(at + 8) : -1;
        switch (turned) { WHEEL(0) WHEEL(1) WHEEL(2) WHEEL(3) WHEEL(4) WHEEL(5) WHEEL(6) }
        if (turned == 7 && argc > 1) {
            char *volatile small = malloc(1);
            small[turned] = *argv[1];
        }
        puts("{\"result\":{}}");
    }
}
"""
MODEL = """model {reset = "reset", misses = 0}
action("turn", {args = function() return {digit = gen.int(0, 7)} end})
"""


def lock(project, *words):
    project.write("lock.c", LOCK)
    project.write("include/code.h", '#define CODE "3141562"\n')
    project.write("m.lua", MODEL)
    project.configure(targets={"t": {"model": "m.lua", "implementations": {"c": list(words)}}})


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_coverage_leads_through_states_that_no_reply_shows(project, compiler):
    lock(project, "lock.c", "-Iinclude", "-lm", "--", "armed")
    words = ("--compiler", compiler, "--fail-fast", "--runs", 100_000)
    finding = project.run(*words, time=200, code=1).finding
    assert "heap-buffer-overflow" in finding["summary"]
    assert "lock.c" in finding["signature"]
    steps = [json.loads(line) for line in project.read(finding["input"]).splitlines()]
    assert "".join(str(step["params"]["digit"]) for step in steps) == "3141562"


@pytest.mark.parametrize(
    ("words", "reason"), [(["lock.c"], "code.h"), (["lost.c"], "'lost.c' matches no source file")]
)
def test_an_implementation_that_does_not_build_is_inconclusive(project, words, reason):
    lock(project, *words)
    assert reason in project.run("--runs", 10, time=60, code=3).json["reason"]
