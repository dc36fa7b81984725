"""`draft`: harnesses from a project's headers, proven before they are written."""

import pytest
from projects import C_FILES, lay_out

HEADER = """#include <stddef.h>
#ifdef WITH_NOTES
typedef struct reader reader;
typedef struct note note;
typedef enum { STYLE_PLAIN, STYLE_LOUD, STYLE_COUNT } note_style;
#define NOTE_DEPTH 7
reader *reader_new(int depth);
void reader_free(reader *self);
int note_parse(reader *self, const char *text, size_t length, unsigned flags, note **made);
char *note_render(note *self, note_style style);
char *note_title(note *self);
int note_checksum(note *self);
void note_free(note *self);
int note_load_cached(const char *text);
int note_parse_script(const char *text);
#endif
"""
WORK = "".join(f"    sum += self->size == {i};\n" for i in range(24))
SOURCE = f"""#include "notes.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
struct reader {{ int depth; }};
struct note {{ size_t size; int is_sealed; char title[8]; }};
static volatile int sum;
reader *reader_new(int depth) {{
    assert(depth > 0);
    return calloc(1, sizeof(reader));
}}
void reader_free(reader *self) {{ free(self); }}
int note_parse(reader *from, const char *text, size_t length, unsigned flags, note **made) {{
    note *self = *made = calloc(1, sizeof *self);
    self->size = length + from->depth;
    if (length > 9 && text[0] == '#' && !flags) {{
{WORK.replace("sum +=", "if (sum > 99) sum =")}
    }}
    return 0;
}}
char *note_render(note *self, note_style style) {{
    assert(style < STYLE_COUNT);
{WORK}    return strdup("rendered");
}}
char *note_title(note *self) {{
{WORK}    return self->title;
}}
int note_checksum(note *self) {{
    assert(self->is_sealed);
{WORK}    return sum;
}}
void note_free(note *self) {{ free(self); }}
int note_load_cached(const char *text) {{
    note *volatile self = calloc(1, sizeof *self);
{WORK}    return text[0];
}}
static int start(const char *text) {{ return sum == -1 ? system(text) : 0; }}
int note_parse_script(const char *text) {{
    const note *self = &(note){{0}};
{WORK}    return start(text);
}}
"""
NOTES = {
    "include/notes.h": HEADER,
    "src/notes.c": SOURCE,
    "Makefile": "CPPFLAGS = -Iinclude -DWITH_NOTES\nlibnotes.a: src/notes.o\n\t$(AR) rc $@ $^\n",
    "tests/notes.c": "int main(void) { reader_free(reader_new(NOTE_DEPTH)); }\n",
    "tests/data/one.note": "# a long first note",
    "tests/data/two.note": "# a long second note",
    "tests/data/other.bin": "x",
    "fuzz/note_parse.c": "/* mine */\n",
    "fuzzgate.yaml": "# ours\r\ntargets:\r\n    other: {command: [cat], posture: held, reason: r}\r\n",
}
COUNTED = ("--json", "--runs", 2000, "--time", 60, "--seed", 1, "--jobs", 1)


def test_a_draft_is_mended_until_it_holds_and_one_that_leaks_is_dropped(project):
    lay_out(project, NOTES)
    project.share_answers()
    drafts = {one["function"]: one for one in project("draft", *COUNTED).json["drafts"]}
    assert "leak" in drafts["note_load_cached"]["reason"]
    assert "may call system(), and was not run" in drafts["note_parse_script"]["reason"]
    [setback] = drafts["note_parse"]["setbacks"]
    assert setback["summary"].startswith(
        "a version failed, so the next leaves out note_checksum: assertion"
    )
    assert b"note_checksum(" in project.read(f"{setback['folder']}/harness.c")
    text = project.read("fuzz/note_parse_2.c").decode()
    for part in ("reader_new(NOTE_DEPTH)", "STYLE_LOUD", " note_title(made);", "note_free(made)"):
        assert part in text
    assert "STYLE_COUNT" not in text
    assert project.read("fuzz/note_parse.c") == b"/* mine */\n"
    target = "{project: Makefile, harness: fuzz/note_parse_2.c, seeds: [tests/data/*.note]}"
    assert project.read("fuzzgate.yaml").decode() == NOTES["fuzzgate.yaml"].replace(
        "    other", f"    note_parse_2: {target}\r\n    other"
    )
    project.run("--runs", 2000, time=60)
    report = project("coverage").out
    assert (
        "Public functions that no harness reaches: note_parse_script, note_load_cached\n" in report
    )
    assert "fuzzgate draft note_parse_script\n" in report
    assert "note_parse" in project("draft", "note_pares", code=2).err


