#include "coverage/baseline.h"

#include "base/files.h"
#include "base/text.h"

enum { BASELINE_VERSION = 1, BASELINE_MAX_BYTES = 1 << 26, NAMED_FUNCTIONS = 50 };

static bool is_sound(json_t *targets) {
    const char *name;
    json_t *entry;
    json_object_foreach(targets, name, entry)
        if (!json_is_object(json_object_get(entry, "seeds")) ||
            !json_is_object(json_object_get(entry, "corpus")))
            return false;
    return json_is_object(targets);
}

bool baseline_load(json_t **targets, struct error *error) {
    struct buffer text = {0};
    json_error_t flaw = {.line = 1, .text = "it is not a baseline"};
    *targets = json_object();
    if (!path_exists(BASELINE_PATH))
        return true;
    bool ok = file_read(BASELINE_PATH, BASELINE_MAX_BYTES, &text, error);
    struct bytes contents = bytes_without_bom(buffer_view(&text));
    json_t *file = ok ? json_loadb(contents.data, contents.size, 0, &flaw) : NULL;
    if (json_count(file, "version") > BASELINE_VERSION) {
        error_usage(error, "%s is newer than this fuzzgate, which reads version %d", BASELINE_PATH,
                    BASELINE_VERSION);
        ok = error_hint(error, "upgrade fuzzgate");
    } else if (ok && !is_sound(json_object_get(file, "targets"))) {
        error_usage(error, "%s:%d: %s", BASELINE_PATH, file ? 1 : flaw.line,
                    file ? "it is not a baseline" : flaw.text);
        ok = error_hint(error,
                        "remove it, and write it again with `fuzzgate coverage --save-baseline`");
    }
    if (ok)
        json_object_update(*targets, json_object_get(file, "targets"));
    json_decref(file);
    buffer_release(&text);
    return ok;
}

bool baseline_save(json_t *targets, struct error *error) {
    struct buffer text = {0};
    json_t *file = json_pack("{s:i, s:O}", "version", BASELINE_VERSION, "targets", targets);
    json_write(&text, file);
    bool ok = file_replace(BASELINE_PATH, buffer_view(&text), error);
    json_decref(file);
    buffer_release(&text);
    return ok;
}

static json_t *reached_lines(json_t *functions) {
    const char *name;
    json_t *counts, *reached = json_object();
    json_object_foreach(functions, name, counts)
        if (json_integer_value(json_array_get(counts, 0)))
            json_object_set(reached, name, json_array_get(counts, 0));
    return reached;
}

json_t *baseline_entry(json_t *of_seeds, json_t *of_corpus, uint64_t corpus_files) {
    return json_pack("{s:I, s:o, s:o}", "corpus_files", (json_int_t)corpus_files, "seeds",
                     reached_lines(of_seeds), "corpus", reached_lines(of_corpus));
}

json_t *baseline_compare(const json_t *entry, const json_t *functions, uint64_t corpus_files) {
    /* What a short run has left is not the grown corpus. */
    const char *held_to = corpus_files && 2 * corpus_files >= json_count(entry, "corpus_files")
                              ? "corpus"
                              : "seeds",
               *name;
    json_t *before, *names = json_array();
    json_int_t expected = 0, lost = 0;
    size_t wholly = 0;
    json_object_foreach(json_object_get(entry, held_to), name, before) {
        const json_t *counts = json_object_get(functions, name);
        json_int_t reached = json_integer_value(json_array_get(counts, 0)),
                   all = json_integer_value(json_array_get(counts, 1));
        json_int_t due = json_integer_value(before) < all ? json_integer_value(before) : all;
        expected += due > 0 ? due : 0;
        lost += due > reached ? due - reached : 0;
        if (due > reached)
            json_array_insert_new(names, reached ? json_array_size(names) : wholly++,
                                  json_string(name));
        json_array_remove(names, NAMED_FUNCTIONS);
        wholly = wholly < NAMED_FUNCTIONS ? wholly : NAMED_FUNCTIONS;
    }
    return json_pack("{s:s, s:I, s:I, s:o}", "held_to", held_to, "expected", expected, "lost", lost,
                     "functions", names);
}
