#include "kinds/python/config.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "kinds/python/words.h"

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

static struct python_words words_of(struct arena *arena, const char *path, const char *needed) {
    return text_ends(path, ".py") && file_mentions(path, needed)
               ? python_words_read(arena, file_contents(arena, path, SEARCHED_MAX_BYTES))
               : (struct python_words){0};
}

static void add_once(struct search *search, const char *path) {
    FOR_EACH(harness, search->found.harnesses)
        if (harness->kind == search->kind && strcmp(harness->place, path) == 0)
            return;
    search_add(search, (struct harness){.place = path});
}

/* Adds the files that import the helper, and use the function with which it starts fuzzing. */
static void add_callers(struct search *search, const char *helper, struct bytes function) {
    const char *module = path_stem(search->arena, helper);
    if (strcmp(module, "__init__") == 0)
        module = path_name(path_folder(search->arena, helper));
    FOR_EACH(path, search->own_files) {
        SCOPED(arena) scratch = {0};
        struct python_words words = words_of(&scratch, *path, module);
        bool imports = false;
        FOR_EACH(word, words)
            imports |= word->is_imported && bytes_equal(word->text, bytes_of(module));
        if (imports && python_words_use(words, function))
            add_once(search, *path);
    }
}

static void examine_file(struct search *search, const char *path) {
    SCOPED(arena) scratch = {0};
    struct bytes function;
    if (strstr(path, "-packages/"))
        return;
    enum atheris_use use = python_atheris_use(words_of(&scratch, path, "atheris"), &function);
    if (use == ATHERIS_STARTED)
        add_once(search, path);
    else if (use == ATHERIS_OFFERED)
        add_callers(search, path, function);
}

static void compare(struct comparison *c) {
    const struct python_keys *before = c->before->own, *after = c->after->own;
    note_replaced_place(c);
    if (before->build_extensions && !after->build_extensions)
        NOTE_LOSS(c, "sets `build_extensions: false`");
}

static size_t language_score(struct strings files) {
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++)
        count += text_ends(files.items[i], ".py");
    return count;
}

static bool scaffold(struct search *search, struct error *error) {
    search_add(search, (struct harness){.place = "fuzz/first.py"});
    return scaffold_file(search, "fuzz/first.py", python_text, error);
}

static const struct kind_discovery python_discovery = {
    examine_file, .language_score = language_score, .scaffold = scaffold};

const struct kind_setup python_setup = {
    .key = PLACE_KEY("python"),
    .keys = (const struct key[]){KEY(target, toolchain, KEY_TEXT),
                                 KEY(target, compiler, KEY_TEXT),
                                 {0}},
    .own_keys = (const struct key[]){KEY(python_keys, build_extensions, KEY_FLAG), {0}},
    .own_defaults = OWN_DEFAULTS(python_keys, .build_extensions = true),
    .unused_keys = (const char *const[]){"metrics", "must_reach", NULL},
    .code_endings = (const char *const[]){".py", NULL},
    .builds_program = true,
    .discovery = &python_discovery,
    .compare = compare,
};
