"""Targets that are compiled with a project's own commands. Make stands for all build systems."""

import json
import signal

import pytest
from conftest import harness, wait_for
from projects import lay_out, mend

PARSER = """#include <assert.h>
#include "made.h"
int parse(const unsigned char *data, unsigned long size) {
    assert(size < 1 || data[0] != MARK + SHIFT);
    return size > 1 && data[1] == 'x' ? 2 : 1;
}
"""
MAKEFILE = """CC = /usr/bin/gcc
CFLAGS ?= -DSHIFT=1 -DNDEBUG -Werror -Wall -O3 -flto
libwidget.a: $(patsubst %.c,%.o,$(wildcard src/*.c))
\tar rcs $@ $^
src/parser.o: src/made.h
src/made.h:
\techo '#define MARK 89' >$@
"""
DECLARATION = "int parse(const unsigned char *data, unsigned long size);\n"
PARSER_MAIN = (
    DECLARATION
    + "int getchar(void);\nint main(void) { return !parse(&(unsigned char){getchar()}, 1); }\n"
)
FILES = {
    "Makefile": MAKEFILE,
    "src/parser.c": PARSER,
    "src/parser.h": DECLARATION,
    "fuzz/t.c": harness("parse(data, size);", '#include "parser.h"'),
}


def lay_out_target(project, files=None, **keys):
    lay_out(project, {**FILES, **(files or {})})
    target = {"project": "Makefile", "harness": "fuzz/t.c", "builds": "one", **keys}
    project.configure(targets={"t": target})


def test_the_makefiles_flags_and_headers_are_used_and_cached(project, compiler):
    lay_out_target(project, compiler=compiler)
    project.probe("Z", code=1)
    assert not (project.root / "src/made.h").exists()
    assert project("build", "--json").target()["cached"]
    mend(project, ("src/parser.c", "MARK + SHIFT", "MARK - SHIFT"))
    project.probe("X", code=1)
    mend(project, ("Makefile", "MARK 89", "MARK 66"))
    project.probe("A", code=1)


def test_an_edit_compiles_one_file_though_a_generated_one_names_the_compiler(project):
    makefile = MAKEFILE.replace(">$@", ">$@; command -v gcc >src/compiler.txt")
    lay_out_target(project, {"Makefile": makefile})

    def build():
        project("build")
        files = (path for path in (project.root / ".fuzzgate/build").glob("*/*") if path.is_file())
        # The type in the ELF header of an object file is 1.
        return {path for path in files if path.read_bytes()[16:18] == b"\1\0"}

    first = build()
    project.write("Makefile", f"{makefile}# so that it runs again\n")
    mend(project, ("src/parser.c", "MARK + SHIFT", "MARK - SHIFT"))
    assert len(build() - first) == 1 < len(first)


def builds_so_far(project):
    return len(list((project.root / ".fuzzgate/build").glob("*/*/commands")))


def test_an_edit_of_a_file_that_was_only_compiled_does_not_run_the_build(project, compiler):
    other = "#include <stdlib.h>\nvoid other(int byte) {\n    if (byte == 'O') abort();\n}\n"
    lay_out_target(project, {"src/other.c": other}, compiler=compiler)
    project.write(".gitignore", "probed\n")
    project.shell("git init")
    project.probe("O")
    mend(
        project,
        (
            "src/parser.c",
            "    return size",
            "    void other(int);\n    other(*data);\n    return size",
        ),
    )
    assert project.probe("O", code=1).finding["frames"][0]["function"] == "other"
    mend(project, ("fuzz/t.c", "parse(data, size);", "if (size > 1) parse(data + 1, size - 1);"))
    project.probe("Oa")
    assert builds_so_far(project) == 1
    mend(project, ("src/parser.h", "int parse", "extern int parse"))
    project.probe("aO", code=1)
    assert builds_so_far(project) == 2
    mend(project, ("src/other.c", "abort();", "abort()"))
    assert "src/other.c:3" in project.run(code=3).target()["reason"]


