"""A pass needs inputs that ran the project's code, with coverage, sanitizers and assertions."""

import pytest
from conftest import BRANCHES
from projects import lay_out

DECLARED = "int parse(const uint8_t *data, size_t size);"
PARSE = """#include <stddef.h>
#include <stdint.h>
int parse(const uint8_t *data, size_t size) {
    int sum = 0;
    for (size_t i = 0; i < size && i < 8; i++)
        sum += data[i] > 9 ? 1 : -1;
    return sum;
}
"""
UNPACK = """#include <zlib.h>
int parse(const unsigned char *data, size_t size) {
    unsigned char out[64];
    uLongf room = sizeof out;
    return size > 1 && uncompress(out, &room, data, size) == Z_OK;
}
"""
ASSEMBLY = """.intel_syntax noprefix
.globl parse
.type parse, @function
parse: mov eax, esi
    ret
.size parse, .-parse
.section .note.GNU-stack, "", @progbits
"""
CALL = f"{BRANCHES} if (size > 1) sink = parse(data, size);"
FILES = {"parse.c": PARSE, "unpack.c": UNPACK, "fuzz/unpack.c": UNPACK, "parse.S": ASSEMBLY}
ARCHIVE = "gcc -fPIC -c parse.c && ar rc libparse.a parse.o"
COVERAGE = "clang-19 -g -O1 -fPIC -c parse.c -fsanitize=fuzzer-no-link"
SHARED = ["-L.", "-lparse", "-Wl,-rpath,{root}"]


def prepare(project, body=CALL, above=DECLARED, shell="true", ldflags=(), **keys):
    lay_out(project, FILES)
    assert project.shell(shell).returncode == 0
    ldflags = [flag.format(root=project.root) for flag in ldflags]
    project.target(body, above, builds="one", ldflags=ldflags, **keys)
    project.seed("xyz")
    project.share_answers()


UNSEEN = {
    "archive": ("parse (libparse.a)", {"shell": ARCHIVE, "ldflags": ["libparse.a"]}),
    "object": (
        "parse (parse.c)",
        {"shell": "gcc -g -c parse.c", "ldflags": ["parse.o"], "compiler": "gcc"},
    ),
    "shared": (
        "parse (libparse.so)",
        {"shell": "gcc -shared -fPIC parse.c -o libparse.so", "ldflags": SHARED},
    ),
    "table": (
        "parse (libparse.a)",
        {
            "body": f"{BRANCHES} sink = table[size % 2](data, size);",
            "above": f"{DECLARED} int (*table[])(const uint8_t *, size_t) = {{parse, parse}};",
            "shell": ARCHIVE,
            "ldflags": ["libparse.a"],
        },
    ),
    "no sanitizer": ("parse.c (no address sanitizer)", {"shell": COVERAGE, "ldflags": ["parse.o"]}),
    "system library": ("uncompress (libz.so", {"above": UNPACK, "ldflags": ["-lz"]}),
    "system archive through a helper": (
        "uncompress (libz.a)",
        {"sources": ["t.c", "fuzz/unpack.c"], "ldflags": ["-l:libz.a"]},
    ),
    "never called": (
        "nothing in parse.c",
        {"body": CALL.replace("size > 1", "size > 9"), "sources": ["t.c", "parse.c"]},
    ),
}

SEEN = {
    "maths and threads": {
        "body": f"{BRANCHES} sink = (int)log(size + 1.0) + !pthread_self();",
        "above": "#include <math.h>",
    },
    "c++": {
        "body": "std::string text((const char *)data, size); sink = text.find('y') == 1;",
        "above": "#include <string>",
        "cxx": True,
    },
    "library over zlib": {"sources": ["t.c", "unpack.c"], "ldflags": ["-l:libz.a"]},
    "included library over zlib": {"above": '#include "unpack.c"', "ldflags": ["-lz"]},
    "checksum beside the library": {
        "body": f"{CALL} sink = (int)(crc32(0, data, size) & 1);",
        "above": f"#include <zlib.h>\n{DECLARED}",
        "sources": ["t.c", "parse.c"],
        "ldflags": ["-lz"],
        "compiler": "gcc",
    },
    "assembly": {"ldflags": ["parse.S"]},
    "call that is not reached": {
        "body": f"{BRANCHES} if (size > 9) {{ sink = parse(data, size); if (sink) kept = 0; }}",
        "shell": ARCHIVE,
        "ldflags": ["libparse.a"],
    },
    "instrumented shared library": {
        "shell": f"{COVERAGE},address && clang-19 -shared parse.o -o libparse.so",
        "ldflags": [*SHARED, "-rdynamic"],
    },
}


@pytest.mark.parametrize("shape", UNSEEN)
def test_code_that_was_not_seen_is_no_pass(project, shape):
    named, keys = UNSEEN[shape]
    prepare(project, **keys)
    assert named in project("replay", "--json", code=3).target()["reason"]


@pytest.mark.parametrize("shape", SEEN)
def test_code_that_was_seen_passes(project, shape):
    prepare(project, **SEEN[shape])
    project("replay")


def test_a_call_that_only_fuzzing_reaches_counts(project):
    body = f"{BRANCHES} if (size == 1) sink = parse(data, size);"
    prepare(project, body, shell=ARCHIVE, ldflags=["libparse.a"])
    assert "libparse.a" in project.run("--runs", 5000, time=60, code=3).target()["reason"]


def test_a_makefile_that_sets_its_own_compiler_is_no_pass(project):
    prepare(project)
    project.write("Makefile", "CC = gcc\nCFLAGS = -O1\n")
    command = "make parse.o %s && $CC $CFLAGS t.c parse.o $LIB_FUZZING_ENGINE -o $OUT/t"
    project.configure(targets={"t": {"build": command % "", "builds": "one"}})
    target = project("replay", "--json", code=3).target()
    assert "without coverage: parse" in target["reason"]
    assert 'CC="$CC"' in target["fix"]
    project.configure(targets={"t": {"build": command % 'CC="$CC"', "builds": "one"}})
    project("replay")


def test_a_prebuilt_fuzzer_over_an_archive_without_coverage_is_no_pass(project):
    prepare(project, shell=ARCHIVE)
    project.configure(targets={"t": {"binary": "t"}})
    for library, code in (("libparse.a", 3), ("parse.c", 0)):
        command = f"clang-19 -g -fsanitize=fuzzer,address t.c {library} -o t"
        assert project.shell(command).returncode == 0
        project("replay", code=code)


CHECKED = "#ifndef NDEBUG\nstatic int limit = 3;\n#endif"


@pytest.mark.parametrize("script", [False, True], ids=["sources", "script"])
def test_no_flag_removes_assertions(project, compiler, script):
    flags = ["-DNDEBUG", "-Wp,-DNDEBUG", "@release", "-Xpreprocessor", "-DNDEBUG=1"]
    project.write("release", "-D NDEBUG\n")
    project.target("assert(size < limit);", CHECKED, cflags=flags, compiler=compiler, builds="one")
    if script:
        command = f"$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t {' '.join(flags)}"
        project.configure(targets={"t": {"build": command, "compiler": compiler, "builds": "one"}})
    project.probe("long", code=1)
