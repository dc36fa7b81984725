"""Scripts that were written for OSS-Fuzz's image get what it gives them, and change no machine."""

import os
import zipfile
from pathlib import Path

from conftest import harness
from projects import marker

FROM = "FROM gcr.io/oss-fuzz-base/base-builder\n"
LINK = "$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t\n"
PARSE = """#include <stdlib.h>
int parse(const unsigned char *data, unsigned long size) {
    if (size && data[0] == 'Z')
        abort();
    return 0;
}
"""
CALLER = harness("parse(data, size);", "int parse(const unsigned char *, unsigned long);")


def script(project, text, folder=".clusterfuzzlite", dockerfile=None, **keys):
    project.write(f"{folder}/build.sh", text)
    if dockerfile:
        project.write(f"{folder}/Dockerfile", FROM + dockerfile)
    project.configure(targets={"t": {"build": f"{folder}/build.sh", "builds": "one", **keys}})


def places(finding):
    return [frame["file"] for frame in finding["frames"][:2]]


def test_the_dockerfile_lays_out_the_files_and_frames_name_their_originals(project):
    project.write("src/parse.c", PARSE)
    project.write("extra/fuzz.c", "\ufeff" + CALLER)
    project.seed("Z")
    script(
        project,
        '[ "$PWD $MARK $FUZZING_LANGUAGE" = "$SRC $SRC/lib c" ]\n[ "$0" = $SRC/build.sh ]\n'
        "clang $SANITIZER_FLAGS $COVERAGE_FLAGS -c lib/src/parse.c /src/moved/fuzz.c\n"
        "$CXX $CXXFLAGS -stdlib=libc++ *.o -fsanitize=fuzzer,address -o /out/t\n",
        dockerfile="COPY . $SRC/lib\nCOPY extra/*.c .clusterfuzzlite/build.sh $SRC/\n"
        "ENV MARK=$SRC/lib\nRUN mkdir moved && mv fuzz.c moved\n",
    )
    project.write(".clusterfuzzlite/project.yaml", 'language: "c"\r\n')
    finding = project.find()
    assert places(finding) == ["src/parse.c", "extra/fuzz.c"]
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    reproduced = project.shell(f"{bundle}/reproduce.sh .")
    assert reproduced.returncode == 1, reproduced.stderr


def test_a_cloned_dependency_is_named_and_can_be_supplied(project):
    project.write("oss/t.c", CALLER)
    project.write("oss/project.yaml", "main_repo: 'https://host.invalid/widget.git'\n")
    project.write("widget.h", "")
    project.seed("Z")
    link = "$CC $CFLAGS parse.c $SRC/t.c $LIB_FUZZING_ENGINE -o $OUT/t"
    script(
        project,
        link + " -include $SRC/widget/widget.h",
        "oss",
        "RUN apt-get install -y libgadget-dev\nRUN git clone https://host.invalid/dep.git\n"
        "RUN git clone https://host.invalid/widget\nWORKDIR dep\n",
    )
    fix = project.run(code=3).target()["fix"]
    assert "git submodule add https://host.invalid/dep.git oss/dep" in fix
    assert "libgadget-dev" in fix
    assert "host.invalid/widget" not in fix
    source = project.write("../dep/parse.c", PARSE)
    (project.root / "oss/dep").symlink_to(source.parent)
    assert places(project.find()) == ["oss/dep/parse.c", "oss/t.c"]
    source.write_text(PARSE.replace("abort()", "return 1"))
    project("replay")
    project.write("oss/build.sh", link)
    assert "none of the project's own files" in project.run(code=3).target()["reason"]


def test_without_a_dockerfile_the_project_is_the_folder_that_has_its_files(project):
    project.write("src/t.c", harness())
    text = "mkdir $SRC/zlib\ncd $SRC/widget/src\n" + LINK
    script(project, "\ufeff" + text.replace("\n", "\r\n"), "fuzz")
    project("build")


def test_a_refused_option_is_the_reason_and_not_the_usage_after_it(project):
    project.write("configure", "getopts a option || exit 0\nseq 99\nexit 1\n")
    script(project, "sh configure -Z\n")
    assert "option -Z" in project.run(code=3).target()["reason"]


def test_a_warning_that_stops_the_build_is_named_with_the_flag_that_allows_it(project, compiler):
    project.write("t.c", harness("int unused;"))
    text = LINK.replace("t.c", "-Wunused-variable -Werror t.c")
    script(project, text, compiler=compiler)
    assert "-Wno-error=unused-variable to `cflags`" in project.run(code=3).target()["fix"]
    script(project, text, compiler=compiler, cflags=["-Wno-error=unused-variable"])
    project("build")


def test_warnings_that_newer_clangs_added_stop_no_build(project):
    project.write(
        "t.c", harness("int set = 0; set = 1;", "int old(); int old(int a) { return a; }")
    )
    script(
        project,
        LINK.replace("t.c", "-pedantic-errors -Wunused-but-set-variable -Werror t.c"),
        compiler="clang",
    )
    project("build")


def test_a_build_installs_nothing_and_init_names_its_packages(project):
    outside = project.root.parent
    for tool in ("apt-get", "sudo", "dpkg"):
        project.write(f"../bin/{tool}", f"#!/bin/sh\ntouch {outside}/ran\n").chmod(0o755)
    project.write("t.c", "#include <made.h>\n" + harness())
    project.write(
        "Makefile",
        "install:\n\tmkdir -p $(DESTDIR)$(PREFIX)/include\n"
        "\ttouch $(DESTDIR)$(PREFIX)/include/made.h\n"
        f"\t-touch {outside}/ran {project.root}/stray\n",
    )
    project.write(
        ".clusterfuzzlite/build.sh",
        "sudo -E apt-get install -y libgadget-dev\npython -m pip install gizmo\ndpkg -i a.deb\n"
        f"for prefix in /usr/local {outside}/prefix $WORK; do sudo make install PREFIX=$prefix; done\n"
        "ls $WORK/include/made.h /usr/local/include/made.h\n" + LINK,
    )
    result = project("init", "--json", env={"PATH": f"{outside}/bin:{os.environ['PATH']}"})
    assert result.json["targets"] == [{"name": "t", "kind": "build"}]
    assert "libgadget-dev gizmo a.deb" in result.json["warnings"][0]
    written = [outside / "ran", outside / "prefix", project.root / "stray"]
    assert not any(path.exists() for path in written)
    assert not os.path.exists("/usr/local/include/made.h")


