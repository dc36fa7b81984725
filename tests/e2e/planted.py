"""Defects of every class. Each is the body of `defect(n)`, where n is 1 but the compiler cannot know."""

PLANTED = {
    "heap_write": ("memory", "char *p = malloc(8);\n p[7 + n] = 1;\n free(p);"),
    "heap_read": ("memory", "char *p = calloc(8, 1);\n sink = p[7 + n];\n free(p);"),
    "heap_underflow": ("memory", "char *p = malloc(8);\n p[-n] = 1;\n free(p);"),
    "stack_copy": ("memory", 'char b[4];\n memcpy(b, "abcdefgh", 4 + n);\n sink = b[0];'),
    "global_index": ("memory", "static int table[4];\n table[4 + n] = sink;\n sink = table[0];"),
    "use_after_free": ("memory", "char *p = kept = calloc(8, 1);\n free(kept);\n sink = p[n];"),
    "double_free": ("memory", "kept = malloc(8);\n free(kept);\n free(kept);"),
    "bad_free": ("memory", "char *p = malloc(8);\n free(p + n);"),
    "null_read": ("memory", "kept = 0;\n sink = *(int *)kept + n;"),
    "recursion": (
        "memory",
        "volatile char pad[64];\n pad[0] = n;\n if (n) defect(n);\n sink = pad[0];",
    ),
    "signed_overflow": ("undefined", "sink = INT_MAX + n;"),
    "shift": ("undefined", "sink = 1U << (31 + n);"),
    "division": ("undefined", "sink = 100 / (n - 1);"),
    "misaligned": ("undefined", "static long cells[2];\n sink = *(int *)((char *)cells + n);"),
    "assertion": ("abort", "assert(n == 0);"),
    "plain_abort": ("abort", "if (n) abort();"),
    "exits": ("abort", "if (n) exit(0);"),
    "trap": ("abort", "if (n)\n __builtin_trap();"),
    "leak": ("leak", "kept = malloc(16 + n);\n kept = 0;"),
    "leaked_string": ("leak", 'kept = strdup("abc" + n);\n kept = 0;'),
    "spin": ("hang", "while (n)\n sink = 1;"),
    "blocked": ("hang", "while (n)\n sleep(100);"),
    "huge_block": ("oom", "kept = malloc((size_t)n << 31);\n free(kept);"),
    "many_blocks": ("oom", "while (n) memset(kept = malloc(1 << 20), 1, 1 << 20);"),
    "race": (
        "race",
        "pthread_t other;\n pthread_create(&other, 0, touch, 0);\n usleep(1000);\n shared = n;\n pthread_join(other, 0);",
    ),
}

SUPPORT = """int shared;
static void *touch(void *unused) {
    shared = 2;
    return unused;
}
"""


def source_above(name, padding=0):
    return SUPPORT + "\n" * padding + f"void defect(int n) {{\n {PLANTED[name][1]}\n}}"


def settings(name):
    keys = {"timeout": "400ms"} if PLANTED[name][0] == "hang" else {}
    return {**keys, "rss_limit": "200MiB", **({"sanitizers": ["thread"]} if name == "race" else {})}
