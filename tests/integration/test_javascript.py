"""Jazzer.js's harnesses in JavaScript and TypeScript."""

import json
import os

import pytest
from conftest import ROOT
from projects import against_the_base, from_finding_to_green, lay_out, mend

TOOLS = ROOT / ".tools/javascript"
PLAIN_PATH = os.environ["PATH"]


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    """A Node with a newer glibc, and a Jazzer.js that needs no download."""
    monkeypatch.setenv("PATH", f"{TOOLS}/bin:{PLAIN_PATH}")
    monkeypatch.setenv("NODE_PATH", f"{TOOLS}/node_modules")


def untracked(project):
    paths = project.git("ls-files", "--others", "--exclude-standard").split()
    return [
        path
        for path in paths
        if not path.startswith(("fuzzgate.yaml", "fuzz/seeds/.gitattributes", "probed"))
    ]


def places(finding):
    return [(frame["function"], frame["file"], frame["line"]) for frame in finding["frames"]]


DECODING = {
    "package.json": json.dumps({"dependencies": {"decode-uri-component": "0.2.0"}}),
    "fuzz/decode.js": 'const decode = require("decode-uri-component");\n'
    "module.exports.fuzz = (data) => decode(data.toString());\n",
}


def test_a_published_npm_package_from_init_to_a_green_replay(project, monkeypatch):
    """decode-uri-component 0.2.0 throws a TypeError for some broken sequences of UTF-8."""
    monkeypatch.delenv("NODE_PATH")
    lay_out(project, DECODING)
    project.commit()
    assert project("init", "--json").json["targets"] == [{"name": "decode", "kind": "javascript"}]
    seed = project.seed("https://example.org/?q=%ea%ba%5a%ba&page=2", target="decode")
    finding = project("replay", "--json", code=1).finding
    assert (finding["class"], finding["kind"]) == ("abort", "TypeError")
    assert places(finding)[0] == ("decode", "node_modules/decode-uri-component/index.js", 34)
    assert places(finding)[-1] == ("fuzz", "fuzz/decode.js", 2)

    project("findings", "minimize", finding["id"])
    project("findings", "promote", finding["id"])
    seed.unlink()
    promoted = f"fuzz/seeds/decode/finding-{finding['id']}"
    assert untracked(project) == [promoted]
    assert len(project.read(promoted)) <= len("%ea%ba%5a%ba")
    mend(project, ("package.json", "0.2.0", "0.2.2"))
    assert project("replay", "--json").target("decode")["seeds"] == 1
    assert [one["status"] for one in project.listed()] == ["fixed"]
    assert project.processes() == []


TYPED = {
    "package.json": '{"type": "module"}',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
    "src/marks.ts": "export enum Mark {\n  Row = 90,\n}\n",
    "src/table.ts": """import { Mark } from "./marks.js";

interface Row {
  cells: number[];
}

export async function read(data: Uint8Array, rows: Row[]): Promise<number> {
  await null;
  if (data[0] === Mark.Row)
    return rows[64 % 65].cells.length;
  return 0;
}
""",
    "fuzz/table.fuzz.ts": """import { FuzzedDataProvider } from "@jazzer.js/core";
import { read } from "@/table";

export async function fuzz(data: Buffer): Promise<void> {
  await read(Uint8Array.from(new FuzzedDataProvider(data).consumeRemainingAsBytes()), [{ cells: [] }]);
}
""",
}


def test_an_asynchronous_harness_in_typescript(project):
    fix = ("src/table.ts", "% 65", "% 8")
    lay_out(project, TYPED)
    [target] = project("init", "--json").json["targets"]
    from_finding_to_green(project, fix, ("read", "src/table.ts", 10), time=200)
    against_the_base(project, target["name"], fix, 10)
    assert untracked(project) == []
    assert project.run("--runs", 2000, time=200).target(target["name"])["executions"] >= 2000


WORKSPACE = {
    ".gitignore": "node_modules\ndist\n",
    "package.json": '{"workspaces": ["packages/*"]}',
    "packages/lexer/package.json": json.dumps(
        {"name": "lexer", "main": "dist/lexer.js", "scripts": {"build": "tsc"}}
    ),
    "packages/lexer/tsconfig.json": """{
  // It asks for no source maps.
  "compilerOptions": {"outDir": "dist", "noCheck": true, "lib": ["es5"], "types": []}
}""",
    "packages/lexer/src/lexer.ts": """type Text = string;

export function scan(text: Text): void {
  if (text === "old") throw new SyntaxError("no such word");
}
""",
    "packages/lexer/dist/lexer.js": "exports.scan = () => {};\n",
    "packages/checks/package.json": '{"name": "checks", "dependencies": {"lexer": "*"}}',
    "packages/checks/words.cjs": 'const { scan } = require("lexer");\n'
    "module.exports = {\n  fuzz(data) { scan(data.toString()); },\n};\n",
}


def test_a_workspace_is_built_from_its_sources_and_not_taken_from_a_stale_output(project):
    lay_out(project, WORKSPACE)
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/lexer").symlink_to("../packages/lexer")
    (project.root / "node_modules/.bin").symlink_to(TOOLS / "node_modules/.bin")
    project.commit()
    project("init")
    finding = project.probe("old", target="words", code=1).finding
    assert places(finding)[0] == ("scan", "packages/lexer/src/lexer.ts", 4)
    assert project.git("status", "--porcelain", "packages") == ""
    assert project.read("packages/lexer/dist/lexer.js") == b"exports.scan = () => {};\n"


