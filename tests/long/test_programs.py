"""A program with its own main, fuzzed with coverage."""

import pytest
from projects import against_the_base, from_finding_to_green

HEADERS = "fcntl pthread signal stdint stdio stdlib string sys/mman sys/stat unistd"
INCLUDES = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
TILES = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static volatile int sink;
int main(int argc, char **argv) {
    unsigned char *data = (unsigned char *)malloc(16);
    unsigned word;
    size_t size = fread(data, 1, 16, argc > 2 ? fopen(argv[2], "rb") : stdin);
    if (strcmp(argv[0], "tiles") != 0 && !strstr(argv[0], "/tiles")) abort();
    if (size < 8 || memcmp(data, "TILE", 4) != 0)
        return size > 4 ? 255 : 0;
    memcpy(&word, data + 4, 4);
    if (word == 0x5ec7a91bu)
        sink = data[size + 16];
    exit(size == 8 ? 255 : 77);
}
"""
FIX = ("tiles.c", "size + 16", "size - 1")


def program(project, body, above="", words=("t", "@@"), name="t.c", **keys):
    """`body` has the input's first byte in `first`, which is -1 for the empty input."""
    project.write(
        name,
        f"""{INCLUDES}static volatile int sink;
{above}
int main(int argc, char **argv) {{
    FILE *file = strstr(argv[argc - 1], "/input") ? fopen(argv[argc - 1], "rb") : stdin;
    int first = fgetc(file);
    if (first == 'x') sink = 1;
    {body}
    return 0;
}}
""",
    )
    project.configure(targets={"t": {"sources": [name], "program": list(words), **keys}})


def test_from_a_finding_to_a_green_replay(project, compiler):
    project.write("tiles.c", TILES)
    keys = {"sources": ["tiles.c"], "program": "tiles -d @@", "compiler": compiler}
    project.configure(targets={"tiles": keys})
    result = from_finding_to_green(project, FIX, ("main", "tiles.c", 14))
    assert (result.finding["class"], result.finding["input_bytes"]) == ("memory", 8)
    if compiler == "gcc":
        against_the_base(project, "tiles", FIX, 14)


def test_a_build_script_need_not_know_the_engine(project):
    project.write("tiles.c", TILES)
    keys = {"build": "$CC tiles.c -o tiles", "program": "tiles -d @@", "builds": "one"}
    project.configure(targets={"t": keys})
    from_finding_to_green(project, FIX, ("main", "tiles.c", 14))


@pytest.mark.parametrize("words", [["--", "-d", "@@"], []], ids=["file", "stdin"])
def test_source_files_with_a_main_are_a_program(project, words):
    project.write("tiles.cc", TILES)
    finding = project.run("--fail-fast", "tiles.cc", *words, time=60, code=1).finding
    assert (finding["target"], finding["class"]) == ("tiles", "memory")
    assert project.shell(finding["reproduce"]).returncode == 1


def test_files_of_a_harness_may_follow_the_dashes(project):
    project.target()
    project.write("more.c", "int more;\n")
    plan = project("run", "--dry-run", "--json", "more.c", "--", "t.c")
    assert plan.target("t_files")["sources"] == 2


LEAVES_TRACES = """static int count = 5;
static char table[1 << 20], *early;
static __thread int own;
__attribute__((constructor)) static void set_up(void) { early = calloc(1, 64); }
static void *work(void *unused) { table[9] = 1; return unused; }
static void handle(int number) { (void)number; }"""
CHECKS_FOR_TRACES = """char beside[4200], *far = &table[(first + 1) * 4000];
    pthread_t thread;
    snprintf(beside, sizeof beside, "%s.out", argv[2]);
    if (count++ != 5 || own++ || early[3]++ || table[9] || *far || argv[1][1] != 'v') abort();
    if (getopt(argc, argv, "v") != 'v' || fileno(file) != 3 || getenv("TRACE")) abort();
    if (signal(SIGUSR1, handle) != SIG_DFL || umask(0777) == 0777 || access("t.c", R_OK)) abort();
    if (access(beside, F_OK) == 0) abort();
    *far = argv[1][1] = 1;
    setenv("TRACE", "1", 1);
    sink = chdir("/");
    if (first & 1) sink = creat(beside, 0600) + unlink(argv[2]);
    if (first & 2) pthread_create(&thread, NULL, work, NULL), pthread_join(thread, NULL);
    if (first & 4 && mmap((void *)0x7e8000000000, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS |
                          MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) abort();
    if (first == 8) mprotect((void *)((uintptr_t)table + 8192 & -4096), 4096, PROT_READ);
    if (first & 16) _exit(first);
    if (first & 32) exit(first);"""


