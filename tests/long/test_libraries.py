"""Code in shared libraries, and in plugins that the harness opens."""

import pytest
from conftest import harness

# Only the library's strings can pass the first test, and only its compares the second.
LIBRARY = """#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static int calls;
static unsigned hash(const char *text, size_t size) {
    unsigned sum = 1;
    while (size--) sum = sum * 2654435761u ^ (uint8_t)*text++ ^ sum >> 13;
    return sum;
}
int parse(const void *input, size_t size) {
    const char *volatile keyword = "quetzal", *data = input;
    uint32_t number;
    if (size < 11 || 1000u / (1 + (hash(data, 7) ^ hash(keyword, 7))) != 1000)
        return calls++;
    memcpy(&number, data + 7, sizeof number);
    if (number == 0x5ec7a91b)
        FAULT;
    return 0;
}
"""
FAULT_LINE = 17
OPEN = """#include <dlfcn.h>
static void *plugin;
static int (*parse)(const void *, size_t);
static void load(void) {
    if ((plugin = dlopen("plugin.so", RTLD_NOW))) parse = dlsym(plugin, "parse");
}
"""
AT_START = OPEN + "int LLVMFuzzerInitialize(int *c, char ***v) { load(); return 0; }"
LOADERS = {
    "linked": harness("parse(data, size);", "int parse(const void *, size_t);"),
    "at-start": harness("if (size > 3) sink++; if (parse) parse(data, size);", AT_START),
    "each-input": harness("if (size > 3) { load(); parse(data, size); dlclose(plugin); }", OPEN),
}


def lay_out(project, loader, fault="calls = 0", compile_plugin="$CC $CFLAGS", **keys):
    project.write("t.c", LOADERS[loader])
    project.write("parse.c", LIBRARY.replace("FAULT", fault))
    linked = '"$OUT/plugin.so"' if loader == "linked" else ""
    project.write(
        "build.sh",
        f'{compile_plugin} -fPIC -shared parse.c -Wl,-soname,plugin.so,-z,defs -o "$OUT/plugin.so"\n'
        f"$CC $CFLAGS t.c {linked} $LIB_FUZZING_ENGINE -Wl,-rpath,'$ORIGIN' -o \"$OUT/t\"\n",
    )
    project.configure(targets={"t": {"build": "build.sh", **keys}})


def top_frame(finding):
    frame = finding["frames"][0]
    return frame["function"], frame["file"], frame["line"]


def test_a_plugin_that_each_input_opens_and_closes_guides_the_engine(project, compiler):
    lay_out(project, "each-input", "return data[size]", compiler=compiler)
    finding = project.find()
    assert (finding["class"], top_frame(finding)) == ("memory", ("parse", "parse.c", FAULT_LINE))
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert "heap-buffer-overflow" in project.shell(f"{bundle}/reproduce.sh .").stderr


def test_a_leak_in_a_closed_plugin_has_source_frames(project):
    lay_out(project, "each-input", "return *(volatile char *)calloc(9, 1)")
    project.seed(b"quetzal\x1b\xa9\xc7\x5e")
    finding = project("replay", "--json", code=1).finding
    assert (finding["class"], top_frame(finding)) == ("leak", ("parse", "parse.c", FAULT_LINE))


@pytest.mark.parametrize(("loader", "compiler"), [("linked", "gcc"), ("each-input", "clang-19")])
def test_coverage_counts_the_lines_of_a_library(project, loader, compiler):
    lay_out(project, loader, compiler=compiler)
    project.seed("twelve bytes")
    files = {one["path"]: one for one in project("coverage", "--json").json["files"]}
    assert files["parse.c"]["functions"]["covered"] == 2
    assert 0 < files["parse.c"]["lines"]["covered"] < files["parse.c"]["lines"]["total"]


@pytest.mark.parametrize(
    ("compile_plugin", "reason"),
    [
        ("$CC $CFLAGS", None),
        ("/usr/bin/gcc", "built without coverage: plugin.so"),
        ("$CC $CFLAGS -fno-sanitize=address", "lacks a sanitizer: parse.c"),
        ("$CC $CFLAGS -Dparse=other", "only the harness, and nothing in plugin.so"),
    ],
    ids=["seen", "uninstrumented", "unsanitized", "never-called"],
)
def test_a_pass_needs_a_plugin_that_was_seen_to_run(project, compile_plugin, reason):
    lay_out(project, "at-start", compile_plugin=compile_plugin, builds="one")
    target = project.run("--runs", 2000, time=40, code=3 if reason else 0).target()
    assert reason in target["reason"] if reason else target["verdict"] == "pass"


def test_a_library_that_stays_in_the_build_folder_is_kept(project):
    lay_out(project, "linked", "return data[size]", builds="one")
    project.write(
        "build.sh",
        "$CC $CFLAGS -fPIC -shared parse.c -Wl,-soname,libp.so.1 -o libp.so.1.2\n"
        "ln -s libp.so.1.2 libp.so.1\n"
        '$CC $CFLAGS t.c libp.so.1 $LIB_FUZZING_ENGINE -Wl,-rpath,"$PWD" -o "$OUT/t"\n',
    )
    finding = project.probe(b"quetzal\x1b\xa9\xc7\x5e", code=1).finding
    assert top_frame(finding) == ("parse", "parse.c", FAULT_LINE)
