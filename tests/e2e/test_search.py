"""The engine gets past what stops plain mutation. Counted runs make these independent of the clock."""

import shutil

import pytest
from conftest import BRANCHES, OVERFLOW, ROOT, wait_for

DEFECTS = sorted((ROOT / "bench/defects/first").glob("*.c"))
assert len(DEFECTS) > 10
# These take luck, so the benchmark measures them instead.
LEFT_TO_THE_BENCHMARK = {"dotted_address", "percent_path"}
MAGIC = 'if (size >= 12 && STARTS("deep") && *(const uint32_t *)(data + 8) / 3 == 0x1234567) fill(size);'


def hunt(project, runs, *words, code=1):
    return project.run("--runs", runs, "--fail-fast", *words, time=200, code=code)


@pytest.mark.parametrize(
    "source", [d for d in DEFECTS if d.stem not in LEFT_TO_THE_BENCHMARK], ids=lambda d: d.stem
)
def test_a_planted_defect_is_found_without_seeds(project, source):
    assert hunt(project, 20_000_000, source).findings[0]["reproduced"] == 5


def test_a_means_that_is_off_makes_nothing(project):
    source = str(ROOT / "bench/defects/first/nested_sums.c")
    project.configure(targets={"t": {"sources": [source], "disable_means": ["repair", "solve"]}})
    used = {
        means["name"]
        for means in hunt(project, 100000, code=0).target()["means"]
        if means["executions"]
    }
    assert "operands" in used
    assert not used & {"repair", "solve"}


def test_records_that_sscanf_reads_are_passed(project, compiler):
    body = """char line[61] = {0}, name[9];
    int number;
    for (size_t at = 0; at < 120; at += 60) {
        if (size < at + 60) return 0;
        memcpy(line, data + at, 60);
        if (sscanf(line, "THE NEXT RECORD IS %8s AND ITS NUMBER IS %5d", name, &number) != 2) return 0;
        if (strcmp(name, at ? "MEMBER" : "LIBRARY")) return 0;
    }
    abort();"""
    project.target(body, compiler=compiler)
    assert hunt(project, 300000).finding["class"] == "abort"


def test_a_slow_target(project, compiler):
    project.target("usleep(1000); " + MAGIC, OVERFLOW, compiler=compiler)
    assert hunt(project, 30000).finding["class"] == "memory"


def test_half_a_million_edges(project):
    above = """static uint8_t counters[500000];
void __sanitizer_cov_8bit_counters_init(uint8_t *, uint8_t *);
int LLVMFuzzerInitialize(int *c, char ***v) { __sanitizer_cov_8bit_counters_init(counters, counters + sizeof counters); return 0; }"""
    body = "if (size) counters[sizeof counters - 1 - data[0] * 1950]++;"
    project.target(body, above)
    assert hunt(project, 50000, code=0).target()["edges"] > 256
    project.target(body + MAGIC, above + OVERFLOW)
    assert hunt(project, 200000).finding["class"] == "memory"


def test_unstable_coverage_does_not_flood_the_corpus(project):
    noise = "".join(
        f"for (int n = rand() % 200; n > 0 && rand() % 3; n--) sink ^= {i};" for i in range(40)
    )
    project.target(noise + "if (size > 5) sink = 1;")
    assert hunt(project, 100000, code=0).target()["corpus"] < 100
    project.target(noise + MAGIC, OVERFLOW)
    assert hunt(project, 500000).finding["class"] == "memory"


def test_a_target_that_works_in_threads(project, compiler):
    above = (
        OVERFLOW
        + f"""
static const uint8_t *data;
static size_t size;
static void *work(void *unused) {{ {MAGIC} return unused; }}
static void both(const uint8_t *at, size_t count) {{
    pthread_t threads[2];
    data = at, size = count;
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
}}"""
    )
    project.target("both(data, size);", above, compiler=compiler)
    assert hunt(project, 200000).finding["frames"][0]["function"] == "fill"


def test_a_crash_while_trimming_does_not_lose_the_find(project):
    cases = "".join(f"case {n * 5}: sink += {n}; break;" for n in range(40))
    project.target(f"if (size % 8) abort();\n if (size) switch (data[3]) {{ {cases} }}")
    assert project.run("--runs", 100000, time=200, code=1).target()["edges"] > 40


@pytest.mark.parametrize(("off", "code"), [([], 1), (["words"], 0)], ids=["on", "off"])
def test_words_take_a_custom_mutator_past_a_constant(project, off, code):
    above = """size_t LLVMFuzzerMutate(uint8_t *, size_t, size_t);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    return LLVMFuzzerMutate(data, size, most);
}
"""
    body = "if (size >= 8 && *(const uint64_t *)data == 0x91c3e5a7b2d4f688) fill(size);"
    project.target(body, above + OVERFLOW, disable_means=off)
    assert len(hunt(project, 500000, code=code).findings) == code


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_defect_behind_a_known_crash(project, compiler, seed):
    body = """if (size < 2 || data[0] != 'b') return 0;
    if (size >= 8 && *(const volatile uint32_t *)(data + 4) == 0xb2d4f688) __builtin_trap();
    abort();"""
    project.target(body, compiler=compiler)
    findings = project.run("--runs", 50000, "--seed", seed, time=200, code=1).findings
    assert sorted(project.read(one["input"])[4:8] == b"\x88\xf6\xd4\xb2" for one in findings) == [
        False,
        True,
    ]


