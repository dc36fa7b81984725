"""The other engines, under the same box, verdicts and triage."""

import re
import shutil

import pytest
from conftest import OVERFLOW, harness
from projects import BUILD_SH, C_FILES, C_FIX, from_finding_to_green, lay_out

# No package has honggfuzz, so it is tested where someone has built it.
ENGINES = ["libfuzzer", "afl", *(["honggfuzz"] if shutil.which("honggfuzz") else [])]
PLACE = ("parse", "src/parser.c", 8)
PREBUILD = (
    "clang-19 -g -O1 -fsanitize=fuzzer,address -Isrc src/parser.c fuzz/parse_fuzzer.c -o prebuilt"
)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


def test_from_a_finding_to_a_green_replay(project, engine):
    lay_out(project, C_FILES)
    project("init")
    project.seed("FY\x30", target="parse_fuzzer")
    result = from_finding_to_green(project, C_FIX, PLACE, "--engine", engine)
    assert result.json["evidence"].startswith(f"method:{engine};")


def test_a_sound_target_passes(project, engine):
    project.target("if (size > 2) { sink = 1; if (data[0] > 'x') sink = 2; }", engine=engine)
    result = project.run(time=6, jobs=2)
    assert result.target()["engines"][0]["executions"] > 0
    assert project.corpus()
    assert project.processes() == []


def test_a_constant_harness_is_no_pass(project, engine):
    project.target("sink = size;", engine=engine)
    assert "behave differently" in project.run(time=4, code=3).target()["reason"]


def test_a_crashing_seed_is_not_skipped(project, engine):
    project.target(
        'if (STARTS("a long magic word")) fill(size); if (size > 3) sink = 1;',
        OVERFLOW,
        engine=engine,
    )
    project.seed("a long magic word")
    assert project.find()["class"] == "memory"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("for (;;) sink ^= 1;", "hang"),
        ("kept = malloc(9); kept = 0;", "leak"),
        ("sink = INT_MAX; sink += size > 0;", "undefined"),
    ],
    ids=["hang", "leak", "undefined"],
)
def test_faults_that_an_exit_code_hides(project, engine, body, kind):
    project.target(f"if (size > 1 && data[0] > 200) {{ {body} }}", engine=engine, timeout="1s")
    assert project.find()["class"] == kind


def test_a_harness_that_dies_in_its_set_up_is_no_finding(project, engine):
    project.target(above="int LLVMFuzzerInitialize(int *c, char ***v) { exit(0); }", engine=engine)
    result = project.run(time=20, code=3)
    assert result.findings == []
    assert re.search("before (it fuzzed|its first input)", result.target()["reason"])


def test_engines_share_one_corpus(project):
    project.target('if (STARTS("a long magic word")) sink = 1; if (size > 3) sink = 2;')
    result = project.run("--engine", "native,libfuzzer", time=6, jobs=2)
    assert result.json["evidence"].startswith("method:native+libfuzzer;")
    assert [one["executions"] > 0 for one in result.target()["engines"]] == [True, True]
    assert result.target()["corpus"] == len(project.corpus())


def test_a_script_is_built_for_the_engine(project, engine):
    lay_out(project, {**C_FILES, "build.sh": BUILD_SH})
    project.configure(targets={"parse_fuzzer": {"build": "build.sh", "engine": engine}})
    project.seed("FY\x30", target="parse_fuzzer")
    assert project.find()["frames"][0]["file"] == "src/parser.c"


def test_a_prebuilt_libfuzzer_binary_runs_as_it_is(project):
    lay_out(project, C_FILES)
    assert project.shell(PREBUILD).returncode == 0
    project.configure(targets={"t": {"binary": "prebuilt"}})
    result = from_finding_to_green(project, C_FIX, PLACE, rebuild=PREBUILD)
    assert "method:libfuzzer" in result.json["evidence"]
    assert "linked with libFuzzer" in result.json["evidence"]
    assert "cannot fuzz it" in project.run("--engine", "native", code=3).target()["reason"]


def test_auto_falls_back_where_the_native_engine_cannot_be_linked(project):
    own_link = BUILD_SH.replace("$LIB_FUZZING_ENGINE", "-fsanitize=fuzzer")
    lay_out(project, {**C_FILES, "build.sh": own_link.replace("$CXX ", "clang++-19 ")})
    above = "void __sanitizer_cov_load1(uint8_t *);\nvoid *hook = __sanitizer_cov_load1;"
    project.write("t.c", harness(above=above))
    project.configure(targets={"parse_fuzzer": {"build": "build.sh"}, "t": {"sources": ["t.c"]}})
    mended = C_FILES["src/parser.c"].replace("% 64", "% 8")
    project.write("src/parser.c", mended)
    result = project.run(time=6, jobs=2)
    assert [target["engine"] for target in result.json["targets"]] == ["libfuzzer"] * 2
    assert "__sanitizer_cov" in result.target()["engine_reason"]
    assert "$LIB_FUZZING_ENGINE" in result.json["evidence"]


def test_an_engine_that_lies_with_its_exit_code_is_no_pass(project):
    project.write("bin/afl-fuzz", "#!/bin/sh\necho all is well\n").chmod(0o755)
    project.target(engine="afl")
    path = f"{project.root}/bin:/usr/bin:/bin"
    target = project.run(time=3, env={"PATH": path}, code=3).target()
    assert "exited with status 0 before it fuzzed" in target["reason"]
    assert target["output"] == "all is well"


def test_doctor_tries_every_toolchain_and_engine(project):
    report = project("doctor", "--json").json
    working = {row["name"] for row in report["engines"] + report["toolchains"] if row["works"]}
    assert {"rust", "go", "python", "native", "blind", "atheris", *ENGINES} <= working
    bare = project("doctor", "--json", env={"PATH": "/nowhere"}, code=3).json
    assert [row["name"] for row in bare["engines"] + bare["toolchains"] if "fix" not in row] == [
        "blind",
        "model",
    ]
