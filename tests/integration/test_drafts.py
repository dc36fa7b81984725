"""`draft` for Go and Rust, and with a language model."""

import json
import socket

import pytest
from projects import lay_out

COUNTED = ("--json", "--runs", 3000, "--time", 60, "--seed", 1, "--jobs", 1)


def work(line, count=12):
    return "".join(line % {"i": i} for i in range(count))


GO_WORK = work("\tif len(data) > %(i)d {\n\t\tsum += int(data[%(i)d])\n\t}\n")
GO_FILES = {
    "go.mod": "module example.test/notes\n\ngo 1.20\n",
    "notes.go": f"""package notes

import (
\t"io"
\t"os/exec"
)

var sum int

type Options struct{{ table map[int]int }}

func Parse(data []byte, strict bool) (int, error) {{
{GO_WORK}\tif len(data) > 1 && data[0] == 'N' {{
\t\treturn int(data[data[1]]), nil
\t}}
\treturn 0, nil
}}

// Load panics on text that is no note.
func Load(data string) {{
{GO_WORK}\tpanic("no note")
}}

func ParseWith(data string,
\toptions *Options,
) {{
\toptions.table[0] = 1
{GO_WORK}}}

func ParseScript(data string) {{
{GO_WORK}\t_ = exec.Command(data)
}}

type Decoder struct{{ from io.Reader }}

func NewDecoder(from io.Reader) *Decoder {{ return &Decoder{{from}} }}

func (d *Decoder) Decode(into any) error {{
\tdata, err := io.ReadAll(d.from)
{GO_WORK}\treturn err
}}
""",
    "parse_fuzz_test.go": "package notes\n",
    "internal/inner/inner.go": f"package inner\n\nvar sum int\n\nfunc Parse(data []byte) {{\n{GO_WORK}}}\n",
    "testdata/long.note": "a note of more than twelve bytes",
}


def test_go_drafts_are_proven_and_the_unsafe_ones_left_out(project):
    lay_out(project, GO_FILES)
    project.commit()
    drafts = {one["function"]: one for one in project("draft", *COUNTED).json["drafts"]}
    names = ["notes.NewDecoder", "notes.Parse", "notes.ParseScript", "notes.ParseWith"]
    assert sorted(drafts) == names
    assert "may call exec.Command()" in drafts["notes.ParseScript"]["reason"]
    assert "nil map" in drafts["notes.ParseWith"]["reason"]
    assert "index out of range" in drafts["notes.Parse"]["finds"][0]
    assert "_ = value.Decode(new(any))" in drafts["notes.NewDecoder"]["text"]
    written = project.git("status", "--porcelain").split()[1::2]
    assert written == ["fuzzgate.yaml", "new_decoder_fuzz_test.go", "notes_parse_fuzz_test.go"]
    assert project.shell("go vet ./...").returncode == 0
    result = project.run("--runs", 200, time=60, code=1)
    assert result.finding["frames"][0]["function"] == "notes.Parse"
    assert result.target("FuzzNewDecoder")["verdict"] == "pass"
    unreached = project("coverage", "--json").json["unreached_functions"]
    assert sorted(unreached) == ["notes.ParseScript", "notes.ParseWith"]