@pytest.mark.parametrize(
    "recipe",
    [
        "sed -n 's/^int mark_\\(..\\).*/#define MARK \\1/p' src/mark.c",
        "ln src/mark.c linked.c && sed -n 's/^int mark_\\(..\\).*/#define MARK \\1/p' linked.c",
        "$(CC) -E src/mark.c | sed -n 's/^int mark_\\(..\\).*/#define MARK \\1/p'",
        "nm src/mark.o | sed -n 's/.* mark_/#define MARK /p'",
        "$(CC) src/mark.o -o tool && ./tool",
    ],
    ids=["read", "linked", "preprocessed", "listed", "run"],
)
def test_an_edit_of_a_file_from_which_another_is_generated_runs_the_build(project, recipe):
    makefile = MAKEFILE.replace("src/made.h:", "src/made.h: src/mark.o")
    mark = '#include <stdio.h>\nint mark_89(void) { return printf("#define MARK %s\\n", __func__ + 5) < 0; }\n'
    files = {
        "Makefile": makefile.replace("echo '#define MARK 89'", recipe),
        "src/mark.c": mark + "int main(void) { return mark_89(); }\n",
    }
    lay_out_target(project, files)
    project.probe("Z", code=1)
    project.write("src/mark.c", files["src/mark.c"].replace("89", "66"))
    project.probe("C", code=1)


def test_helpers_assembly_and_installed_names_and_nothing_else_is_linked(project):
    files = {
        "Makefile": MAKEFILE.replace("libwidget.a:", "libwidget.a: src/table.o")
        + "fuzz/libfail.so: fuzz/fail.c\n\t$(CC) -shared -fPIC $< -o $@\n"
        + ".DEFAULT_GOAL = all\nall: libwidget.a fuzz/libfail.so\n",
        "src/table.S": "#define ONE 1\n.data\n.globl table\ntable: .byte ONE\n"
        '.section .note.GNU-stack,""\n',
        "fuzz/fail.c": "#include <stdlib.h>\nint atoi(const char *text) { abort(); }\n",
        "fuzz/common.c": "#include <stdlib.h>\nextern char table[];\n"
        'int skipped(void) {\n    return table[0] + atoi("0");\n}\nint main(void) { return 1; }\n',
        "fuzz/t.c": "#ifdef FUZZER\n#define ENGINE 2\n#if MODE == 1\n#error\n#elif MODE == ENGINE\n"
        + harness(
            "if (size) parse(data + skipped(), size - 1);",
            "#include <widget/parser.h>\nint skipped(void);",
        )
        + "#endif\n#endif\n",
    }
    lay_out_target(project, files)
    project.probe("Z.")
    project.seed(".Z")
    finding = project.find()
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert project.shell(f"{bundle}/reproduce.sh .").returncode == 1


def test_init_says_what_it_left_out_and_why(project):
    other = harness("parse(data, size);", "#include <absent/library.h>")
    lay_out(project, {**FILES, "fuzz/other.c": other})
    result = project("init", "--json").json
    assert result["targets"] == [{"name": "t", "kind": "project"}]
    [left_out] = result["left_out"]
    assert left_out["harness"] == "fuzz/other.c"
    assert "package that has absent/library.h" in left_out["fix"]
    assert "  # other: {project: Makefile, harness: fuzz/other.c}" in result["text"]
    assert "`other: {project: Makefile, harness: fuzz/other.c}`" in project("check", code=2).out


def test_a_missing_generator_is_named(project):
    lay_out_target(project, {"Makefile": MAKEFILE.replace("echo '#define MARK 89'", "absentgen")})
    assert "install absentgen" in project.run(code=3).target()["fix"]


def test_a_missing_source_is_named_from_the_root(project):
    lists = "project(w C)\nadd_library(w ${CMAKE_SOURCE_DIR}/list/absent.c)\n"
    lay_out(project, {"CMakeLists.txt": lists, "t.c": harness()})
    project.configure(targets={"t": {"project": "CMakeLists.txt", "harness": "t.c"}})
    assert project.run(code=3).target()["fix"].startswith("check out or generate list/absent.c;")


def test_a_makefile_that_compiles_nothing_leaves_it_to_a_guess(project):
    files = {
        "Makefile": "all:\n\t@echo set CC\n",
        "src/made.h": "#define MARK 1\n#define SHIFT 1\n",
    }
    lay_out(project, {**FILES, **files})
    assert project("init", "--json").json["targets"] == [{"name": "t", "kind": "sources"}]


def test_a_dry_run_prints_what_init_writes_after_its_trials(project):
    lay_out(project, {**FILES, "fuzz/other.c": harness("", "#include <absent/library.h>")})
    before = sorted(project.root.rglob("*"))
    printed = project("init", "--dry-run").out
    assert sorted(project.root.rglob("*")) == before
    assert "  # other: " in printed
    project("init")
    assert project.read("fuzzgate.yaml").decode() == printed