FAULTS = {
    "faults.js": """const deeper = (depth) => deeper(depth + 1) + 1;
function spin() { for (;;); }
function backtrack() { return /^(a+)+$/.test("a".repeat(60) + "b"); }
function hoard() { for (const all = []; ; ) all.push(new Array(1e4).fill(0.5)); }
const faults = {
  recursion: () => deeper(0),
  loop: () => spin(),
  pattern: () => backtrack(),
  memory: () => hoard(),
  nothing: () => { throw undefined; },
  timer: () => void setTimeout(function late() { throw new URIError("late"); }, 5),
  forgotten: () => void Promise.reject(new EvalError("forgotten")),
  cause: () => { try { JSON.parse("{"); } catch (cause) { wrap(cause); } },
  imitation: () => { throw new Error(`x\\n    at other (${__filename}:1:1)`); },
  assertion: () => require("assert").equal(1, 2),
  pollution: () => { ({}).__proto__.polluted = 1; },
  exit: () => process.exit(0),
};
function wrap(cause) { throw new Error("wrapped", { cause }); }
exports.act = (name) => Object.hasOwn(faults, name) && faults[name]();
""",
    "fuzz/t.js": 'const { act } = require("../faults");\n'
    "exports.fuzz = (data, done) => { act(data.toString()); data.fill(0); done(); };\n",
}


def test_each_way_to_fail_is_a_finding_at_its_place(project):
    expected = {
        "recursion": ("abort", "RangeError", "deeper"),
        "nothing": ("abort", "thrown value", None),
        "timer": ("abort", "URIError", "Timeout.late"),
        "forgotten": ("abort", "EvalError", "forgotten"),
        "cause": ("abort", "SyntaxError", "cause"),
        "imitation": ("abort", "Error", "imitation"),
        "assertion": ("check", "AssertionError", "assertion"),
        "pollution": ("check", "Prototype Pollution", None),
        "exit": ("abort", "exit", "exit"),
        "loop": ("hang", "timeout", "spin"),
        "pattern": ("hang", "timeout", "backtrack"),
    }
    lay_out(project, FAULTS)
    project.configure(targets={"t": {"javascript": "fuzz/t.js", "timeout": "3s"}})
    for name, wanted in expected.items():
        finding = project.probe(name, code=1).finding
        top = places(finding)[0][0] if finding.get("frames") else None
        assert (finding["class"], finding["kind"], top) == wanted, name
    project.configure(
        targets={"t": {"javascript": "fuzz/t.js", "rss_limit": "300MiB", "timeout": "100s"}}
    )
    assert project.probe("memory", code=1).finding["class"] == "oom"


def test_the_engine_blames_the_input_that_started_a_timer_and_goes_on_past_it(project):
    harness = """exports.fuzz = (data) => {
      if (data[0] > 127) setTimeout(() => data.missing.member, 2);
      data.fill(0);
    };"""
    project.write("t.js", harness)
    project.configure(targets={"t": {"javascript": "t.js"}})
    result = project.run("--runs", 3000, time=200, code=1)
    assert (result.finding["kind"], result.finding["reproduced"]) == ("TypeError", 1)
    assert result.target()["executions"] >= 3000
    assert result.target()["crashes"] == 1


def test_the_signal_that_ends_a_box_is_no_finding_and_leaves_the_count(project):
    project.write(
        "t.js",
        'let n = 0;\nexports.fuzz = () => ++n === 50 && process.kill(process.pid, "SIGINT");',
    )
    project.configure(targets={"t": {"javascript": "t.js", "env": {"JAZZER_SYNC": "true"}}})
    target = project.run(time=200, code=3).target()
    assert "before its time" in target["reason"]
    assert target["crashes"] == 0
    assert target["executions"] in (50, 51)


def test_a_first_harness_is_no_pass_until_it_runs_the_project(project):
    lay_out(project, {"package.json": "{}", "index.js": "exports.parse = (text) => text;\n"})
    assert project("init", "--json").json["targets"] == [{"name": "first", "kind": "javascript"}]
    idle = project.run("--runs", 200, time=200, code=3).target("first")
    assert idle["reason"] == "inputs ran only the harness, and nothing in index.js"

    project.write("fuzz/first.mjs", "export const other = 1;\n")
    assert "exports no function called fuzz" in project.probe("", target="first", code=3).out


def test_doctor_asks_node_for_its_glibc(project):
    def node_row(**env):
        rows = project("doctor", "--json", env=env).json["toolchains"]
        return next(row for row in rows if row["name"] == "node")

    assert node_row()["works"]
    glibc = os.confstr("CS_GNU_LIBC_VERSION").split()[1]
    plain = node_row(PATH=PLAIN_PATH)
    assert plain["works"] == ([int(part) for part in glibc.split(".")] >= [2, 38])
    assert plain["works"] or f"needs glibc 2.38, and node has {glibc}" in plain["fix"]
