"""Each defect comes once, small and explained."""

import base64

import pytest
from conftest import BRANCHES, OVERFLOW, Project
from planted import PLANTED, settings, source_above

TRIGGER = "if (size > 1 && data[0] == 'G' && data[1] == 'O') defect(data[1] - 'N');"


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_defect_is_one_finding_with_a_lasting_id(project, name):
    ids = set()
    for compiler in ("clang-19", "gcc"):
        place = Project(project.root / compiler)
        place.target(TRIGGER, source_above(name), compiler=compiler, **settings(name))
        place.seed("GO")
        finding = place.run("--runs", 40, time=120, code=1).finding
        assert (finding["class"], finding["status"]) == (PLANTED[name][0], "new")
        assert "defect" in [frame["function"] for frame in finding["frames"]] or name == "race"
        place.target(TRIGGER, source_above(name, padding=7), compiler=compiler, **settings(name))
        moved = place("probe", "--json", "t", finding["input"], code=1).finding
        ids |= {(finding["id"], finding["signature"]), (moved["id"], moved["signature"])}
    assert len(ids) == 1


def test_a_finding_has_what_the_receipt_promises(project):
    project.target('if (size > 40 && STARTS("go")) fill(size);', OVERFLOW)
    project.configure(routes={"memory": "security-scanner"})
    project.seed(b"go" + bytes(range(200)))
    result = project.run("--runs", 3000, time=60, code=1)
    finding = result.finding
    assert (result.json["reason"], result.json["next"]) == (
        "1 new finding in t",
        "security-scanner",
    )
    assert finding["summary"] == "heap-buffer-overflow, write of 1 in fill"
    assert (finding["reproduced"], finding["tries"], finding["targets"]) == (5, 5, ["t"])
    assert len(project.read(finding["input"])) == 41
    assert base64.b64decode(finding["input_base64"]) == project.read(finding["input"])
    assert len(project.read(finding["original"])) == 202
    assert b"fill t.c:" in project.read(finding["log"])
    assert project.shell(finding["reproduce"]).returncode == 1


def test_uninitialised_reads_need_the_memory_sanitizer(project):
    body = 'if (STARTS("go")) { char *p = kept = malloc(4); if (((char *)kept)[1]) sink = 1; free(p); }'
    project.target(body, sanitizers=["address", "memory"], compiler="clang-19")
    finding = project.find()
    assert (finding["class"], finding["kind"]) == ("memory", "use-of-uninitialized-value")
    assert "only clang" in project.run("--compiler", "gcc", code=3).target()["fix"]


def test_a_slow_input_is_a_finding_where_there_is_a_limit(project):
    project.target('if (STARTS("z")) usleep(900000);', slow="700ms")
    assert project.find()["class"] == "slow"


def test_minimising_stays_with_its_defect(project):
    above = OVERFLOW + "\nstatic void shorter(void) {\n abort();\n}"
    project.target(
        'if (STARTS("a-long-and-unguessable-start")) { if (size > 60) fill(size); else shorter(); }',
        above,
    )
    long = project.probe(b"a-long-and-unguessable-start" + b"x" * 300, code=1).finding
    result = project("findings", "minimize", long["id"], "--time", 20, "--json")
    assert result.json["input_bytes"] == 61
    assert project("probe", "t", long["input"], "--json", code=1).finding["id"] == long["id"]
    assert sorted(finding["class"] for finding in project.listed()) == ["abort", "memory"]


def test_minimising_repairs_a_length_field(project):
    project.target("if (size > 1 && data[0] == size - 1 && data[size - 1] == '!') abort();")
    finding = project.probe(bytes([150]) + b"." * 149 + b"!", code=1).finding
    project("findings", "minimize", finding["id"], "--time", 20)
    assert project.read(finding["input"]) == b"\x01!"


def test_the_deadline_in_the_middle_of_minimising_keeps_the_crash(project):
    project.target("if (size > 100) usleep(50000); if (size > 3000) abort();")
    project.seed(b"x" * 4000)
    result = project.run(time=3, code=1)
    assert result.json["seconds"]["used"] < 3 + 2
    assert project.read(result.finding["original"]) == b"x" * 4000


