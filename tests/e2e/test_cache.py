"""A warm cache and a cold one give the same program, whatever has changed."""

import os
import random
import re
import shutil

import pytest
from conftest import BRANCHES
from projects import lay_out

ABOVE = """#include <lib/sizes.h>
#include "forced.h"
#if __has_include(<optional.h>)
#include <optional.h>
#else
#define OPTIONAL 0
#endif
#define WORD(x) #x
#define TEXT(x) WORD(x)
extern const char linked[];
const char compiled[] = "<<" TEXT(SIZES) TEXT(FORCED) TEXT(OPTIONAL) TEXT(FLAG) TEXT(WRAPPED) ">>";
"""


class World:
    """A project beside an SDK. Every edit shows as text in the program."""

    def __init__(self, project, kind):
        self.project, self.outside = project, project.root.parent
        self.env = {"CPATH": f"{self.outside}/path0"}
        for name in ("sdk/lib/sizes.h", "path0/forced.h", "path1/forced.h", "flags", "cc"):
            self.edit(name, 1)
        self.edit("late/libone.a", 1)
        self.edit("script", "one")
        cflags = [f"-I{self.outside}/early", f"-I{self.outside}/sdk", f"@{self.outside}/flags"]
        ldflags = [f"-L{self.outside}/early", f"-L{self.outside}/late", f"{self.outside}/script"]
        keys = {"builds": "one", "sanitizers": ["undefined"], "compiler": f"{self.outside}/cc"}
        body = f"{BRANCHES} sink = compiled[size % 2] + linked[size % 2];"
        project.target(body, ABOVE, cflags=cflags, ldflags=ldflags, **keys)
        if kind == "build":
            command = f"$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t {' '.join(cflags + ldflags)}"
            project.configure(targets={"t": {"build": command, **keys}})

    def edit(self, name, value):
        """Keeps the size and the time of modification."""
        path = self.outside / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".a"):
            source = f'const char linked[] = "<<{path.stem}{value}>>";'
            command = f"echo '{source}' | gcc -xc -c - -o ../one.o && ar rcD {path} ../one.o"
            assert self.project.shell(command).returncode == 0
        else:
            texts = {
                "flags": f"-DFLAG={value}\n",
                "cc": f'#!/bin/sh\nexec gcc -DWRAPPED={value} "$@"\n',
                "script": f"INPUT(-l{value})\n",
            }
            path.write_text(texts.get(name, f"#define {path.stem.upper()} {value}\n"))
            path.chmod(0o755)
        os.utime(path, (1e9, 1e9))

    def toggle(self, name, value):
        if (self.outside / name).exists():
            (self.outside / name).unlink()
        else:
            self.edit(name, value)

    def switch_variable(self, value):
        folder = "path0" if self.env["CPATH"].endswith("1") else "path1"
        self.edit(f"{folder}/forced.h", value)
        self.env["CPATH"] = f"{self.outside}/{folder}"

    def build(self, *words):
        target = self.project("build", "--json", *words, env=self.env).target()
        (program,) = target["builds"].values()
        texts = re.findall(rb"<<(?:\d+|lib\w+)>>", (self.project.root / program).read_bytes())
        return sorted(texts), target["cached"]

    def cold(self):
        state = self.outside / "cold"
        shutil.rmtree(state, ignore_errors=True)
        shutil.copytree(self.project.root / ".fuzzgate/build/compilers", state / "build/compilers")
        return self.build("--state", state)[0]


@pytest.mark.parametrize("kind", ["sources", "build"])
def test_warm_equals_cold_after_any_edits(project, kind):
    world, rng = World(project, kind), random.Random(kind)
    world.edit("late/libtwo.a", 1)
    edits = [
        lambda value: world.edit("sdk/lib/sizes.h", value),
        lambda value: world.edit("flags", value),
        lambda value: world.edit("cc", value),
        lambda value: world.edit("late/libone.a", value),
        lambda value: world.edit("script", rng.choice(["one", "two"])),
        lambda value: world.toggle("early/lib/sizes.h", value),
        lambda value: world.toggle("early/optional.h", value),
        lambda value: world.toggle("early/libone.a", value),
        world.switch_variable,
    ]
    programs = [world.build()[0]]
    for edit in [*rng.sample(edits, len(edits)), *rng.choices(edits, k=3)]:
        edit(rng.randrange(2, 10))
        programs.append(world.build()[0])
        assert programs[-1] == world.cold()
    assert len({tuple(texts) for texts in programs}) > 6
    world.env.update(SHLVL="7", CI_JOB_ID="8", TMPDIR=str(world.outside / "early"))
    assert world.build() == (programs[-1], True)


def test_a_header_that_changes_during_the_build_is_not_cached(project):
    header = project.write("../sdk/late.h", "#define LIMIT 9\n")
    compiler = project.write(
        "../cc",
        f'#!/bin/sh\ngcc "$@" || exit\ncase "$*" in *t.c*) sed -i s/9/1/ {header}; esac\n',
    )
    compiler.chmod(0o755)
    keys = {"cflags": [f"-I{header.parent}"], "compiler": str(compiler), "builds": "one"}
    project.target("assert(size < LIMIT);", "#include <late.h>", **keys)
    project.probe("abc")
    project.probe("abc", code=1)


def test_another_path_rebuilds_only_if_it_has_another_tool(project):
    project.target(compiler="gcc", builds="one")
    folder = project.root.parent / "bin"
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}
    project("build")
    assert project("build", "--json", env=env).target()["cached"]
    project.write("../bin/as", "#!/bin/sh\necho 'error: no assembler'; exit 1\n").chmod(0o755)
    assert "no assembler" in project("build", env=env, code=3).out


def test_a_script_that_reads_seeds_or_hides_from_the_recorder_runs_again(project):
    project.target()
    project.seed("a")
    link = "$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t"
    for more, cached in (("true", True), ("cat fuzz/seeds/t/*", False), ("env -i true", False)):
        keys = {"build": f"{link}; {more}", "builds": "one", "sanitizers": ["undefined"]}
        project.configure(targets={"t": keys})
        project("build")
        project.seed("b", more.split()[0])
        assert project("build", "--json").target()["cached"] == cached, more


def test_a_build_that_lacks_a_variable_names_pass_env_and_stores_no_value(project):
    project.target()
    script = '[ -n "${SDK_TOKEN:-}" ] 2>/dev/null\n$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t\n'
    lay_out(project, {"build.sh": script})
    env, keys = {"SDK_TOKEN": "made-up-5c1e9b7d"}, {"build": "build.sh", "builds": "one"}
    project.configure(targets={"t": keys})
    assert "pass_env: [SDK_TOKEN]" in project.run(env=env, code=3).target()["fix"]
    project.configure(targets={"t": {**keys, "pass_env": ["SDK_TOKEN"]}})
    project("build", env=env)
    stored = [path for path in (project.root / ".fuzzgate").rglob("*") if path.is_file()]
    assert [path for path in stored if b"5c1e9b7d" in path.read_bytes()] == []
    project("build", env={"SDK_TOKEN": ""}, code=3)


def test_only_a_missing_tool_excuses_an_optional_build(project):
    project.target()
    project.seed("xyz")
    for command, code in (("no-such-tool --version", 0), ("./lost.sh && true", 3), ("false", 3)):
        project.config["targets"]["u"] = {"build": command, "posture": "optional"}
        project.configure()
        project("replay", code=code)
