"""Small programs for the differential check. Each fault has a faulty and a healthy form."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """`code` runs for the input that starts with F. `{0}` in it is `faulty` or `healthy`."""

    name: str
    kind: str
    code: str
    faulty: str
    healthy: str
    above: str = ""
    sanitizers: tuple[str, ...] = ("address", "undefined")
    cxx: bool = False
    clang_only: bool = False


HEAP = "char *volatile block = (char *)malloc(16); "
THREAD = """static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static volatile int shared;
static void *bump(void *locks) {
    if (locks) pthread_mutex_lock(&first);
    shared++;
    if (locks) pthread_mutex_unlock(&first);
    return 0;
}
static void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer); pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner); pthread_mutex_unlock(outer);
}"""
TWO_THREADS = (
    "pthread_t other; pthread_create(&other, 0, bump, {0}); usleep(20000); "
    "bump({0}); pthread_join(other, 0);"
)
ESCAPE = """__attribute__((noinline)) static void point(int local) {
    static int lasting; int passing = 1;
    kept = local ? &passing : &lasting;
}"""
DESCEND = """__attribute__((noinline)) static int descend(int levels) {
    volatile char frame[64] = {0};
    return levels ? descend(levels - 1) + frame[0] : 0;
}"""
CHURN = (
    "for (int i = 0; i < 1600; i++) free(kept = malloc(1 << 16)); "
    "static void *live[4096]; for (int i = 0; i < 4096; i++) if (!live[i]) live[i] = malloc(16); "
)
TOUCH = (
    "static char *parts[3]; for (int i = 0; i < 3; i++) {{ parts[i] = (char *)malloc({0}); "
    "for (size_t at = 0; at < {0}; at += 4096) ((volatile char *)parts[i])[at] = 1; }} "
    "for (int i = 0; i < 3; i++) free(parts[i]);"
)
SILENCE = """__attribute__((constructor)) static void silence(void) {
    kept = freopen("/dev/null", "w", stderr);
}"""

FAULTS = [
    Fault("heap-read", "address", "sink = data[size - {0}];", "0", "1"),
    Fault("heap-write", "address", HEAP + "block[{0}] = 1; free(block);", "16", "15"),
    Fault("heap-underflow", "address", HEAP + "block[{0}] = 1; free(block);", "-1", "0"),
    Fault("stack-copy", "address", "char to[4]; memcpy(to, data, {0}); sink = to[0];", "size", "4"),
    Fault(
        "global-read",
        "address",
        "const char *volatile row = table; sink = row[{0}];",
        "size + 4",
        "size",
        "static char table[10];",
    ),
    Fault(
        "unterminated",
        "address",
        HEAP + "memset(block, 1, 16); block[15] = {0}; sink = strlen(block); free(block);",
        "1",
        "0",
    ),
    Fault(
        "use-after-free",
        "address",
        HEAP + "{0}",
        "free(block); *block = 1;",
        "*block = 1; free(block);",
    ),
    Fault(
        "late-use-after-free",
        "address",
        HEAP + "free(block); " + CHURN + "{0}",
        "sink = *block;",
        "",
    ),
    Fault("double-free", "address", HEAP + "free(block); {0}", "free(block);", ""),
    Fault("bad-free", "address", HEAP + "free(block + {0});", "1", "0"),
    Fault("use-after-return", "address", "point({0}); sink = *(int *)kept;", "1", "0", ESCAPE),
    Fault(
        "overlap",
        "address",
        HEAP + "{0}(block, block + 1, size); free(block);",
        "memcpy",
        "memmove",
    ),
    Fault("deep-recursion", "address", "sink = descend({0});", "1 << 28", "100", DESCEND),
    Fault("silenced", "address", "sink = data[size - {0}];", "0", "1", SILENCE),
    Fault(
        "forked",
        "address",
        "if (!fork()) {{ sink = data[size - {0}]; _exit(0); }} wait(0);",
        "0",
        "1",
    ),
    Fault(
        "mismatched-delete",
        "address",
        "char *volatile row = new char[size]; {0} row;",
        "delete",
        "delete[]",
        cxx=True,
    ),
    Fault(
        "stale-iterator",
        "address",
        "std::vector<int> row(1); row.reserve({0}); int *item = &row[0]; "
        "row.resize(64); sink = *item;",
        "1",
        "64",
        "#include <vector>",
        cxx=True,
    ),
    Fault(
        "signed-overflow", "undefined", "volatile int sum = {0}; sum += data[0];", "INT_MAX", "0"
    ),
    Fault("shift", "undefined", "sink = 1 << (data[0] {0});", "+ 0", "& 7"),
    Fault("division", "undefined", "sink = 100 / (data[0] - {0});", "'F'", "1"),
    Fault("misaligned", "undefined", HEAP + "*(int *)(block + {0}) = 1; free(block);", "1", "4"),
    Fault("null-write", "undefined", "volatile int *volatile at = {0}; *at = 1;", "0", "&sink"),
    Fault(
        "array-index",
        "undefined",
        "static struct {{ int row[4], after[8]; }} record; sink = record.row[size - {0}];",
        "1",
        "4",
        sanitizers=("undefined",),
    ),
    Fault(
        "float-to-integer",
        "undefined",
        "volatile double real = data[0] * {0}; sink = (int)real;",
        "1e20",
        "1e2",
    ),
    Fault(
        "invalid-bool",
        "undefined",
        "static bool flag; memset(&flag, {0}, 1); sink = *(volatile bool *)&flag;",
        "data[0]",
        "1",
        cxx=True,
    ),
    Fault("leak", "leak", "kept = malloc(size); {0} kept = 0;", "", "free(kept);"),
    Fault(
        "leaked-cycle",
        "leak",
        "void **a = (void **)malloc(8), **b = (void **)malloc(8); *a = b; *b = a; kept = a; "
        "{0} kept = 0;",
        "",
        "free(a); free(b);",
    ),
    Fault(
        "balanced-leak",
        "leak",
        "free(spare); spare = 0; kept = malloc(size); {0} kept = 0;",
        "",
        "free(kept);",
        "static void *spare;\n"
        "__attribute__((constructor)) static void prepare(void) { spare = malloc(8); }",
    ),
    Fault("data-race", "thread", TWO_THREADS, "0", "&first", THREAD, ("thread",)),
    Fault(
        "lock-order",
        "thread",
        "nest(&first, &second); nest({0});",
        "&second, &first",
        "&first, &second",
        THREAD,
        ("thread",),
    ),
    Fault(
        "uninitialised-heap",
        "memory",
        HEAP + "block[{0}] = 1; if (block[3]) sink = 1; free(block);",
        "2",
        "3",
        sanitizers=("memory",),
        clang_only=True,
    ),
    Fault(
        "uninitialised-stack",
        "memory",
        "int row[2]; int *volatile at = row; at[{0}] = 1; if (at[1]) sink = 1;",
        "0",
        "1",
        sanitizers=("memory",),
        clang_only=True,
    ),
    Fault("endless-loop", "timeout", "for (volatile int i = 0; i < 9; i += {0}) {{}}", "0", "1"),
    Fault("endless-poll", "timeout", "while (poll(0, 0, {0}) < 0) {{}}", "-1", "1"),
    Fault("long-sleep", "timeout", "sleep({0});", "1000", "0"),
    Fault(
        "endless-read",
        "timeout",
        "int ends[2]; char byte; sink = pipe(ends); sink = write(ends[1], data, {0}); "
        "sink = read(ends[0], &byte, 1); close(ends[0]); close(ends[1]);",
        "0",
        "1",
    ),
    Fault("one-allocation", "oom", "free(kept = malloc({0}UL << 20));", "2048", "1024"),
    Fault("absurd-allocation", "oom", "free(kept = calloc({0}, 1 << 20));", "1UL << 40", "1"),
    Fault("resident-memory", "oom", TOUCH, "(900UL << 20)", "(1UL << 20)"),
    Fault("abort", "abort", "if (data[0] == {0}) abort();", "'F'", "'G'"),
    Fault("assertion", "abort", "assert(size {0} 6);", "!=", "=="),
    Fault("exit", "abort", "if (data[0] == {0}) exit(0);", "'F'", "'G'"),
    Fault("trap", "abort", "if (data[0] == {0}) __builtin_trap();", "'F'", "'G'"),
    Fault("const-input", "abort", "((uint8_t *)data)[1] ^= {0};", "1", "0"),
    Fault(
        "exception",
        "abort",
        "try {{ throw 1; }} catch ({0}) {{}}",
        "char",
        "int",
        cxx=True,
    ),
]