def test_a_crash_with_no_time_to_confirm_fails(project):
    project.target(
        'if (STARTS("go")) { if (open("once", O_CREAT | O_EXCL, 0600) < 0) sleep(100); abort(); }',
        writable=["."],
    )
    project.seed("go")
    finding = project.run(time=3, code=1).finding
    assert (finding["status"], project.read(finding["input"])) == ("unconfirmed", b"go")


def test_defects_that_end_in_the_same_helper_are_separate(project, compiler):
    above = "void die(const char *why) {\n puts(why);\n abort();\n}"
    body = """char small[2];
    if (STARTS("a")) die("first");
    if (STARTS("b")) die("second");
    if (STARTS("c")) memcpy(small, "abcdef", 3 + size % 2);
    if (STARTS("d")) memcpy(small, "uvwxyz", 3 + size % 2);
    if (STARTS("e"))
        abort();
    if (STARTS("f"))
        abort();"""
    project.target(body, above, compiler=compiler)
    findings = project.run("--runs", 20000, time=60, code=1).findings
    assert sorted(project.read(finding["input"]) for finding in findings) == [
        b"a",
        b"b",
        b"c",
        b"d",
        b"e",
        b"f",
    ]


def test_frames_can_be_ignored(project):
    above = "void put(char *at) {\n *at = 1;\n}"
    body = 'char *p = malloc(1);\n if (STARTS("a")) put(p + 1);\n if (STARTS("b")) put(p + 2);\n free(p);'
    project.target(body, above)
    assert project.probe("a", code=1).finding["id"] == project.probe("b", code=1).finding["id"]
    project.target(body, above, ignore_frames=["pu*"])
    assert project.probe("a", code=1).finding["id"] != project.probe("b", code=1).finding["id"]


def test_one_recursion_is_one_finding(project, compiler):
    above = """void term(int depth);
void leaf(int n) { volatile char pad[900]; pad[n % 900] = 1; }
void sum(int depth) { leaf(depth); term(depth + 1); sink++; }
void term(int depth) { volatile char pad[100]; pad[0] = 1; if (depth) sum(depth); sink++; }"""
    project.target(
        "if (size) { volatile char *pad = __builtin_alloca(data[0] * 16 + 1); *pad = 1; sum(1); }",
        above,
        compiler=compiler,
    )
    inputs = [project.write(f"in/{n}", bytes([n * 7])) for n in range(24)]
    assert (
        project("probe", "t", *inputs, "--json", code=1).finding["signature"]
        == "stack-overflow | sum | t.c"
    )


def test_one_defect_in_shared_code_lists_both_targets(project):
    project.write("fill.c", "#include <stdlib.h>\n" + OVERFLOW.replace("static ", ""))
    for name in "ab":
        project.target(
            'if (STARTS("go")) fill(size);',
            "void fill(size_t);",
            name=name,
            sources=[f"{name}.c", "fill.c"],
        )
    assert sorted(project.run("--runs", 20000, time=60, code=1).finding["targets"]) == ["a", "b"]


def test_a_crash_that_does_not_come_back_is_flaky(project):
    project.target(
        'if (size > 3 && open("once", O_CREAT | O_EXCL, 0600) >= 0) { fputs("first words\\n", stderr); abort(); }',
        writable=["."],
    )
    finding = project.run("--runs", 5000, time=60, code=3).finding
    assert (finding["status"], finding["reproduced"], finding["tries"]) == ("flaky", 0, 5)
    assert b"first words" in project.read(finding["log"])
    (project.root / "once").unlink()
    project.configure(flaky="warn")
    assert "flaky" in project.run("--runs", 5000, "--state", "other", time=60).json["warnings"][0]


def test_a_crash_that_comes_back_at_times_says_how_often(project):
    project.target(
        'int fd = open("count", O_WRONLY | O_CREAT | O_APPEND, 0600); write(fd, "x", 1); if (lseek(fd, 0, SEEK_CUR) % 2) abort();',
        writable=["."],
    )
    finding = project.probe("x", code=1).finding
    assert (finding["reproduced"], finding["tries"]) == (3, 5)


