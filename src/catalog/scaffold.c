#include "catalog/scaffold.h"

#include "base/files.h"
#include "base/text.h"
#include "catalog/guess.h"
#include "catalog/sources.h"

enum { MANIFEST_MAX_BYTES = 1 << 20 };

/* None of these calls the project's code, so a run is inconclusive until its author does. */
static const char c_text[] =
    "#include <stddef.h>\n"
    "#include <stdint.h>\n\n"
    "%sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n"
    "    /* Pass the input to the code under test, as in parse(data, size). */\n"
    "    (void)data, (void)size;\n"
    "    return 0;\n"
    "}\n";

static const char rust_text[] = "#![no_main]\n\n"
                                "libfuzzer_sys::fuzz_target!(|data: &[u8]| {\n"
                                "    // Pass the input to the code under test, as in parse(data).\n"
                                "    let _ = data;\n"
                                "});\n";

static const char cargo_text[] = "[package]\n"
                                 "name = \"fuzz\"\n"
                                 "version = \"0.0.0\"\n"
                                 "edition = \"2021\"\n"
                                 "publish = false\n\n"
                                 "[package.metadata]\n"
                                 "cargo-fuzz = true\n\n"
                                 "[dependencies]\n"
                                 "libfuzzer-sys = \"0.4\"\n"
                                 "%s\n"
                                 "[[bin]]\n"
                                 "name = \"first\"\n"
                                 "path = \"fuzz_targets/first.rs\"\n"
                                 "test = false\n\n"
                                 "[workspace]\n";

static const char go_text[] =
    "%.*s\n\n"
    "import \"testing\"\n\n"
    "func FuzzFirst(f *testing.F) {\n"
    "\tf.Skip(\"pass the input to the code under test, and remove this line\")\n"
    "\tf.Fuzz(func(t *testing.T, data []byte) {\n"
    "\t\t// As in Parse(data).\n"
    "\t})\n"
    "}\n";

static const char python_text[] =
    "import sys\n\n"
    "import atheris\n\n"
    "with atheris.instrument_imports():\n"
    "    pass  # Import the code under test here.\n\n\n"
    "@atheris.instrument_func\n"
    "def test_one_input(data: bytes) -> None:\n"
    "    \"\"\"Pass the input to the code under test, as in parse(data).\"\"\"\n\n\n"
    "atheris.Setup(sys.argv, test_one_input)\n"
    "atheris.Fuzz()\n";

struct scaffold {
    struct arena *arena;
    struct strings *written;
    struct error *error;
};

static bool write_new(const struct scaffold *scaffold, const char *path, const char *text) {
    if (path_exists(path)) {
        error_usage(scaffold->error, "no harness was found, and %s is in the way of a first one",
                    path);
        return error_hint(scaffold->error, "move it away, or write %s by hand", CONFIG_NAME);
    }
    strings_add(scaffold->arena, scaffold->written, path);
    return file_replace(path, bytes_of(text), scaffold->error);
}

static bool write_rust(const struct scaffold *scaffold) {
    struct arena *arena = scaffold->arena;
    struct bytes rest =
        bytes_after(file_contents(arena, "Cargo.toml", MANIFEST_MAX_BYTES), "[package]");
    const char *dependency = "";
    for (struct bytes line; !*dependency && bytes_next_line(&rest, &line);)
        if (bytes_start(line, "name"))
            dependency =
                arena_printf(arena, "%s = { path = \"..\" }\n",
                             arena_copy(arena, bytes_until(bytes_after(line, "\""), "\"")));
    return write_new(scaffold, "fuzz/Cargo.toml", arena_printf(arena, cargo_text, dependency)) &&
           write_new(scaffold, "fuzz/fuzz_targets/first.rs", rust_text);
}

static bool write_go(const struct scaffold *scaffold, const char *sibling) {
    struct arena *arena = scaffold->arena;
    struct bytes rest = file_contents(arena, sibling, SOURCE_MAX_BYTES), line = {0};
    while (bytes_next_line(&rest, &line) && !bytes_start(line, "package "))
        ;
    const char *path =
        arena_printf(arena, "%.*sfuzz_test.go", (int)(path_name(sibling) - sibling), sibling);
    return write_new(scaffold, path, arena_printf(arena, go_text, (int)line.size, line.data));
}

bool scaffold_write(struct project *project, struct strings files, struct harnesses *harnesses,
                    struct strings *written, struct error *error) {
    struct arena *arena = &project->arena;
    struct scaffold scaffold = {arena, written, error};
    struct harness harness;
    const char *go_file = NULL;
    size_t c_files = 0, cxx_files = 0, python_files = 0;
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        c_files += source_language(path) == LANGUAGE_C;
        cxx_files += source_language(path) == LANGUAGE_CXX;
        python_files += text_ends(path, ".py");
        if (text_ends(path, ".go") && !text_ends(path, "_test.go") &&
            (!go_file || path_name(path) - path < path_name(go_file) - go_file))
            go_file = path;
    }
    bool ok;
    if (path_exists("Cargo.toml")) {
        harness = (struct harness){KIND_CARGO, .place = "fuzz", .binary = "first"};
        ok = write_rust(&scaffold);
    } else if (go_file && path_exists("go.mod")) {
        const char *folder = path_folder(arena, go_file);
        harness =
            (struct harness){KIND_GO, .binary = "FuzzFirst",
                             .place = *folder == '.' ? folder : path_join(arena, ".", folder)};
        ok = write_go(&scaffold, go_file);
    } else if (python_files > c_files + cxx_files) {
        harness = (struct harness){KIND_PYTHON, .place = "fuzz/first.py"};
        ok = write_new(&scaffold, harness.place, python_text);
    } else {
        struct guess guess = guess_library(project, files);
        harness =
            (struct harness){KIND_SOURCES, .place = cxx_files ? "fuzz/first.cc" : "fuzz/first.c"};
        harness.definition = guess_target(arena, &guess, harness.place);
        ok = write_new(&scaffold, harness.place,
                       arena_printf(arena, c_text, cxx_files ? "extern \"C\" " : ""));
    }
    harnesses_add(arena, harnesses, harness, "");
    return ok;
}