def test_a_large_seed_is_cut_down_to_what_takes_its_edges(project):
    above = "void *memmem(const void *, size_t, const void *, size_t);"
    body = 'if (memmem(data, size, "needle", 6)) sink = 1; else if (size) sink = 2;'
    project.target(body, above, disable_means=["strings", "operands"])
    project.seed(b"-" * 30000 + b"needle" + b"-" * 20000)
    hunt(project, 20000, code=0)
    assert (
        min(len(text) for path in project.corpus() if b"needle" in (text := path.read_bytes())) < 50
    )


def test_a_changed_line_gets_most_of_the_time(project, compiler):
    """The defect needs luck and no new path, in one of a hundred cases that look alike."""
    above = """static void work(const uint8_t *data, size_t size, int room) {
    uint32_t hash = 1;
    for (size_t i = 0; i < size; i++) hash = (hash ^ hash >> 15 ^ data[i]) * 0x2c1b3c6d;
    char *volatile block = malloc(room);
    block[hash >> 21] = 1;
    free(block);
}"""
    cases = "".join(f"case {n}: work(data, size, {2100 + n}); break;\n" for n in range(100))
    body = f"if (size > 3) switch (data[0]) {{\n{cases}}}"
    project.target(body, above, compiler=compiler)
    project.commit()
    project.target(body.replace("2177", "2047"), above, compiler=compiler)
    assert hunt(project, 600000, "--base", "HEAD").finding["class"] == "memory"


def test_the_record_of_studied_inputs_changes_no_verdict(project):
    project.target(MAGIC, OVERFLOW)
    project.seed("deep and long enough")
    record = project.root / ".fuzzgate/corpus/.t.studied"
    project.find()
    size = len(record.read_bytes())
    assert any(record.read_bytes())
    for damaged in (b"\xff" * size, b"junk"):
        shutil.rmtree(project.root / ".fuzzgate/findings")
        record.write_bytes(damaged)
        assert project.find()["class"] == "memory"
        assert len(record.read_bytes()) == size
        assert record.read_bytes().count(0xFF) == 0


def test_undefined_behaviour_on_every_input_hides_no_defect_behind_it(project):
    body = 'sink = INT_MAX;\n sink = sink + 1;\n if (size > 2 && STARTS("go")) fill(size);'
    project.target(body, OVERFLOW)
    run = project.start("run", "--jobs", 1, "--time", 60)
    assert any(b"heap-buffer-overflow" in line for line in run.stderr)
    run.terminate()
    run.communicate()
    assert sorted(one["class"] for one in project.listed()) == ["memory", "undefined"]


SPIN = """#include <time.h>
static void spin(void) {
    struct timespec now, start;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 100000000);
}
static void note(const char *what) {
    FILE *log = fopen(LOG, "a");
    fputs(what, log);
    fclose(log);
}"""


def slow_target(project, before="", after=""):
    """Returns the log in which its slow inputs note their start and their end."""
    log = project.write("notes/log", "")
    body = f"""if (size < 2) return 0;
    if (data[0] % 64 == 1) {{ {before} note("("); spin(); note(")"); {after} }}
    if (data[0] == 'B' && data[1] == 'x') {{ spin(); sink = 2; }}"""
    project.target(body, f'#define LOG "{log}"\n{SPIN}', writable=["notes"])
    return log


def unfinished(log):
    notes = log.read_text()
    return notes.count("(") - notes.count(")")


def test_slow_mutants_are_given_up_on_but_for_one_with_a_new_edge(project):
    log = slow_target(project)
    run = project.start("run", "--jobs", 1, "--seed", 1, "--time", 150)
    try:
        wait_for(lambda: unfinished(log) > 3, seconds=90, pause=0.1)  # each build may be in one
        wait_for(lambda: any(p.read_bytes().startswith(b"Bx") for p in project.corpus()), pause=0.1)
    finally:
        run.terminate()
        run.communicate()
    assert not project.listed()
    project.run(time=8)  # giving up costs no pass


def test_a_slow_mutant_that_has_made_a_file_runs_to_its_end(project):
    make = 'char name[] = "slow-XXXXXX"; close(mkstemp(name));'
    log = slow_target(project, make, "unlink(name);")
    project.run(time=8)
    assert unfinished(log) <= 3  # when the box ends


def test_repeats_of_a_call_through_a_wrong_type_cost_no_process(project):
    above = "static void callee(int *unused) { (void)unused; }"
    body = "void (*volatile call)(char *) = (void (*)(char *))callee; call(0);"
    project.target(body + BRANCHES, above, compiler="clang-19")
    project("findings", "accept", project.probe("a", code=1).finding["id"], "--reason", "known")
    target = project.run("--runs", 300000, time=200).target()
    assert target["sanitized_executions"] > 2000