def test_the_callers_library_paths_are_kept(project):
    for name in ("one", "two"):
        project.write(f"../{name}/lib{name}.a", "!<arch>\n")
    project.write("t.c", harness())
    script(project, LINK.replace("t.c", "t.c $LDFLAGS -lone -ltwo"))
    outside = project.root.parent
    project("build", env={"LIBRARY_PATH": f"{outside}/one", "LDFLAGS": f"-L{outside}/two -bad"})


def test_only_its_scripts_get_the_checks_of_oss_fuzz(project):
    body = """static int words[2]; volatile size_t at = 1;
    if (STARTS("A")) sink = *(int *)((char *)words + at);
    if (STARTS("M")) free(kept = new char);
    if (STARTS("O")) sink = INT_MAX - 9 + data[0];
    if (STARTS("H")) free(kept = malloc(3ULL << 30));"""
    project.write("t.cc", harness(body, cxx=True))
    link = LINK.replace("t.c", "t.cc")
    script(project, link)
    for contents, code in (("A", 0), ("M", 0), ("O", 1), ("H", 1)):
        project.probe(contents, code=code)
    script(project, link, cflags=["-fsanitize=alignment"])
    project.probe("A", code=1)
    script(project, link.replace("$CC", "$CXX"), "fuzz")
    for contents in "AM":
        project.probe(contents, code=1)


def test_the_types_of_function_pointers_are_checked_only_in_cxx(project):
    above = "static void take(char *text) { kept = text; }"
    call = "void (*volatile call)(void *) = (void (*)(void *))take; if (size) call(kept);"
    for source, compiler, code in (("t.c", "$CC", 0), ("t.cc", "$CXX", 1)):
        project.write(source, harness(call, above, cxx=source == "t.cc"))
        script(project, LINK.replace("t.c", source).replace("$CC", compiler), compiler="clang-19")
        project.probe("x", code=code)


def test_a_mutator_is_offered_the_default_length_of_libfuzzer(project):
    mutator = """static size_t offered;
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    if (!offered) dprintf(creat(getenv("MARKER"), 0600), "%zu", offered = most);
    data[0] = (uint8_t)seed;
    return 1;
}"""
    project.write("t.c", harness(above=mutator))
    keys = marker(project)
    script(project, LINK, **keys)
    project.run("--runs", 2000, time=60, code=None)
    assert Path(keys["env"]["MARKER"]).read_text() == "4096"


def test_each_key_of_the_options_is_obeyed_or_named(project):
    body = """if (size > 8) abort();
    for (size_t i = 0; i < size; i++) if (data[i] > 127) abort(); else if (data[i] == 'x') sink++;"""
    project.write("t.c", harness(body))
    project.write(
        "t.options",
        "[libfuzzer]\nmax_len = 8\nonly_ascii = 1\nlen_control = 0\ntimeout = soon\n"
        "[asan]\nhandle_segv=0\nmax_redzone=64\n[afl]\nx=1\n",
    )
    with zipfile.ZipFile(project.root / "t_seed_corpus.zip", "w") as archive:
        archive.writestr("long", "a" * 100)
    project.seed("b" * 100)
    script(project, LINK + "cp t.options *.zip $OUT\n")
    target = project.run("--runs", 20000, time=60).target()
    assert target["seeds_replayed"] == 2
    assert (
        "these keys of t.options are not obeyed: [libfuzzer] len_control=0, "
        "[libfuzzer] timeout=soon, [asan] handle_segv=0, [afl] x=1"
    ) in target["notes"]
    project("replay")


def test_other_commits_have_their_submodules_at_any_depth(project):
    def repository(name):
        return type(project)(project.root.parent / name)

    def add(owner, part, path):
        owner.commit()
        owner.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", part.root, path)

    inner, outer = repository("inner"), repository("outer")
    inner.write("parse.c", PARSE.replace("abort()", "return 1"))
    healthy = inner.commit()
    inner.write("parse.c", PARSE)
    faulty = inner.commit()
    add(outer, inner, "in")
    outer.commit()
    project.write("t.c", CALLER)
    project.write(".gitignore", ".fuzzgate\n")
    project.seed("Z")
    project.configure(targets={"t": {"sources": ["t.c", "dep/in/parse.c"], "builds": "one"}})
    add(project, outer, "dep")
    project.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
    (project.root.parent / "inner").rename(project.root.parent / "gone")
    (project.root.parent / "outer").rename(project.root.parent / "gone too")

    def move_to(commit):
        project.git("-C", "dep/in", "checkout", "-q", commit)
        project.git("-C", "dep", "commit", "-qam", "move")
        return project.commit()

    good = move_to(healthy)
    project.commit()
    bad = move_to(faulty)
    project.write("t.c", CALLER + "\n")
    project.commit()
    finding = project.find("--base", good)
    assert finding["base"] == "clean"
    bisected = project("findings", "bisect", finding["id"], "--good", good, "--json").json
    assert bisected["commit"] == bad
    assert project.run("--base", bad, "--runs", 100, time=60, code=None).finding["base"] == "same"
