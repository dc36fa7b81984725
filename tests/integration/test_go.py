"""Go's fuzz tests on the native engine."""

import json
import shutil

import pytest
from conftest import ROOT, Project
from projects import GO_FILES, GO_FIX, against_the_base, from_finding_to_green, lay_out, mend

MODULE = {"go.mod": GO_FILES["go.mod"]}


def test_go_from_init_to_a_green_replay(project):
    lay_out(project, GO_FILES)
    project.commit()
    assert project("init", "--json").json["targets"] == [{"name": "FuzzScan", "kind": "go"}]
    result = from_finding_to_green(project, GO_FIX, ("scanner.Scan", "scanner/scan.go", 6))
    assert result.json["evidence"].startswith("method:native;")
    seed = f"scanner/testdata/fuzz/FuzzScan/finding-{result.finding['id']}"
    assert project.read(seed).startswith(b'go test fuzz v1\n[]byte("F')
    untracked = project.git("ls-files", "--others", "--exclude-standard").split()
    assert untracked == ["fuzzgate.yaml", seed]
    assert project.run("--runs", 2000, time=60).target("FuzzScan")["edges"] > 0
    assert {path.read_bytes()[:16] for path in project.corpus("FuzzScan")} == {b"go test fuzz v1\n"}
    project("corpus", "minimize")
    against_the_base(project, "FuzzScan", GO_FIX, 6)
    mend(project, ("scanner/scan.go", "%8", "%64"))
    assert "index out of range" in project.shell("go test ./...").stdout


def fetch(project, version):
    answer = project.shell(f"go mod download -json github.com/buger/jsonparser@{version}", cwd="/")
    source = json.loads(answer.stdout)["Dir"]
    project.shell(f"cp -r --no-preserve=mode {source}/. .").check_returncode()


def test_a_published_module_from_its_crash_to_the_release_that_fixed_it(project):
    """Its harnesses are functions in the style of go-fuzz."""
    fetch(project, "v1.1.1")
    assert len(project("init", "--json").json["targets"]) == 14
    project.write("corpus/old", 'a "test":1}')
    findings = project.run("FuzzDelete", "--runs", 200, time=60, code=1).findings
    [finding] = [one for one in findings if "slice bounds out of range [-1:]" in one["summary"]]
    assert (finding["class"], finding["frames"][0]["function"]) == ("abort", "jsonparser.Delete")
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    assert project.shell(f"{bundle}/reproduce.sh .").returncode == 1
    seed = project("findings", "promote", finding["id"], "--json").json["findings"][0]["seed"]
    assert seed == f"testdata/fuzz/FuzzDelete/finding-{finding['id']}"
    fetch(project, "v1.1.2")
    assert project("replay", "FuzzDelete", "--json").target("FuzzDelete")["verdict"] == "pass"
    assert project.shell(f"{bundle}/reproduce.sh .").returncode == 0


def test_what_gos_engine_stored_opens(project):
    shutil.copytree(ROOT / "tests/stored/go-1", project.root, dirs_exist_ok=True)
    (project.root / "state").rename(project.root / ".fuzzgate")
    stored = {one["id"] for one in project.listed()}
    result = project.run("--runs", 100, time=60, code=1)
    met = {name for one in result.findings for name in (one["id"], *one.get("former_ids", []))}
    assert len(result.findings) == 2
    assert met >= stored == {"523918d9ff", "761da7e046"}
    assert result.target("FuzzScan")["replayed"] == {"count": 4, "of": 4}
    mend(project, ("scan.go", "len(text)]", "0]"))
    mend(project, ("scan.go", "return 1", "return 2"))
    project.run("--runs", 2000, time=60)
    assert {one["status"] for one in project.listed()} == {"fixed"}