def test_init_drafts_a_harness_that_finds_the_defect(project):
    lay_out(project, {name: text for name, text in C_FILES.items() if name.startswith("src")})
    project.share_answers()
    assert "drafted parse: fuzz/parse.c" in project("init").out
    assert project.find()["frames"][0]["function"] == "parse"


def test_a_method_gets_its_object_and_a_dry_run_writes_nothing(project):
    header = """#include <string>
namespace ini {
class Table {
  public:
    void load(const std::string &text, int depth = 3);
  private:
    void parse(const char *text);
};
}"""
    source = """#include "ini.hpp"
#include <stdexcept>
void ini::Table::load(const std::string &text, int) {
    if (text.empty() || text[0] != '[')
        throw std::runtime_error("no section");
}"""
    lay_out(project, {"ini.hpp": header, "ini.cpp": source})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert (draft["function"], draft["finds"]) == ("ini::Table::load", [])
    assert "table.load(text);" in draft["text"]
    assert not {"fuzz", "fuzzgate.yaml"} & {path.name for path in project.root.iterdir()}


def test_only_installed_headers_are_public_and_limits_are_set(project):
    header = """#include <stddef.h>
typedef struct box box;
typedef enum { BOX_NULLTERM = 1, BOX_LOUD = 2, BOX_WIDE = 4 } box_flags;
box *box_new(void);
void box_set_size_limit(box *self, size_t most);
void box_set_buffer(box *self, const void *data, size_t size);
int box_decode(box *self, box_flags flags);
void box_free(box *self);
"""
    source = f"""#include "box.h"
#include <stdlib.h>
#include <string.h>
struct box {{ const char *data; size_t size, most; }};
static volatile int sum;
box *box_new(void) {{ return calloc(1, sizeof(box)); }}
void box_set_size_limit(box *self, size_t most) {{ self->most = most; }}
void box_set_buffer(box *self, const void *data, size_t size) {{ self->data = data, self->size = size; }}
int box_parse_inner(const char *text) {{ return text[9]; }}
int box_decode(box *self, box_flags flags) {{
    if (flags & BOX_NULLTERM) return (int)strlen(self->data);
    if (self->size < 2 || self->size > self->most) return 0;
{WORK}    return sum;
}}
void box_free(box *self) {{ free(self); }}
"""
    files = {
        "lib/box.h": header,
        "lib/box_parse.h": "int box_parse_inner(const char *text);\n",
        "lib/box.c": source,
        "CMakeLists.txt": "project(box C)\nadd_library(box lib/box.c)\n"
        "install(FILES\n  lib/box.h DESTINATION include)\n",
    }
    lay_out(project, files)
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert (draft["function"], draft["setbacks"]) == ("box_set_buffer", [])
    assert draft["lines"] > 24
    assert "BOX_LOUD |\n" in draft["text"]


def test_unnamed_parameters_take_their_names_from_the_definition(project):
    source = f"""#include "zlib.h"
#include <stdio.h>
static volatile int sum;
int pack_open(const char *fn, int flags) {{
    char data[64];
    FILE *file = fopen(fn, "rb");
    size_t size = file ? fread(data, 1, sizeof data, file) : 0;
    if (file) fclose(file);
    if (size < 2 || flags) return 0;
{WORK.replace("self->", "")}    return sum;
}}
"""
    files = {
        "api/zlib.h": "int pack_open(const char *, int);\n",  # the system has one of this name too
        "lib/pack.c": source,
        "CMakeLists.txt": "project(pack C)\nadd_library(pack lib/pack.c)\n"
        "target_include_directories(pack PRIVATE api)\n"
        "install(FILES api/zlib.h DESTINATION include)\n",
    }
    lay_out(project, files)
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert "pack_open(path, " in draft["text"]
    assert draft["lines"] > 24


def test_an_output_buffer_that_is_too_small_is_no_find(project):
    source = """#include "grow.h"
#include <string.h>
void grow_decode(const char *in, size_t size, char *out, size_t *written) {
    *written = size > 3 && in[0] == 'x' ? 65540 : 0;
    memset(out, 0, *written);
}
"""
    header = "#include <stddef.h>\nvoid grow_decode(const char *in, size_t size, char *out, size_t *out_size);\n"
    lay_out(project, {"include/grow.h": header, "grow.c": source})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED, code=3).json["drafts"]
    assert draft["reason"].startswith("global-buffer-overflow")


