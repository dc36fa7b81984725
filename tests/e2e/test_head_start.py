"""Fuzzing starts on the sanitized build, and the other builds are made only if the run goes on."""

from conftest import BRANCHES

ONLY_SANITIZED = "#if !__has_feature(address_sanitizer)\n#error unsanitized\n#endif"
FAULT = 'if (STARTS("go")) sink = data[size];'


def test_a_seed_that_fails_fast_waits_for_no_other_build(project):
    project.target(FAULT)
    project.seed("go")
    result = project.run("--fail-fast", time=600, code=1)
    assert result.finding["reproduced"] > 0
    assert result.target()["edges"] > 0
    assert not project("build", "--json").json["targets"][0]["cached"]


def test_the_other_builds_join_the_run(project):
    # Only the tracing build gets past this compare.
    wide = "uint64_t n; if (size >= 8 && (memcpy(&n, data, 8), n * 3 == 0x6b1d93c4e8a2570f * 3ul)) abort();"
    project.target(wide)
    result = project.run("--fail-fast", time=40, code=1)
    target = result.target()
    assert result.finding["class"] == "abort"
    assert target["executions"] > target["sanitized_executions"] > 0
    assert project("build", "--json").json["targets"][0]["cached"]


def test_a_later_build_that_fails_is_no_pass(project):
    project.target(BRANCHES, ONLY_SANITIZED, compiler="clang")
    target = project.run(time=10, code=3).target()
    assert "unsanitized" in target["reason"]
    assert project.processes() == []


def test_an_open_finding_is_fixed_only_once_every_build_has_run_it(project):
    project.target(FAULT, compiler="clang")
    project.probe("go", code=1)
    project.target(BRANCHES, ONLY_SANITIZED, compiler="clang")
    project.run(time=600, code=3)
    assert [one["status"] for one in project.listed()] == ["new"]
