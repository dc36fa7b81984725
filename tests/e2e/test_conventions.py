"""Harnesses that rely on libFuzzer's conventions, or that use signals and descriptors themselves."""

import pytest
from conftest import BRANCHES, FUZZGATE, OVERFLOW, harness

MAGIC = 'if (STARTS("magic")) fill(size);'


def functions(finding):
    return [frame["function"] for frame in finding["frames"]]


def reproduce(project, finding):
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    return project.shell(f"{bundle}/reproduce.sh .")


def with_main(body, setup):
    """`ready` is set only by what main does before it starts the engine."""
    source = harness(f"if (!ready) return 0; {body}", f"static _Atomic int ready;\n{OVERFLOW}")
    return source.replace("int LLVMFuzzerTestOneInput", "static int one") + (
        "int LLVMFuzzerRunDriver(int *, char ***, int (*)(const uint8_t *, size_t));\n"
        "static void *keep_ready(void *unused) { for (;; usleep(1000)) ready = 1; }\n"
        f"int main(int argc, char **argv) {{ {setup} return LLVMFuzzerRunDriver(&argc, &argv, one); }}\n"
    )


def test_a_main_that_calls_the_driver_is_fuzzed_and_reproduced(project, compiler):
    project.target(compiler=compiler)
    project.write("t.c", with_main(MAGIC, "ready = 1;"))
    finding = project.find()
    assert functions(finding) == ["fill", "one"]
    reproduced = reproduce(project, finding)
    assert (reproduced.returncode, "heap-buffer-overflow" in reproduced.stderr) == (1, True)
    project.write("t.c", with_main(BRANCHES, "ready = 1;"))
    assert reproduce(project, finding).returncode == 0
    assert project.run("--runs", 2000, time=40).json["verdict"] == "pass"


def test_a_standalone_driver_keeps_the_threads_of_its_main(project):
    start = "pthread_t other; pthread_create(&other, 0, keep_ready, 0); while (!ready) {}"
    project.write("t.c", with_main("ready = 0; while (!ready) {} if (size) fill(size);", start))
    project.write("corpus/one", "1")
    done = project.shell(
        f"clang-19 -fsanitize=address,fuzzer-no-link -no-pie t.c {FUZZGATE.parent}/libfuzzgate.a"
        " && ./a.out -timeout=10 corpus"
    )
    assert (done.returncode, "heap-buffer-overflow" in done.stderr) == (1, True), done.stderr


TAKE_OVER = """static void take_over(void) {
    closefrom(2);
    int own = open("/dev/null", O_RDWR);
    for (int fd = 3; fd < 260; fd++) dup2(own, fd);
}"""


@pytest.mark.parametrize(
    ("setup", "body"),
    [
        ("__attribute__((constructor)) static void first(void) { take_over(); }", ""),
        ("", "take_over();"),
    ],
    ids=["in-its-setup", "in-each-input"],
)
def test_a_harness_may_take_over_all_descriptors(project, setup, body):
    project.target(body + MAGIC, f"{OVERFLOW}\n{TAKE_OVER}\n{setup}")
    finding = project.find()
    assert (finding["class"], functions(finding)[0]) == ("memory", "fill")
    assert "heap-buffer-overflow" in reproduce(project, finding).stderr


HANDLERS = """#include <setjmp.h>
#include <sys/mman.h>
static sigjmp_buf back;
static void leaves(int number) { _exit(0); }
static void exits(int number) { exit(0); }
static void aborts(int number) { abort(); }
static void raises(int number) { signal(number, SIG_DFL); raise(number); }
static void returns(int number) {}
static void jumps(int number) { siglongjmp(back, 1); }
static void unlocks(int number) { mprotect(kept, 1, PROT_READ); }
static void wild_read(void) { sink = *(volatile char *)0x7000; }
static void give_up(void) { abort(); }
"""
HANDLED_FAULTS = {
    "1": ("signal(SIGSEGV, leaves); wild_read();", "memory", "wild_read"),
    "2": ("signal(SIGSEGV, exits); wild_read();", "memory", "wild_read"),
    "3": ("signal(SIGSEGV, aborts); wild_read();", "memory", "wild_read"),
    "4": ("signal(SIGSEGV, raises); wild_read();", "memory", "wild_read"),
    "5": ("signal(SIGSEGV, SIG_DFL); wild_read();", "memory", "wild_read"),
    "6": ("signal(SIGABRT, raises); give_up();", "abort", "give_up"),
    "7": ("signal(SIGABRT, returns); give_up();", "abort", "give_up"),
    "8": (
        "signal(SIGSEGV, jumps); if (!sigsetjmp(back, 1)) wild_read(); give_up();",
        "abort",
        "give_up",
    ),
    "9": (
        "sink = *(volatile char *)(uintptr_t)(0x7000 + size);",
        "memory",
        "LLVMFuzzerTestOneInput",
    ),
}
SURVIVED = """if (STARTS("j")) { signal(SIGSEGV, jumps); if (!sigsetjmp(back, 1)) wild_read(); }
    if (STARTS("u")) {
        kept = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        signal(SIGSEGV, unlocks);
        sink = *(volatile char *)kept;
        if (signal(SIGSEGV, SIG_DFL) != unlocks) abort();
    }"""


def test_a_handler_may_survive_a_fault_but_cannot_hide_it(project, compiler):
    cases = "".join(f'if (STARTS("{key}")) {{ {row[0]} }}\n' for key, row in HANDLED_FAULTS.items())
    setup = "int LLVMFuzzerInitialize(int *c, char ***v) { signal(SIGSEGV, leaves); return 0; }"
    project.target(cases + SURVIVED, HANDLERS + setup, compiler=compiler, builds="one")
    for key, (_, kind, function) in HANDLED_FAULTS.items():
        finding = project.probe(key, code=1).finding
        assert (key, finding["class"], functions(finding)[0]) == (key, kind, function)
    assert reproduce(project, finding).returncode == 1
    project.probe("j")
    project.probe("u")


def test_extra_counters_are_feedback(project, compiler):
    blind = """__attribute__((section("__libfuzzer_extra_counters"))) volatile uint8_t depths[8];
#ifdef __clang__
__attribute__((noinline, no_sanitize("coverage")))
#else
__attribute__((noinline, no_sanitize_coverage))
#endif
static void unlock(const uint8_t *data, size_t size) {
    size_t right = 0;
    while (right < size && right < 5 && data[right] == (uint8_t)(right * right * 37 + 141)) right++;
    depths[right] = 1;
    if (right == 5) abort();
}"""
    project.target("unlock(data, size);" + BRANCHES, blind, compiler=compiler)
    assert functions(project.find())[0] == "unlock"
