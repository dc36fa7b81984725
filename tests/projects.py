"""Small projects of each kind, as their authors would have them, each with one defect."""

PARSER_H = "#include <stddef.h>\nint parse(const unsigned char *data, size_t size);\n"
PARSER_C = """#include "parser.h"
#include <stdlib.h>
int parse(const unsigned char *data, size_t size) {
    if (size < 3 || data[0] != 'F')
        return size > 8;
    volatile char *row = malloc(8);
    if (data[1] == 'Z')
        row[data[2] % 64] = 1;
    free((char *)row);
    return 2;
}
"""
HARNESS_C = """#include <stdint.h>
#include "parser.h"
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    return 0;
}
"""
C_FILES = {"src/parser.h": PARSER_H, "src/parser.c": PARSER_C, "fuzz/parse_fuzzer.c": HARNESS_C}
C_FIX = ("src/parser.c", "% 64", "% 8")

BUILD_SH = """cd $SRC/widget
$CC $CFLAGS -c src/parser.c -o parser.o
$CC $CFLAGS -Isrc -c fuzz/parse_fuzzer.c -o harness.o
$CXX $CXXFLAGS parser.o harness.o $LIB_FUZZING_ENGINE -o $OUT/parse_fuzzer
"""
MAKEFILE = """CFLAGS += -Isrc
parse_fuzzer: src/parser.o fuzz/parse_fuzzer.o
\t$(CC) $(CFLAGS) $^ $(LIB_FUZZING_ENGINE) -o $@
"""
MESON = """project('widget', 'c')
engine = run_command('sh', '-c', 'echo $LIB_FUZZING_ENGINE', check: true).stdout().strip()
parser = library('parser', 'src/parser.c')
executable('parse_fuzzer', 'fuzz/parse_fuzzer.c', include_directories: 'src', link_with: parser, link_args: engine)
"""
CMAKE = """cmake_minimum_required(VERSION 3.18)
project(widget C)
enable_testing()
add_library(parser src/parser.c)
target_include_directories(parser PUBLIC src)
find_package(fuzzgate REQUIRED)
fuzzgate_add_target(parse_fuzzer SOURCES fuzz/parse_fuzzer.c LIBRARIES parser)
"""

CRATE = '[package]\nname = "widget"\nversion = "0.1.0"\nedition = "2021"\n'
FUZZ_CRATE = """[package]
name = "widget-fuzz"
version = "0.0.0"
edition = "2021"
[package.metadata]
cargo-fuzz = true
[dependencies]
libfuzzer-sys = "0.4"
%s
[[bin]]
name = "parse"
path = "fuzz_targets/parse.rs"
"""
RUST_FILES = {
    "Cargo.toml": CRATE + '[workspace]\nmembers = ["fuzz"]\n',
    "src/lib.rs": """pub struct Table;
impl Table {
    pub fn parse(data: &[u8]) -> u8 {
        let row = [1u8; 8];
        if data.len() > 6 && data.starts_with(b"WIDGET") {
            return row[data[6] as usize % 64];
        }
        0
    }
}
""",
    "fuzz/Cargo.toml": FUZZ_CRATE % 'widget = { path = ".." }',
    "fuzz/fuzz_targets/parse.rs": "#![no_main]\nlibfuzzer_sys::fuzz_target!(|data: &[u8]| {\n    std::hint::black_box(widget::Table::parse(data));\n});\n",
    ".gitignore": "Cargo.lock\n",
}
RUST_FIX = ("src/lib.rs", "% 64", "% 8")

GO_FILES = {
    "go.mod": "module example.invalid/widget\n\ngo 1.18\n",
    "scanner/scan.go": """package scanner

func Scan(data []byte) byte {
	row := make([]byte, 8)
	if len(data) > 1 && data[0] == 'F' {
		return row[int(data[1])%64]
	}
	if len(data) > 4 {
		return 1
	}
	return 0
}
""",
    "scanner/scan_test.go": """package scanner

import (
	"os"
	"testing"
)

func FuzzScan(f *testing.F) {
	seed, err := os.ReadFile("../samples/first")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) { Scan(data) })
}
""",
    "samples/first": "abc",
}
GO_FIX = ("scanner/scan.go", "%64", "%8")

PYTHON_FILES = {
    "widget/__init__.py": """def load(data):
    row = [0] * 8
    if len(data) > 1 and data[0] == 70:
        return row[data[1] % 64]
    return 1 if len(data) > 4 else 0
""",
    "fuzz/loader.py": """import sys
import atheris

with atheris.instrument_imports():
    import widget


def one_input(data):
    widget.load(data)


def main():
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


main()
""",
}
PYTHON_FIX = ("widget/__init__.py", "% 64", "% 8")

CONVERT_C = """#include <stdio.h>
#include <stdlib.h>
static void convert(FILE *in) {
    int first = fgetc(in);
    if (first >= 0xf0)
        abort();
    exit(first == 'a');
}
int main(int argc, char **argv) {
    convert(argc > 1 ? fopen(argv[1], "rb") : stdin);
}
"""


