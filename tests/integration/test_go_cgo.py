"""Go packages with C code, and Go where there is no cgo."""

from projects import GO_FILES, lay_out

CODE = """package p

// #cgo CFLAGS: -I%s
// #include <limit.h>
// #include <stdlib.h>
// static int last(const char *data, int size) {
//     if (size > 4 && *(const int *)data == 0x5a1c77e3)
//         return data[size > LIMIT ? size : 0];
//     return 0;
// }
import "C"

func Check(data []byte) int {
	block := C.CBytes(data)
	defer C.free(block)
	return int(C.last((*C.char)(block), C.int(len(data))))
}
"""
TEST = """package p

import "testing"

func FuzzCheck(f *testing.F) { f.Fuzz(func(t *testing.T, data []byte) { Check(data) }) }
"""


def test_c_code_has_feedback_and_asan_and_follows_its_headers(project):
    header = project.write("../sdk/limit.h", "#define LIMIT 4\n")
    lay_out(project, {"go.mod": "module p\n\ngo 1.18\n", "p.go": CODE % header.parent})
    project.write("p_test.go", TEST)
    project.configure(targets={"t": {"go": ".", "binary": "FuzzCheck"}})
    project.seed("long enough")
    finding = project.find()
    assert (finding["kind"], finding["build"]) == ("heap-buffer-overflow", "address")
    assert (finding["frames"][0]["function"], finding["frames"][0]["file"]) == ("last", "p.go")
    assert project("build", "--json").target()["cached"]
    # Go's own cache does not know a header outside the package.
    header.write_text("#define LIMIT 1000\n")
    project.probe(project.read(finding["input"]))


def test_without_cgo_gos_engine_runs_and_the_receipt_says_why(project):
    lay_out(project, GO_FILES)
    project.write("samples/first", "F\x3f")
    project.configure(targets={"FuzzScan": {"go": "scanner"}})
    env = {"CGO_ENABLED": "0"}
    assert "CGO_ENABLED is 0" in project("doctor", env=env, code=None).out
    finding = project("replay", "--json", env=env, code=1).finding
    assert project.read(finding["input"]).startswith(b'go test fuzz v1\n[]byte("F')
    project.write("scanner/scan.go", GO_FILES["scanner/scan.go"].replace("%64", "%8"))
    result = project.run("--runs", 2000, time=120, env=env, code=None)
    assert (result.findings, result.target("FuzzScan")["engine"]) == ([], "go")
    assert result.target("FuzzScan")["executions"] >= 2000
    assert "because the native engine needs cgo" in result.json["evidence"]