def test_each_input_starts_afresh(project):
    program(project, CHECKS_FOR_TRACES, LEAVES_TRACES, ["t", "-v", "@@"])
    result = project.run("--runs", 3000, time=120)
    target = result.target()
    assert result.findings == []
    assert target["executions"] > 2 * target["sanitized_executions"] > 0


@pytest.mark.parametrize(
    ("body", "words", "reason"),
    [
        ('fputs("no licence\\n", stderr); return 2;', ["t", "@@"], "refused every input"),
        ("", ["t", "--name=@@.txt", "plain"], "never read"),
    ],
    ids=["refuses", "never-reads"],
)
def test_a_program_that_takes_no_input_is_no_pass(project, body, words, reason):
    program(project, body, words=words, builds="one")
    result = project.run("--runs", 100, time=60, code=3)
    assert reason in result.target()["reason"]
    assert not body or "no licence" in result.out


@pytest.mark.parametrize(
    ("body", "above", "keys", "expected"),
    [
        ("while (first == 'a') sink ^= 1;", "", {"timeout": 0.3}, ("hang", "main")),
        (
            "if (first == 'a') { p = (char *)malloc(1); free(p); }",
            "static char *p; static struct A { ~A() { free(p); } } a;",
            {"name": "t.cc"},
            ("memory", "A::~A"),
        ),
        (
            "signal(SIGSEGV, leave); if (first == 'a') *(volatile int *)4096 = 1;",
            "static void leave(int number) { _exit(1); }",
            {},
            ("memory", "main"),
        ),
        (
            "if (first == 'a') lose();",
            "static void lose(void) { for (int i = 0; i < 9; i++) sink = !malloc(9); }",
            {"leaks": True},
            ("leak", "lose"),
        ),
    ],
    ids=["hang", "destructor", "own-handler", "leak"],
)
def test_faults_of_a_program(project, body, above, keys, expected):
    program(project, body, above, builds="one", **keys)
    project.seed("a")
    finding = project.find()
    assert (finding["class"], finding["frames"][0]["function"]) == expected


def test_a_defect_behind_a_frequent_one_is_found(project):
    program(project, "if (first & 1) abort();\nif (first == 'z' && fgetc(file) == 'q') abort();")
    result = project.run("--runs", 6000, time=120, code=1)
    assert len(result.findings) == 2
    assert result.target()["dispositions"]["repeats"] > 0


AFL_HARNESS = """#include <string.h>
__AFL_FUZZ_INIT();
static volatile int sink;
int main(void) {
    %s
    unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(1000)) {
        int size = __AFL_FUZZ_TESTCASE_LEN;
        if (size > 3 && memcmp(data, "LOOP", 4) == 0)
            sink = data[size];
        data[size] = 0;
    }
    return 0;
}
"""


@pytest.mark.parametrize(
    ("name", "compiler", "start"),
    [("t.c", "clang-19", "__AFL_INIT();"), ("t.cc", "gcc", "")],
    ids=["deferred", "loop-alone"],
)
def test_a_harness_of_afl_runs_unchanged(project, name, compiler, start):
    project.write(name, AFL_HARNESS % start)
    keys = {"program": "t" if start else "t @@", "compiler": compiler}
    project.configure(targets={"t": {"sources": [name], **keys}})
    from_finding_to_green(project, (name, "= data[size]", "= data[0]"), ("main", name, 10))


def test_a_macro_that_is_not_reached_does_not_hold_up_the_inputs(project):
    program(project, "if (argc > 5) __AFL_INIT();\nif (first == 'a') abort();", builds="one")
    assert project.find()["class"] == "abort"


@pytest.mark.parametrize("words", [["@@"], ["-d", "@@"]], ids=["input", "flag"])
def test_the_key_starts_with_a_name(project, words):
    program(project, "", words=words)
    assert "program's name" in project("check", code=2).err