CODE = """package w

var keywords = map[string]int{"lighthouse": 1}

func Count(text string) (n int) {
	for _, c := range text {
		if c == 'a' {
			n++
		}
	}
	return n
}

func IsKeyword(text string) bool { return keywords[text] == 1 }
"""
# The tests below share one package, because its link takes longer than any of them.
TESTS = """//go:build slow && !windows

package w_test

import (
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	w "example.invalid/widget"
)

var ready bool

func TestMain(m *testing.M) {
	ready = true
	os.Exit(m.Run())
}

func refuse(t testing.TB, what any) {
	t.Helper()
	t.Fatalf("got %v", what)
}

func FuzzTypes(f *testing.F) {
	f.Add("\\xf8\\x1e", int8(-128), []byte("\\xf8"), int16(-2), 'é', int64(math.MinInt64), -5, byte(255),
		uint16(6), uint32(7), uint64(math.MaxUint64), uint(9), float32(0.1), math.Inf(-1), true, "end")
	f.Fuzz(func(t *testing.T, a string, b int8, c []byte, d int16, e rune, g int64, h int, i byte,
		j uint16, k uint32, l uint64, m uint, n float32, o float64, p bool, q string) {
		if a == "\\xf8\\x1e" && b == -128 && string(c) == "\\xf8" && d == -2 && e == 'é' &&
			g == math.MinInt64 && h == -5 && i == 255 && j == 6 && k == 7 && l == 0x6b1d93c4e8a2570f &&
			m == 9 && n == 0.1 && math.IsInf(o, -1) && p && q == "end" && ready {
			refuse(t, l)
		}
	})
}

func FuzzKeyword(f *testing.F) {
	f.Fuzz(func(t *testing.T, text string) {
		if !w.IsKeyword(text) {
			t.Skip()
		}
		t.Run("inner", func(t *testing.T) { t.Cleanup(func() { t.Error("in a cleanup") }) })
	})
}

func FuzzFolder(f *testing.F) {
	filepath.WalkDir("testdata", func(path string, entry fs.DirEntry, _ error) error {
		if text, err := os.ReadFile(path); err == nil {
			f.Add(string(text))
		}
		return nil
	})
	last := ""
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := os.Stat(last); err == nil {
			t.Fatal("the last input's folder is still there")
		}
		last = t.TempDir()
		w.Count(text)
	})
}

func FuzzMinimised(f *testing.F) {
	f.Fuzz(func(t *testing.T, n int, text string) {
		for _, c := range text {
			if c == 'é' && n == 7 {
				t.Errorf("\\n\\tError Trace:\\there\\n\\tError:      \\tNot equal: \\n\\t    \\texpected: 1\\n\\tTest:\\tX")
			}
		}
	})
}

func FuzzSeeds(f *testing.F) {
	for n := 0; n < 90; n++ {
		f.Add(991199+n, "")
	}
	f.Fuzz(func(t *testing.T, n int, text string) {
		if n+w.Count(text) == 991250 {
			panic("seed")
		}
	})
}

func FuzzHang(f *testing.F) {
	f.Add("abc")
	f.Fuzz(func(t *testing.T, text string) {
		for len(text) > 3 {
			w.Count(text)
		}
	})
}

func FuzzOnlyInWorker(f *testing.F) {
	f.Add("abc")
	f.Fuzz(func(t *testing.T, text string) {
		if text == "abc" && flag.Lookup("test.fuzzworker").Value.String() == "true" {
			panic("not under go test")
		}
	})
}

func FuzzTwoDefects(f *testing.F) {
	f.Add("a")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text)%2 == 1 {
			panic("shallow")
		}
		if w.Count(text) == 5 {
			t.Fatal("deeper")
		}
	})
}

func FuzzLogged(f *testing.F) {
	f.Add("a")
	f.Add("aa")
	f.Fuzz(func(t *testing.T, text string) {
		defer func() { t.Logf("the input was %q", text) }()
		switch w.Count(text) {
		case 1:
			t.Error("one")
		case 2:
			t.Fatal("two")
		}
	})
}

func FuzzOnlyLibrary(f *testing.F) { f.Fuzz(func(t *testing.T, text string) { strconv.Atoi(text) }) }

func FuzzSkipped(f *testing.F) { f.Skip("it needs a database") }

func FuzzBroken(f *testing.F) { f.Fatal("no such sample") }
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("go")


@pytest.fixture
def package(cache):
    """Gives the project, with no state but its builds, and one of its tests as the target `t`."""
    project = Project(cache.resolve() / "project")
    lay_out(project, {**MODULE, "w.go": CODE, "w_test.go": TESTS})
    lay_out(project, {"testdata/deep/one": "a", "testdata/fuzz/shared/two": "b"})

    def choose(test, **keys):
        for name in ("findings", "corpus", "inbox"):
            shutil.rmtree(project.root / ".fuzzgate" / name, ignore_errors=True)
        shutil.rmtree(project.root / "fuzz", ignore_errors=True)
        project.configure(targets={"t": {"go": ".", "binary": test, **keys}})
        return project

    return choose


def test_every_type_reaches_the_test_and_its_file(package):
    project = package("FuzzTypes")
    finding = project.find()
    assert finding["summary"] == "failed test, got 7718487810308724495 in FuzzTypes"
    assert b"\nuint64(7718487810308724495)\n" in project.read(finding["input"])


def test_a_key_of_a_map_is_found_among_skipped_inputs(package):
    assert package("FuzzKeyword").find()["summary"] == "failed test, in a cleanup in FuzzKeyword"


def test_the_setup_finds_its_data_and_each_input_is_cleaned_up(package):
    assert package("FuzzFolder").run("--runs", 300, time=60).target()["seeds_replayed"] == 2


def test_an_input_is_minimised_argument_by_argument(package):
    project = package("FuzzMinimised")
    text = 'go test fuzz v1\nint(7)\nstring("padding\\n\\x00 \\u00e9 and \\"more\\"")\n'
    finding = project.probe(text, code=1).finding
    assert finding["summary"] == "failed test, Not equal: expected: 1 in FuzzMinimised"
    project("findings", "minimize", finding["id"], "--time", 30)
    assert project.read(finding["input"]) == b'go test fuzz v1\nint(7)\nstring("\\xc3\\xa9")\n'
    assert project.probe("raw bytes", code=3).json["result"] == "did-not-run"


def test_a_seed_of_other_types_is_no_pass(package):
    project = package("FuzzFolder")
    project.seed("go test fuzz v1\nint(7)\n")
    for result in (
        project.run("--runs", 300, time=60, code=3),
        project("replay", "--json", code=3),
    ):
        assert "arguments have changed" in result.target()["fix"]


def test_a_seed_of_f_add_is_an_input_like_any_other(package):
    project = package("FuzzSeeds")
    result = project("replay", "--json", code=1)
    assert result.target()["seeds_replayed"] == 90
    assert project.read(result.finding["input"]) == b'go test fuzz v1\nint(991250)\nstring("")\n'
    project("findings", "accept", result.finding["id"], "--reason", "later")
    assert project("replay", "--json").finding["status"] == "known"


def test_a_hang_has_its_frames(package):
    finding = package("FuzzHang", timeout="1s").find()
    assert (finding["class"], finding["frames"][-1]["file"]) == ("hang", "w_test.go")


def test_a_crash_that_go_test_does_not_show_is_not_confirmed(package):
    finding = package("FuzzOnlyInWorker").run("--runs", 50, time=60, code=None).finding
    assert (finding["status"], finding["reproduced"]) == ("flaky", 0)


def test_a_shallow_defect_hides_no_other(package):
    result = package("FuzzTwoDefects").run("--runs", 50_000, time=120, code=1)
    assert sorted(one["class"] for one in result.findings) == ["abort", "check"]


def test_a_message_that_is_logged_after_a_failure_does_not_name_it(package):
    result = package("FuzzLogged").run("--runs", 200, time=60, code=1)
    assert sorted(one["summary"] for one in result.findings) == [
        "failed test, one in FuzzLogged",
        "failed test, two in FuzzLogged",
    ]


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("FuzzOnlyLibrary", "inputs ran only the harness, and nothing in w.go"),
        ("FuzzSkipped", "it needs a database"),
        ("FuzzBroken", "it exited with status 1 before its first input"),
    ],
)
def test_a_test_that_fuzzes_nothing_is_no_pass(package, test, reason):
    assert reason in package(test).run("--runs", 2000, time=60, code=3).target()["reason"]


def test_a_workspace_with_vendored_modules(project):
    lay_out(
        project,
        {
            "go.work": "go 1.22\n\nuse ./app\n",
            "app/go.mod": "module app\n\ngo 1.22\n\nrequire lib.invalid/lib v0.0.0\n\nreplace lib.invalid/lib => ../lib\n",
            "app/a_test.go": 'package app\nimport ("testing"; "lib.invalid/lib")\n'
            'func FuzzApp(f *testing.F) { f.Add("x"); f.Fuzz(func(t *testing.T, s string) { lib.Check(s) }) }\n',
            "lib/go.mod": "module lib.invalid/lib\n\ngo 1.22\n",
            "lib/lib.go": 'package lib\nfunc Check(s string) { if s == "vendored" { panic(s) } }\n',
        },
    )
    project.shell("go work vendor").check_returncode()
    project("init")
    assert project.find()["frames"][0]["file"] == "vendor/lib.invalid/lib/lib.go"


def test_the_race_detector_is_a_sanitizer(project):
    test = """package w
import "testing"
func FuzzT(f *testing.F) {
	f.Add("a")
	f.Fuzz(func(t *testing.T, text string) {
		count, done := 0, make(chan bool)
		go func() { count++; close(done) }()
		if text == "racy" {
			count++
		}
		<-done
	})
}
"""
    lay_out(project, {**MODULE, "w_test.go": test})
    project.configure(targets={"FuzzT": {"go": ".", "sanitizers": ["thread"]}})
    finding = project.find()
    assert (finding["class"], finding["build"]) == ("race", "thread")
    assert project.read(finding["input"]) == b'go test fuzz v1\nstring("racy")\n'
