"""Faults that are easy to miss reach the supervisor, also behind one that has been accepted."""

import pytest

SEVEN = "if (size && data[0] == 7)"
SIGNED_OVERFLOW = "{ volatile int big = INT_MAX; big += 1 + (int)(size & 1); }"
OVERREAD = "sink = data[size + 1];"
HEAP_OVERFLOW = "{ char *volatile block = malloc(16); block[16] = 1; free(block); }"
USE_AFTER_FREE = "{ char *volatile freed = malloc(8); free(freed); sink = *freed; }"
BRANCH = "if (size > 2 && data[1] == 'x') sink = 1;"
SHALLOW = {
    "undefined": SIGNED_OVERFLOW,
    "read": OVERREAD,
    "write": HEAP_OVERFLOW,
    "memcpy": "{ char copy[80]; memcpy(copy, data + size - (size > 0), 3); sink = copy[0]; }",
    "memcmp": 'sink = memcmp(data, "0123456789abcdef", 16);',
    "abort": "if (size & 1) abort();",
}


def accept(project, contents):
    ids = [one["id"] for one in project.probe(contents, code=1).findings]
    project("findings", "accept", *ids, "--reason", "for the test")
    return ids


@pytest.mark.parametrize(
    ("fault", "compiler"),
    [*((name, "clang-19") for name in SHALLOW), ("undefined", "gcc"), ("write", "clang-14")],
)
def test_a_shallow_accepted_finding_passes_and_hides_nothing(project, fault, compiler):
    project.target(f"{BRANCH}\n{SHALLOW[fault]}", compiler=compiler)
    accepted = accept(project, "a")
    # A new process for each of these executions would not fit into the box.
    assert project.run("--runs", 200000, time=60).target()["sanitized_executions"] > 5000
    behind = f'if (STARTS("deeper")) {USE_AFTER_FREE}'
    project.target(f"{BRANCH}\n{SHALLOW[fault]}\n{behind}", compiler=compiler)
    findings = project.run("--fail-fast", time=60, code=1).findings
    (new,) = (one for one in findings if one["id"] not in accepted)
    assert new["summary"].startswith("heap-use-after-free")


def test_a_second_fault_in_the_same_library_function_needs_no_new_edge(project):
    first = "{ char copy[8]; memcpy(copy, data + size - (size > 0), 3); sink = copy[0]; }"
    second = '{ char small[4]; memcpy(small, "12345678", 4 + (size % 64 == 9)); sink = small[0]; }'
    project.target(f"{BRANCH}\n{first}\n{second}")
    accept(project, "a")
    findings = project.run("--fail-fast", time=60, code=1).findings
    assert any(one["summary"].startswith("stack-buffer-overflow") for one in findings)


def test_a_second_leak_shows_behind_one_that_every_input_has(project):
    above = """#define LOSE(name) __attribute__((noinline)) static void name(void) { kept = malloc(8); kept = 0; }
LOSE(always)
LOSE(rarely)"""
    project.target('always(); if (STARTS("deeper")) rarely();', above)
    accept(project, "a")
    findings = project.run("--fail-fast", time=60, code=1).findings
    assert any(one["frames"][0]["function"] == "rarely" for one in findings)


@pytest.mark.parametrize(
    ("above", "start"),
    [
        (
            '__attribute__((constructor)) static void hush(void) { freopen("/dev/null", "w", stderr); }',
            "",
        ),
        ("", "close(2);"),
    ],
    ids=["constructor", "input"],
)
def test_reports_outlast_a_silenced_stderr(project, compiler, above, start):
    faults = {
        "undefined": SIGNED_OVERFLOW,
        "memory": USE_AFTER_FREE,
        "leak": "{ kept = malloc(8); kept = 0; }",
        "check": 'FUZZGATE_CHECK("sum", size == 0);',
    }
    body = "\n".join(f'if (STARTS("{name}")) {fault}' for name, fault in faults.items())
    project.target(f"{start}\n{body}", f"#include <fuzzgate.h>\n{above}", compiler=compiler)
    for name in faults:
        finding = project.probe(name, code=1).finding
        assert (finding["class"], finding["frames"][0]["file"]) == (name, "t.c")