def test_a_defect_that_needs_an_earlier_input_keeps_both(project):
    project.target(
        'static int armed; if (STARTS("fire") && armed) abort(); if (STARTS("arm")) armed = 1;'
    )
    finding = project.find()
    assert finding["sequence"] == {"inputs": 2, "rounds": 1}
    assert project.shell(finding["reproduce"]).returncode == 1
    project("findings", "promote", finding["id"])
    assert project("replay", "--json", code=1).finding["id"] == finding["id"]
    assert project.run("--runs", 1, time=60, code=1).finding["id"] == finding["id"]


def test_memory_that_builds_up_blames_no_single_input(project):
    body = (
        "void **node = malloc(20000); memset(node, 1, 20000); *node = kept; kept = node; "
        + BRANCHES
    )
    project.target(body, rss_limit="150MiB")
    finding = project.find()
    assert (finding["class"], finding["kind"]) == ("oom", "memory-growth")
    assert finding["sequence"]["inputs"] * finding["sequence"]["rounds"] > 1000
    assert project.shell(finding["reproduce"]).returncode == 1


@pytest.mark.parametrize(
    "defect", ["abort();", "fill(size);", "kept = malloc(9); kept = 0;", "for (;;) sink ^= 1;"]
)
def test_a_shallow_defect_does_not_hide_a_deep_one(project, defect):
    deep = "".join(f"if (data[{i}] == {97 + i * 3}) " for i in range(1, 7))
    project.target(
        f"if (size < 8) return 0;\n if (data[0] % 8) {{ {defect} return 0; }}\n {deep} exit(3);",
        OVERFLOW,
        timeout="500ms",
    )
    findings = project.run("--runs", 6000 if "for" in defect else 100000, time=120, code=1).findings
    assert len(findings) == 2
    assert "exit" in [finding["kind"] for finding in findings]


def test_spaces_and_brackets_change_nothing(project):
    odd = Project(project.root / "my [odd] (pro'ject), v+0x2")
    results = []
    for place, seed in ((Project(project.root / "plain"), "seed"), (odd, "a [b] $c *")):
        place.target('if (STARTS("only-the-seed-knows")) fill(size);', OVERFLOW, sources=["*.c"])
        place.seed("only-the-seed-knows", seed)
        finding = place.find()
        assert place.shell(finding["reproduce"]).returncode == 1
        results.append((finding["id"], finding["frames"]))
    assert results[0] == results[1]
    elsewhere = project("run", "-C", odd.root, "--fail-fast", "--json", code=1).finding
    assert project.shell(elsewhere["reproduce"], cwd="/").returncode == 1


def test_what_a_target_prints_stays_text(project):
    project.target(
        'if (size) {\n fputs("t.c:1: f: Assertion \\033[2J ##[error] \\377", stderr); abort(); /* \033[2J */\n}'
    )
    result = project("probe", "t", project.write("in", "\033[2J"), code=1)
    shown = project("findings", "show", project.listed()[0]["id"]).out
    for text in (result.out, shown):
        assert "\033" not in text
        assert "##[" not in text
        assert "\\x1b[2J" in text


def test_a_late_effect_of_damage_that_the_history_does_not_hold_is_blamed_on_the_damage(project):
    body = "static long calls; if (++calls == 40000) fill(size + 1); if (calls > 40010) abort(); "
    project.target(body + BRANCHES, OVERFLOW)
    assert project.run("--runs", 100000, time=60, code=1).finding["class"] == "memory"


def test_a_fault_first_met_behind_a_memory_error_is_reported_once_it_is_met_alone(project):
    # Fuzzing meets the second error behind the first a hundred times before it meets it alone.
    above = """#include <sys/mman.h>
static volatile int *met;
int LLVMFuzzerInitialize(int *c, char ***v) {
    met = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return 0;
}
__attribute__((noinline)) static void first(const uint8_t *end) { sink = *end; }
__attribute__((noinline)) static void second(const uint8_t *end) { sink = end[1]; }"""
    body = """if (size < 2) return 0;
    if (data[0] & 1) met[0]++, first(data + size);
    if (data[1] == 'x' && (data[0] & 1 ? met[0] > 1000 && ++met[1] : met[1] > 100))
        second(data + size);"""
    project.target(body, above, builds="one")
    summaries = [finding["summary"] for finding in project.run(time=6, code=1).findings]
    assert "heap-buffer-overflow, read of 1 in second" in summaries