@pytest.mark.parametrize("on_a_sample", [False, True])
def test_a_leak_on_an_error_is_the_librarys(project, on_a_sample):
    source = """#include "tree.h"
#include <stdlib.h>
struct tree { int nodes; };
static void *volatile last;
static int new_node(void) { last = malloc(8); last = NULL; return 1; }
static int read_list(tree *self) { return self->nodes += new_node(); }
static int read_value(tree *self) { return read_list(self) + 1; }
tree *tree_parse(const char *text, size_t size) {
    tree *self = calloc(1, sizeof *self);
    if (size > 2 && text[0] == '[' && text[1] == '!') read_value(self);
    return self;
}
void tree_free(tree *self) { free(self); }
void tree_patch(tree *self, const tree *patch) {
"""
    source += WORK.replace("sum", "self->nodes").replace("self->size", "patch->nodes") + "}\n"
    header = """#include <stddef.h>
typedef struct tree tree;
tree *tree_parse(const char *text, size_t size);
void tree_patch(tree *self, const tree *patch);
void tree_free(tree *self);
"""
    lay_out(project, {"include/tree.h": header, "tree.c": source})
    if on_a_sample:
        test = (
            '#include "tree.h"\nint main(void) { tree *t = tree_parse("[]", 2); tree_free(t); }\n'
        )
        lay_out(project, {"tests/check.c": test, "tests/data/broken.tree": "[!]"})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert draft["finds"] == ["leak, 8 bytes allocated in new_node"]
    assert "tree_free(" in draft["text"]
    assert "tree_patch(" not in draft["text"]  # it would change the tree that it reads


def test_what_a_dropped_draft_found_is_kept(project):
    source = """#include "pick.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
static int mark(size_t size) {
    char *volatile block = malloc(4);
    block[size] = 1;
    free(block);
    return 0;
}
int pick_parse(const char *text, size_t size) {
    assert(size != 1);
    return size > 3 && size < 12 && memcmp(text, "MARK", 4) == 0 ? mark(size) : 0;
}
"""
    header = "#include <stddef.h>\nint pick_parse(const char *text, size_t size);\n"
    lay_out(project, {"include/pick.h": header, "pick.c": source})
    project.share_answers()
    [draft] = project("draft", *COUNTED, "--runs", 20000, code=3).json["drafts"]
    assert draft["reason"].startswith("assertion")
    [found] = [one for one in draft["setbacks"] if "heap-buffer-overflow" in one["summary"]]
    assert project.read(f"{found['folder']}/input").startswith(b"MARK")


def draft_of_box(project, made, free, code=0):
    """The header declares box_new and box_free. The source has box_new_empty and `free`."""
    source = f"""#include "box.h"
#include <stdlib.h>
struct box {{ size_t size; }};
box *box_new_empty(void) {{ return {made}; }}
int box_parse(box *self, const char *text, size_t size) {{
    if (size > 2 && text[0] == '[') self->size = size;
    return 0;
}}
void {free}(box *self) {{ free(self); }}
"""
    header = """#include <stddef.h>
typedef struct box box;
box *box_new(void);
box *box_new_empty(void);
int box_parse(box *self, const char *text, size_t size);
"""
    header += "".join(f"void {name}(box *self);\n" for name in sorted({"box_free", free}))
    makefile = "CPPFLAGS = -Iinclude\nlibbox.a: box.o\n\t$(AR) rc $@ $^\n"
    lay_out(project, {"include/box.h": header, "box.c": source, "Makefile": makefile})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED, code=code).json["drafts"]
    return draft


def test_a_maker_and_a_free_that_the_build_leaves_out_give_way_to_others(project):
    draft = draft_of_box(project, "calloc(1, sizeof(box))", "box_free_all")
    assert "box_new_empty(" in draft["text"]
    assert "box_free_all(" in draft["text"]


def test_a_maker_that_takes_a_missing_one_s_place_is_not_run_if_it_is_a_hazard(project):
    made = 'getenv("BOX_SHELL") && system("true") ? NULL : calloc(1, sizeof(box))'
    draft = draft_of_box(project, made, "box_free", code=3)
    assert "may call system(), and was not run" in draft["reason"]