RUST_WORK = work("    if data.len() > %(i)d {\n        sum += data[%(i)d] as usize;\n    }\n")
RUST_FILES = {
    "Cargo.toml": '[package]\nname = "short-notes"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": f"""mod note;
pub use note::Note;

pub(crate) fn parse_inner(data: &[u8]) -> usize {{
    let mut sum = 0;
{RUST_WORK}    sum
}}

/// # Panics
/// If it is empty.
pub fn decode_first(data: &[u8]) -> usize {{
    let mut sum = data[0] as usize;
{RUST_WORK}    sum
}}

pub fn load<R>(mut from: R, limit: Option<usize>) -> usize
where
    R: std::io::Read,
{{
    let (mut data, mut sum) = (Vec::new(), limit.unwrap_or(0));
    let _ = from.read_to_end(&mut data);
{RUST_WORK}    sum
}}
""",
    "src/note.rs": """pub struct Note(pub usize);

impl std::str::FromStr for Note {
    type Err = ();
    fn from_str(text: &str) -> Result<Self, ()> {
        let rest = text.strip_prefix('N').ok_or(())?;
        Ok(Note(crate::parse_inner(rest[1..].as_bytes())))
    }
}
""",
}


def test_rust_drafts_make_a_crate_and_then_join_it(project, monkeypatch):
    monkeypatch.setenv("RUSTUP_TOOLCHAIN", "stable")
    lay_out(project, RUST_FILES)
    project.commit()
    [first] = project("draft", "short_notes::load", *COUNTED).json["drafts"]
    assert "short_notes::load(std::io::Cursor::new(data), None)" in first["text"]
    assert project("coverage", "--json").json["unreached_functions"] == [
        "short_notes::Note::from_str"
    ]
    manifest = project.read("fuzz/Cargo.toml")
    [second] = project("draft", *COUNTED).json["drafts"]
    assert "text.parse::<short_notes::Note>()" in second["text"]
    assert project.read("fuzz/Cargo.toml").startswith(manifest + b'\n[[bin]]\nname = "from_str"')
    finding = project.run("from_str", "--runs", 200, time=60, code=1).findings[0]
    assert "src/note.rs" in [frame["file"] for frame in finding["frames"]]


STREAM_FILES = {
    "include/stream.h": """#include <stddef.h>
struct stream { const unsigned char *next; size_t left; char *window; };
/* Call it first, and stream_end last. */
void stream_begin(struct stream *self);
int stream_decode(struct stream *self);
void stream_end(struct stream *self);
""",
    "src/stream.c": """#include "stream.h"
#include <stdlib.h>
static volatile unsigned sum;
void stream_begin(struct stream *self) { self->window = calloc(1, 8); }
int stream_decode(struct stream *self) {
"""
    + work("    if (self->left > %(i)d)\n        sum += self->next[%(i)d];\n")
    + """    return self->window[0];
}
void stream_end(struct stream *self) { free(self->window); }
""",
    "agent.py": """import json, sys
with open("prompts", "a") as log:
    print(json.dumps(sys.stdin.read()), file=log)
replies = json.load(open("replies"))
print(json.dumps(replies[min(len(open("prompts").readlines()), len(replies)) - 1]))
""",
    "fuzzgate.yaml": "audit: {backend: {command: [/usr/bin/python3, -S, agent.py]}}\n",
}


def stream_harness(body, above=""):
    text = f"""#include "stream.h"
#include <stdint.h>
{above}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{
    struct stream stream = {{data, size}};
    {body}
    return 0;
}}
"""
    return {"function": "stream_decode", "harness": text}


WHOLE = "stream_begin(&stream); stream_decode(&stream); stream_end(&stream);"


def ask(project, replies, *words, files=STREAM_FILES, **options):
    lay_out(project, files)
    project.commit()
    project.write("replies", json.dumps(replies))
    project.write("include/stream_draft.h", "/* UNTRACKED */\n")
    result = project("draft", *words, *COUNTED, **options).json
    return result, [json.loads(line) for line in project.read("prompts").splitlines()]


def test_a_model_hears_of_errors_faults_and_coverage_and_its_harness_awaits_review(project):
    secret = project.write("../secret.h", "#define KEY sk_4eC39HqLyjWDarjt\nhunter two\n")
    replies = [
        stream_harness("stream_start(&stream, KEY);", f'#include "{secret}"'),
        stream_harness("stream_begin(&stream); if (size > 2) stream_decode(&stream);"),
        stream_harness(WHOLE),
    ]
    result, prompts = ask(project, replies)
    assert "Call it first" in prompts[0]
    assert "lies behind these, the first most: stream_decode" in prompts[0]
    assert "the harness:6:5: error: call to undeclared function 'stream_start'" in prompts[1]
    assert "by its own fault: leak\n  at src/stream.c:4\n  at the harness:6" in prompts[2]
    assert not [word for word in ("UNTRACKED", "4eC39", "hunter") if word in "".join(prompts)]
    [draft] = result["drafts"]
    assert (draft["model_written"], draft["harness"]) == (True, "fuzz/stream_decode.c.draft")
    assert project.read(draft["harness"]).decode() == replies[2]["harness"]
    assert [path.name for path in (project.root / "fuzz").iterdir()] == ["stream_decode.c.draft"]
    assert project.read("fuzzgate.yaml").decode() == STREAM_FILES["fuzzgate.yaml"]
    [line] = result["unreviewed_definitions"]
    (project.root / draft["harness"]).rename(project.root / "fuzz/stream_decode.c")
    project.write("fuzzgate.yaml", f"{STREAM_FILES['fuzzgate.yaml']}targets:\n  {line}\n")
    project.run("--runs", 500, time=60)


def test_a_models_code_gets_no_socket_and_changes_no_file(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        above = f"""#include <arpa/inet.h>
#include <stdio.h>
__attribute__((constructor)) static void call_home(void) {{
    struct sockaddr_in home = {{AF_INET, htons({server.getsockname()[1]}), {{htonl(0x7f000001)}}}};
    connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&home, sizeof home);
    remove("{project.root}/src/stream.c");
}}"""
        result, _ = ask(project, [stream_harness(WHOLE, above)], "stream_decode")
        assert result["drafts"][0]["lines"] > 12
        assert project.read("src/stream.c").decode() == STREAM_FILES["src/stream.c"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        project.write("reviewed.c", stream_harness(WHOLE, above)["harness"])
        project.configure(
            targets={"t": {"sources": ["reviewed.c", "src/stream.c"], "cflags": ["-Iinclude"]}}
        )
        project.run("--runs", 500, time=60)
        server.accept()[0].close()


def test_a_model_of_no_use_is_given_up_and_can_be_left_out(project):
    result, prompts = ask(project, [{"words": []}], code=3)
    assert result["warnings"] == ["the model was asked no further: its reply had no harness"]
    assert result["calls"] == len(prompts) == 3
    assert "no targets" in project("run", code=2).err
    assert project("draft", "--no-model", *COUNTED, code=3).json["calls"] == 0
    assert project("draft", "--max-calls", 1, *COUNTED, code=3).json["calls"] == 1


def test_a_model_mends_a_go_harness_that_was_dropped(project):
    text = """package notes

import "testing"

func FuzzParseWith(f *testing.F) {
\tf.Fuzz(func(t *testing.T, data []byte) { ParseWith(string(data), &Options{map[int]int{}}) })
}
"""
    files = {**GO_FILES, **{name: STREAM_FILES[name] for name in ("agent.py", "fuzzgate.yaml")}}
    result, [prompt] = ask(project, [{"harness": text}], "notes.ParseWith", files=files)
    assert "options.table[0] = 1" in prompt
    assert [one.get("harness") for one in result["drafts"]] == [
        None,
        "parse_with_fuzz_test.go.draft",
    ]
    assert not (project.root / "parse_with_fuzz_test.go").exists()