def test_an_interrupted_init_writes_nothing(project, tmp_path):
    started = tmp_path / "started"
    lay_out(project, {**FILES, "Makefile": f"all:\n\ttouch {started}; sleep 600 # CC\n"})
    before = sorted(project.root.rglob("*"))
    process = project.start("init")
    wait_for(started.exists)
    process.send_signal(signal.SIGINT)
    assert b"wrote nothing" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGINT
    assert sorted(project.root.rglob("*")) == before


def test_commands_from_another_checkout_compile_this_one(project, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "src").mkdir(parents=True)
    (elsewhere / "src/parser.c").write_text("int parse() { return 0; }\n")
    (elsewhere / "src/made.h").write_text("#define MARK 89\n")
    words = ["cc", "-iquote", "src", "-D", "SHIFT=1", "-c", "src/parser.c"]
    entries = [{"directory": str(elsewhere), "arguments": words, "file": "src/parser.c"}]
    lay_out_target(project, {"compile_commands.json": json.dumps(entries)})
    project.config["targets"]["t"]["project"] = "compile_commands.json"
    project.configure()
    project.probe("Z", code=1)
    project.write("tool/main.c", PARSER_MAIN)
    entries.append(
        {"directory": str(project.root), "command": "cc -c tool/main.c", "file": "tool/main.c"}
    )
    entries[0]["directory"] = str(project.root)
    lay_out(
        project, {"compile_commands.json": json.dumps(entries), "src/made.h": "#define MARK 89\n"}
    )
    project.configure(
        targets={"t": {"project": "compile_commands.json", "program": ["tool"], "builds": "one"}}
    )
    project.probe("Z", code=1)
    project.write("compile_commands.json", "[\n{,")
    assert "compile_commands.json:2" in project.run(code=3).target()["reason"]


def test_a_file_of_no_build_system_is_refused(project):
    project.configure(targets={"t": {"project": "src"}})
    assert "CMakeLists.txt" in project("list", code=2).err


def test_listed_sources_may_be_assembly(project, compiler):
    project.write(
        "table.s", text := '.data\n.globl table\ntable: .byte 90\n.section .note.GNU-stack,""'
    )
    project.write("t.c", harness("assert(!size || data[0] != table[0]);", "extern char table[];"))
    project.configure(targets={"t": {"sources": ["t.c", "*.s"], "compiler": compiler}})
    project.probe("Z", code=1)
    assert project.read("table.s").decode() == text


def test_start_files_that_libtool_names_are_not_linked_twice(project):
    start, end = (f"$(shell $(CXX) -print-file-name=crt{part}S.o)" for part in ("begin", "end"))
    project.write(
        "Makefile",
        f"libword.so: word.cc\n\t$(CXX) -fPIC -c word.cc\n"
        f"\t$(CXX) -shared -nostdlib {start} word.o {end} -o $@\n",
    )
    project.write(
        "word.cc",
        """static volatile int seen;
static struct Last { ~Last() { seen = 0; } } last;
void note(unsigned long size) { if (size > 2) seen = 1; }
""",
    )
    project.write("t.cc", harness("note(size);", "void note(unsigned long);", cxx=True))
    project.configure(targets={"t": {"project": "Makefile", "harness": "t.cc"}})
    project.run("--runs", 500, time=60)


def test_a_library_that_only_a_named_one_depends_on_is_found(project):
    uses = """#include <archive.h>
#include <zlib.h>
int parse(const unsigned char *data, unsigned long size) {
    return size && data[0] == 'x' ? archive_version_number() : *zlibVersion();
}
"""
    lay_out_target(project, {"src/parser.c": uses}, ldflags=["-larchive"])
    assert project.run("--runs", 2000, time=60).json["verdict"] == "pass"


def test_a_library_file_that_is_named_like_a_test_is_linked(project):
    files = {
        "Makefile": "all: src/parser.o src/tests.o\n",
        "src/parser.c": "int rule_depth(void);\n"
        + PARSER.split("\n", 2)[2].replace("MARK + SHIFT", "rule_depth()"),
        "src/tests.c": "#define RULE(name) int rule_##name(void)\nRULE(depth) { return 'Z'; }\n",
    }
    files["src/parser.c"] = "#include <assert.h>\n" + files["src/parser.c"]
    lay_out_target(project, files)
    assert project.probe("Z", code=1).finding["class"] == "abort"
