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

static struct baseline read_targets(struct arena *arena, json_t *targets) {
    struct baseline baseline = {0};
    const char *name, *function;
    json_t *entry, *lines;
    json_object_foreach(targets, name, entry) {
        struct baseline_target target = {arena_text(arena, name),
                                         json_count(entry, "corpus_files")};
        for (size_t i = 0; i < LENGTH(target.reached); i++)
            json_object_foreach(json_object_get(entry, baseline_inputs_names[i]), function, lines)
                if (json_integer_value(lines) > 0)
                    *LIST_PUSH(arena, &target.reached[i]) = (struct function_count){
                        arena_text(arena, function), {(uint64_t)json_integer_value(lines)}};
        *LIST_PUSH(arena, &baseline) = target;
    }
    return baseline;
}

struct baseline baseline_parse(struct arena *arena, struct bytes text) {
    text = bytes_without_bom(text);
    json_auto_t *file = json_loadb(text.data, text.size, 0, NULL);
    return read_targets(arena, json_object_get(file, "targets"));
}

bool baseline_load(struct arena *arena, struct baseline *baseline, struct error *error) {
    SCOPED(buffer) text = {0};
    json_error_t flaw = {.line = 1, .text = "it is not a baseline"};
    *baseline = (struct baseline){0};
    if (!path_exists(BASELINE_PATH))
        return true;
    bool ok = file_read(BASELINE_PATH, BASELINE_MAX_BYTES, &text, error);
    struct bytes contents = bytes_without_bom(buffer_view(&text));
    json_auto_t *file = ok ? json_loadb(contents.data, contents.size, 0, &flaw) : NULL;
    if (json_count(file, "version") > BASELINE_VERSION) {
        ok = error_refuse(error, "upgrade fuzzgate",
                          "%s is newer than this fuzzgate, which reads version %d", BASELINE_PATH,
                          BASELINE_VERSION);
    } else if (ok && !is_sound(json_object_get(file, "targets"))) {
        ok = error_refuse(error,
                          "remove it, and write it again with `fuzzgate coverage --save-baseline`",
                          "%s:%d: %s", BASELINE_PATH, file ? 1 : flaw.line,
                          file ? "it is not a baseline" : flaw.text);
    }
    if (ok)
        *baseline = read_targets(arena, json_object_get(file, "targets"));
    return ok;
}

static json_t *write_target(const struct baseline_target *target) {
    json_t *entry = json_object();
    json_put_count(entry, "corpus_files", target->corpus_files);
    for (size_t i = 0; i < LENGTH(target->reached); i++) {
        const struct function_lines *all = &target->reached[i];
        json_t *functions = json_object();
        FOR_EACH(one, *all)
            if (one->lines.covered)
                json_put_count(functions, one->name, one->lines.covered);
        json_object_set_new(entry, baseline_inputs_names[i], functions);
    }
    return entry;
}

bool baseline_save(const struct baseline *baseline, struct error *error) {
    SCOPED(buffer) text = {0};
    json_t *targets = json_object();
    json_auto_t *file = json_pack("{s:i, s:o}", "version", BASELINE_VERSION, "targets", targets);
    for (size_t i = 0; i < baseline->count; i++)
        json_object_set_new(targets, baseline->items[i].name, write_target(&baseline->items[i]));
    json_write(&text, file);
    return file_replace(BASELINE_PATH, buffer_view(&text), error);
}

struct baseline_target *baseline_find(const struct baseline *baseline, const char *name) {
    for (size_t i = 0; i < baseline->count; i++)
        if (strcmp(baseline->items[i].name, name) == 0)
            return &baseline->items[i];
    return NULL;
}

uint64_t baseline_lines(const struct baseline_target *target, enum baseline_inputs inputs) {
    uint64_t sum = 0;
    for (size_t i = 0; target && i < target->reached[inputs].count; i++)
        sum += target->reached[inputs].items[i].lines.covered;
    return sum;
}

struct baseline_comparison baseline_compare(struct arena *arena,
                                            const struct baseline_target *target,
                                            struct function_lines now, uint64_t corpus_files) {
    /* A corpus of less than half the saved size, as a short run leaves it, cannot be expected to
     * reach as much. */
    struct baseline_comparison result = {corpus_files && 2 * corpus_files >= target->corpus_files
                                             ? BASELINE_CORPUS
                                             : BASELINE_SEEDS};
    const struct function_lines *saved = &target->reached[result.held_to];
    struct strings partly_lost = {0};
    SCOPED(map) by_name = {0};
    for (size_t i = 0; i < now.count; i++)
        map_put(&by_name, now.items[i].name, &now.items[i].lines);
    FOR_EACH(one, *saved) {
        const struct share *lines = map_get(&by_name, one->name);
        if (!lines)
            continue;
        uint64_t expected = one->lines.covered < lines->total ? one->lines.covered : lines->total;
        result.expected += expected;
        if (expected <= lines->covered)
            continue;
        result.lost += expected - lines->covered;
        strings_add(arena, lines->covered ? &partly_lost : &result.functions, one->name);
    }
    strings_extend(arena, &result.functions, partly_lost);
    while (result.functions.count > NAMED_FUNCTIONS)
        result.functions.items[--result.functions.count] = NULL;
    return result;
}
