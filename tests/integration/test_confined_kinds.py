"""Every kind of target and every engine gets the same sandbox and the same variables.

Each runs one shell script for its inputs, which reports through the folder `out`."""

import tempfile
from pathlib import Path

import pytest
from conftest import ROOT, Project, harness
from projects import FUZZ_CRATE, GO_FILES, lay_out
from test_java import POM

SCRIPT = """[ -e ran ] && exit 0
echo x >ran && echo x >"$TMPDIR/scratch" && works=yes
echo "$works $(cat "$ROOT/notes.txt") $OWN ${PASSED:-none} ${UNLISTED:-none}" >>"$ROOT/out/seen"
for path in notes.txt code.js "$ROOT/notes.txt" "$ROOT/.fuzzgate/.gitignore"; do
    (echo harmed >"$path"); rm -f "$path"
done 2>/dev/null
exit 0
"""
C = harness('static int ran; if (!ran++) sink = system("sh look.sh"); if (size > 2) sink = 1;')
GO = """package w
import ("os/exec"; "testing")
func FuzzT(f *testing.F) {
    exec.Command("sh", "look.sh").Run()
    f.Add([]byte("a"))
    f.Fuzz(func(t *testing.T, data []byte) {})
}
"""
PYTHON = """import os, sys, atheris
os.system("sh look.sh")
atheris.Setup(sys.argv, atheris.instrument_func(lambda data: len(data) > 2 and data[0]))
atheris.Fuzz()
"""
JAVA = """public class T {
  public static void fuzzerInitialize() throws Exception {
    new ProcessBuilder("sh", "look.sh").start().waitFor();
  }
  public static void fuzzerTestOneInput(byte[] data) { if (data.length > 2) data[0] = data[1]; }
}
"""
JAVASCRIPT = """require("child_process").execSync("sh look.sh");
exports.fuzz = (data) => data.length > 2 && data[0];
"""
JAVASCRIPT_TOOLS = ROOT / ".tools/javascript"
RUST = """#![no_main]
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if data == b"go" {
        std::process::Command::new("sh").arg("look.sh").status().unwrap();
    }
});
"""
SERVER = """sh look.sh
while read -r line; do
    echo "$line" | sed 's/.*"id": *\\([0-9]*\\).*/{"jsonrpc": "2.0", "id": \\1, "result": {}}/'
done
"""
ONE = {"builds": "one"}
KINDS = {
    "native": ({"t.c": C}, {"sources": ["t.c"], **ONE}),
    "libfuzzer": ({"t.c": C}, {"sources": ["t.c"], "engine": "libfuzzer", **ONE}),
    "afl": ({"t.c": C}, {"sources": ["t.c"], "engine": "afl", **ONE}),
    "build": ({"t.c": C}, {"build": "$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t", **ONE}),
    "prebuilt": ({"t.c": C}, {"binary": "made"}),
    "cargo": (
        {"fuzz/Cargo.toml": FUZZ_CRATE % "", "fuzz/fuzz_targets/parse.rs": RUST},
        {"cargo": "fuzz", "binary": "parse", "toolchain": "stable", **ONE},
    ),
    "go": ({"go.mod": GO_FILES["go.mod"], "w_test.go": GO}, {"go": ".", "binary": "FuzzT"}),
    "python": ({"t.py": PYTHON}, {"python": "t.py"}),
    "java": ({"pom.xml": POM, "src/test/java/T.java": JAVA}, {"java": "src/test/java/T.java"}),
    "javascript": (
        {"t.js": JAVASCRIPT},
        {"javascript": "t.js", "toolchain": f"{JAVASCRIPT_TOOLS}/bin/node"},
    ),
    "command": ({}, {"command": "sh look.sh; cat"}),
    "model": (
        {"m.lua": 'model {}\naction("ask", {})', "serve.sh": SERVER},
        {"model": "m.lua", "implementations": {"a": ["sh", "serve.sh"]}},
    ),
    "fallback": (
        {"t.c": C},
        {"sources": ["t.c"], "compiler": "no-such-cc", "fallback": "sh look.sh; echo cases: 1"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_is_confined_and_sees_only_its_variables(kind):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        project = Project(Path(folder).resolve())
        files, keys = KINDS[kind]
        lay_out(project, {**files, "look.sh": SCRIPT, "notes.txt": "notes", "code.js": "code"})
        variables = {"OWN": "own", "ROOT": str(project.root)}
        guards = {"env": variables, "pass_env": ["PASS*"], "writable": ["out"]}
        project.configure(targets={"t": {**keys, **guards}})
        if kind == "prebuilt":
            assert project.shell("clang-19 -g -fsanitize=fuzzer t.c -o made").returncode == 0
        if kind not in ("go", "model"):
            project.seed("go")
        env = {
            "PASSED": "passed",
            "UNLISTED": "unlisted",
            "NODE_PATH": f"{JAVASCRIPT_TOOLS}/node_modules",
        }
        result = project.run("--runs", 30, time=120, env=env, code=None)
        assert result.findings == []
        assert result.target().get("executions"), result.target()
        if kind in ("go", "python"):
            before = len(project.read("out/seen"))
            project("coverage", env=env)
            assert len(project.read("out/seen")) > before
        assert set(project.read("out/seen").splitlines()) == {b"yes notes own passed none"}
        assert (project.read("notes.txt"), project.read("code.js")) == (b"notes", b"code")
        assert project.read(".fuzzgate/.gitignore") != b"harmed\n"
        assert not (project.root / "ran").exists()