def test_a_struct_of_bytes_takes_the_input_and_a_pattern_is_run_on_it(project):
    header = """#include <stddef.h>
typedef struct { size_t length; unsigned char *bytes; } blob;
typedef struct rule rule;
rule *rule_compile(const blob *source);
int rule_match(const rule *self, const char *subject, size_t size);
void rule_free(rule *self);
"""
    source = f"""#include "rule.h"
#include <stdlib.h>
struct rule {{ size_t size; }};
static volatile int sum;
rule *rule_compile(const blob *source) {{
    rule *self = source->length > 2 && source->bytes[0] == '/' ? calloc(1, sizeof *self) : NULL;
    return self;
}}
int rule_match(const rule *self, const char *subject, size_t size) {{
{WORK}    return size > 2 && subject[1] == '$' ? subject[size] : 0;
}}
void rule_free(rule *self) {{ free(self); }}
"""
    lay_out(project, {"include/rule.h": header, "rule.c": source})
    project.share_answers()
    [draft] = project("draft", "rule_compile", "--dry-run", *COUNTED).json["drafts"]
    assert "source.length = size;" in draft["text"]
    [found] = draft["finds"]
    assert found.startswith("heap-buffer-overflow")
    assert "rule_match" in found


def test_a_maker_gets_the_library_s_defaults_and_output_fits_its_buffer(project):
    header = """#include <stddef.h>
typedef struct { void *(*take)(size_t); } pool;
typedef struct { int version; } setup;
typedef struct codec codec;
const pool *pool_default(void);
void setup_default(setup *self);
int codec_new(codec **made, const setup *how, const pool *from);
int codec_decode(codec *self, void *out, size_t item_count, size_t item_size, const char *in, size_t size, char *error);
void codec_del(codec *self);
"""
    source = f"""#include "codec.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
struct codec {{ size_t size; }};
static volatile int sum;
const pool *pool_default(void) {{ static const pool heap = {{malloc}}; return &heap; }}
void setup_default(setup *self) {{ self->version = 3; }}
int codec_new(codec **made, const setup *how, const pool *from) {{
    assert(how->version == 3);
    return !(*made = from->take(sizeof **made));
}}
int codec_decode(codec *self, void *out, size_t item_count, size_t item_size, const char *in, size_t size, char *error) {{
    assert(item_size > 0);
    memset(out, 0, item_count * item_size);
    strcpy(error, "too short");
    if ((self->size = size) < 2 || in[0] == '#') return 1;
{WORK}    return 0;
}}
void codec_del(codec *self) {{ free(self); }}
"""
    lay_out(project, {"include/codec.h": header, "codec.c": source})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert (draft["setbacks"], draft["finds"]) == ([], [])
    assert "codec_del(" in draft["text"]
    assert draft["lines"] > 24


def test_a_free_for_any_pointer_is_tried_and_a_wrong_one_is_no_find(project):
    header = """#include <stddef.h>
typedef struct { int size; } reply;
int dns_parse_reply(const char *in, size_t size, reply **made);
void dns_free_name(void *name);
void dns_free_record(void *record);
"""
    source = """#include "dns.h"
#include <stdlib.h>
int dns_parse_reply(const char *in, size_t size, reply **made) {
    if (size < 3 || in[0] != '[') return 1;
    *made = (reply *)calloc(2, sizeof(reply)) + 1;
    return 0;
}
void dns_free_name(void *name) { free(name); }
void dns_free_record(void *record) { free((reply *)record - 1); }
"""
    lay_out(project, {"include/dns.h": header, "dns.c": source})
    project.share_answers()
    [draft] = project("draft", "--dry-run", *COUNTED).json["drafts"]
    assert "dns_free_record(" in draft["text"]
    assert draft["finds"] == []


def test_an_object_is_initialized_once_and_not_as_failed(project):
    header = """#include <stddef.h>
typedef struct { const char *in; size_t size; int error; } tree;
void tree_init_error(tree *self);
void tree_init_with_options(tree *self, unsigned char options);
void tree_init_data(tree *self, const char *in, size_t size);
int tree_feed(tree *self, const char *in, size_t size);
"""
    source = f"""#include "tree.h"
static volatile int sum;
void tree_init_error(tree *self) {{ *self = (tree){{.error = 1}}; }}
void tree_init_with_options(tree *self, unsigned char options) {{ *self = (tree){{.size = options}}; }}
int tree_feed(tree *self, const char *in, size_t size) {{
    if (self->error || size < 2 || in[0] == '#') return 1;
{WORK}    return 0;
}}
void tree_init_data(tree *self, const char *in, size_t size) {{
    *self = (tree){{in, size}};
    tree_feed(self, in, size);
}}
"""
    lay_out(project, {"include/tree.h": header, "tree.c": source})
    project.share_answers()
    [draft] = project("draft", "tree_init_data", "--dry-run", *COUNTED).json["drafts"]
    assert draft["text"].count("tree_init_") == 1
    [draft] = project("draft", "tree_feed", "--dry-run", *COUNTED).json["drafts"]
    assert "tree_init_with_options(&self, (unsigned char)options[0]);" in draft["text"]