def lay_out(project, files):
    for name, text in files.items():
        project.write(name, text)


def mend(project, fix):
    name, before, after = fix
    project.write(name, project.read(name).decode().replace(before, after))


def from_finding_to_green(project, fix, place, *flags, rebuild="true", time=60):
    """Finds the defect at `place`, promotes and bundles it, mends it, and returns the receipt."""
    result = project.run("--fail-fast", *flags, time=time, code=1)
    finding = result.findings[0]
    top = finding["frames"][0]
    assert (top["function"], top["file"], top["line"]) == place
    assert finding["reproduced"] > 0
    assert project.shell(finding["reproduce"]).returncode == 1
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    reproduced = project.shell(f"{bundle}/reproduce.sh .")
    assert reproduced.returncode == 1, reproduced.stderr
    project("findings", "promote", finding["id"])
    assert finding["id"] in [one["id"] for one in project("replay", "--json", code=1).findings]
    mend(project, fix)
    assert project.shell(rebuild).returncode == 0
    assert project("replay", "--json").json["verdict"] == "pass"
    assert {one["id"]: one["status"] for one in project.listed()}[finding["id"]] == "fixed"
    reproduced = project.shell(f"{bundle}/reproduce.sh .")
    assert reproduced.returncode == 0, reproduced.stderr
    assert project.processes() == []
    return result


LIBRARY = """#include <stdlib.h>
#include "lib.h"
static volatile int sink;
static void rare(void) {
    sink = 7;
    sink = 8;
    sink = 9;
}
int first(const unsigned char *data, size_t size) {
    if (size > 1 && data[0] == 'a')
        sink = 1;
    if (size > LONG)
        rare();
    return 0;
}
int second(const unsigned char *data, size_t size) {
    if (size > 1 && data[0] == 'b')
        sink = 2;
    return 0;
}
"""
LIBRARY_H = "#include <stddef.h>\n#define LONG 100000\nint first(const unsigned char *, size_t), second(const unsigned char *, size_t);\n"


def two_harnesses(project, **keys):
    """Each calls one function of a library that both compile."""
    lay_out(project, {"src/lib.c": LIBRARY, "src/lib.h": LIBRARY_H})
    for name in ("first", "second"):
        project.write(
            f"fuzz/{name}.c", HARNESS_C.replace("parser.h", "lib.h").replace("parse(", f"{name}(")
        )
        project.config["targets"][name] = {
            "sources": [f"fuzz/{name}.c", "src/lib.c"],
            "cflags": ["-Isrc"],
            **keys,
        }
    project.configure()


HOSTILE = (
    b"<script>document.title='taken'</script><img src=x onerror=alert(1)></pre> ]]> | [a](https://example.invalid) `x` @someone #12"
    b"\n<!-- gates:end -->\n::error::taken\n  ::stop-commands::x ##[error]taken\n/merge\n\x1b[31m\x07"
) + b"\xff\xfe\xef\xbf\xbe"


def hostile_run(project):
    """A finding, a source line and a failed start that are full of what reports must not obey."""
    text = "".join(f"\\{byte:03o}" for byte in HOSTILE)
    one_line = text.replace("\\012", " ")
    project.target(
        f'if (size > 3) {{ fputs("t.c:1: f: Assertion {one_line}\\n", stderr); abort(); }} /* </pre><script>alert(1)</script> <!-- gates:end --> ##[error] */'
    )
    project.target(
        name="u",
        above=f'int LLVMFuzzerInitialize(int *c, char ***v) {{ fputs("{text}", stderr); exit(1); }}',
    )
    project.seed("four")
    project.commit()
    return project.run("--coverage", "--runs", 200, time=60, code=1)


def assert_inert(text):
    assert not any(mark in text for mark in ("\x1b", "\x07", "##["))
    assert not [line for line in text.splitlines() if line.lstrip().startswith(("::", "/merge"))]


def against_the_base(project, target, fix, line):
    """After `from_finding_to_green`: the defect is new where a change brings it back."""
    project.commit()
    path, before, after = fix
    mend(project, (path, after, before))
    result = project.run("--base", "HEAD", "--fail-fast", time=60, code=1)
    assert (result.findings[0]["base"], result.target(target)["selected_because"]) == (
        "clean",
        f"it uses {path}",
    )
    mend(project, fix)
    report = project("coverage", "--json").json
    [entry] = [one for one in report["files"] if one["path"] == path]
    reached = {
        n
        for part in entry["reached"].split(",")
        for n in range(int(part.split("-")[0]), int(part.split("-")[-1]) + 1)
    }
    assert line in reached
    assert entry["functions"]["covered"] == 1


def marker(project):
    """The keys that give a harness one file, named by $MARKER, which all its processes share."""
    folder = project.root.parent / "markers"
    folder.mkdir(exist_ok=True)
    return {"writable": [str(folder)], "env": {"MARKER": str(folder / "marker")}}