@pytest.mark.parametrize("wait", ["poll(0, 0, -1);", "sleep(1000);"])
def test_a_hang_in_a_system_call_names_its_place(project, wait):
    above = f"#include <poll.h>\n__attribute__((noinline)) static void doze(void) {{ {wait} }}"
    project.target(f"{SEVEN} doze();", above, timeout="200ms")
    finding = project.probe("\7", code=1).finding
    assert (finding["class"], finding["frames"][0]["function"]) == ("hang", "doze")


@pytest.mark.parametrize(
    ("keys", "mebibytes"), [({}, 2048), ({"rss_limit": "512MiB"}, 512)], ids=["default", "set"]
)
def test_one_allocation_at_the_limit_is_a_fault(project, keys, mebibytes):
    project.target(f"free(kept = malloc({SEVEN[4:-1]} ? {mebibytes}UL << 20 : 1 << 26));", **keys)
    project.probe("a")
    finding = project.probe("\7", code=1).finding
    assert (finding["class"], finding["frames"][0]["file"]) == ("oom", "t.c")


@pytest.mark.parametrize(("fault", "kind"), [(USE_AFTER_FREE, "memory"), ("abort();", "abort")])
def test_a_fault_in_a_forked_child_is_the_inputs(project, fault, kind):
    body = f"if (!fork()) {{ {SEVEN} {fault} _exit(3); }} wait(0);"
    project.target(body, "#include <sys/wait.h>")
    project.probe("a")
    assert project.probe("\7", code=1).finding["class"] == kind


def test_the_quarantine_holds_a_block_for_as_long_as_libfuzzers(project):
    churn = "for (int i = 0; i < 1600; i++) free(kept = malloc(1 << 16));"
    reuse = "static void *live[4096]; for (int i = 0; i < 4096; i++) live[i] = malloc(64);"
    stale = f"char *volatile stale = malloc(64); free(stale); {churn} {reuse} sink = *stale;"
    project.target(f"{SEVEN} {{ {stale} }}")
    project.seed("\7")
    assert project.find()["summary"].startswith("heap-use-after-free")


def test_a_harness_that_writes_to_its_input_fails(project):
    project.target(f"{SEVEN} ((uint8_t *)data)[size - 1] ^= 1;")
    project.probe("a")
    assert "const input" in project.probe("\7" * 200, code=1).finding["summary"]


def test_a_program_that_the_harness_starts_still_stops_at_its_first_report(project):
    project.target('if (strstr(getenv("ASAN_OPTIONS"), "halt_on_error=0")) abort();')
    assert project.probe("a").findings == []


# A process that is traced cannot be traced by LeakSanitizer too.
TRACED = {
    "prefix": ["strace", "-f", "--seccomp-bpf", "-e", "trace=none", "-o", "/dev/null"],
    "env": {"ASAN_OPTIONS": "detect_leaks=0"},  # for a sanitized fuzzgate itself
}
CACHE = "static void **cache; if (!cache) *(cache = malloc(8)) = malloc(8);"


def test_without_ptrace_a_leak_is_the_same_finding_and_a_cache_is_none(project, compiler):
    lose = "void **pair = kept = malloc(8); *pair = malloc(9); kept = 0;"
    project.target(f"{CACHE}\n{SEVEN} {{ {lose} }}", compiler=compiler)
    assert "leaks_unchecked" not in project.probe("a", **TRACED).json
    scanned = project.probe("\7", code=1, **TRACED).finding
    assert b"without ptrace" in project.read(scanned["log"])
    assert scanned["id"] == project.probe("\7", code=1).finding["id"]


def test_without_ptrace_a_block_that_the_target_exempts_is_unchecked(project):
    above = "__attribute__((weak)) void __lsan_ignore_object(const void *);"
    body = "if (__lsan_ignore_object) __lsan_ignore_object(kept = malloc(8)); kept = 0;"
    project.target(body, above)
    assert project.probe("a", code=None, **TRACED).json["leaks_unchecked"]
