/* Fills a template. Source text reaches a prompt through `put_lines` alone. */
#include "audit/audit.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/folder.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TEMPLATE_MAX_BYTES = 1 << 16,
    HARNESS_BYTES = 4000,
    EXCERPT_BYTES = 5000,
    SOURCES_BYTES = 12000,
    LINE_BYTES = 240
};
enum { LINES_BEFORE = 30, LINES_AFTER = 15, INPUT_BYTES = 512, SHOWN_TRIES = 8 };

static const char *const holes[] = {"harness", "goal", "source", "input", "tries", NULL};
static const double nearest_seconds = 2;

bool prompt_load(struct audit *audit, struct error *error) {
    struct arena *arena = &audit->arena;
    struct buffer text = {0};
    const char *name = audit->direct ? "direct.txt" : "card.txt", *own = audit->settings.prompts;
    const char *path = own && (!path_is_folder(own) || path_exists(path_join(arena, own, name)))
                           ? path_join(arena, own, name)
                           : arena_printf(arena, "%s/prompts/%s",
                                          audit->gate->builder.toolchain.support_folder, name);
    bool ok = file_read(path, TEMPLATE_MAX_BYTES, &text, error);
    audit->template = arena_copy(arena, bytes_without_bom(buffer_view(&text)));
    buffer_release(&text);
    for (struct bytes rest = bytes_of(audit->template);
         ok && (rest = bytes_after(rest, "{{")).data;) {
        const char *hole = arena_copy(arena, bytes_trim(bytes_until(rest, "}\n")));
        if (text_index(hole, holes) < 0)
            ok = error_usage(error, "%s: there is no {{%s}}", path, hole) ||
                 error_suggest(error, hole, holes);
    }
    error->usage |= !ok;
    return ok;
}

/* The lines of a file that a prompt has shown. */
struct shown {
    const char *file;
    uint64_t last;
};

/* A link may lead out of what is tracked. */
static bool may_send(struct audit *audit, const char *file) {
    struct arena arena = {0};
    char *real = realpath(file, NULL);
    bool tracked = real && json_is_true(json_object_get(
                               audit->files, path_relative(path_absolute(&arena, "."), real)));
    if (!tracked && *file != '/')
        json_object_set_new_nocheck(audit->withheld, file, json_true());
    free(real);
    arena_release(&arena);
    return tracked;
}

/* Returns the last line that fitted. Blank lines are left out, since the numbers show them. */
static uint64_t put_lines(struct audit *audit, struct buffer *out, const char *file, uint64_t first,
                          uint64_t last, size_t most) {
    struct arena arena = {0};
    struct bytes rest = first <= last && may_send(audit, file)
                            ? bytes_without_bom(file_contents(&arena, file, SOURCE_MAX_BYTES))
                            : bytes_of(""),
                 line;
    size_t start = out->size;
    uint64_t number = 0;
    while (number < last && out->size - start < most && bytes_next_line(&rest, &line)) {
        if (++number < first || !bytes_trim(line).size)
            continue;
        if (out->size == start)
            buffer_printf(out, "%s:\n", file);
        buffer_printf(out, "%4" PRIu64 "| %.*s\n", number,
                      (int)(line.size < LINE_BYTES ? line.size : LINE_BYTES), line.data);
    }
    arena_release(&arena);
    return number;
}

/* For Go and Python, the files that inputs have run code of. */
static struct strings compiled_files(struct arena *arena, const struct subject *subject) {
    struct strings files = {0};
    const struct strings lists[] = {subject->entrant->build.sources, subject->gauge.program.files};
    for (size_t l = 0; l < LENGTH(lists); l++)
        for (size_t i = 0; i < lists[l].count; i++) {
            const char *file = path_relative(subject->entrant->build.folder,
                                             path_absolute(arena, lists[l].items[i]));
            if (!strings_contain(files, file))
                strings_add(arena, &files, file);
        }
    for (void *at = json_object_iter(subject->gauge.sheet); at;
         at = json_object_iter_next(subject->gauge.sheet, at))
        if (!strings_contain(files, json_object_iter_key(at)))
            strings_add(arena, &files, json_object_iter_key(at));
    return files;
}

static const char *harness_of(struct arena *arena, const struct subject *subject,
                              struct strings files) {
    const struct target *target = subject->entrant->target;
    struct strings tests = {0};
    if (target->kind == KIND_PYTHON)
        return target->python;
    if (target->kind == KIND_GO &&
        pattern_expand(arena, path_join(arena, target->go, "*_test.go"), &tests))
        for (size_t i = 0; i < tests.count; i++)
            if (file_mentions(tests.items[i],
                              arena_printf(arena, "func %s(", target_binary(target))))
                return tests.items[i];
    for (size_t i = 0; i < files.count; i++)
        if (target->kind == KIND_CARGO || source_defines_harness(files.items[i]))
            return files.items[i];
    return NULL;
}

/* Of a long file, the part that ends with the entry point. */
static uint64_t harness_start(struct arena *arena, const struct subject *subject,
                              const char *file) {
    const struct target *target = subject->entrant->target;
    const char *entry = target->kind == KIND_GO
                            ? arena_printf(arena, "func %s(", target_binary(target))
                        : target->kind == KIND_CARGO ? "fuzz_target!"
                                                     : "TestOneInput";
    struct bytes text = file_contents(arena, file, SOURCE_MAX_BYTES),
                 at = bytes_after_last(text, entry);
    uint64_t line = 1;
    for (const char *byte = text.data;
         at.data && text.size > HARNESS_BYTES && byte + HARNESS_BYTES / 4 < at.data; byte++)
        line += *byte == '\n';
    return line;
}

const char *input_text(struct arena *arena, struct bytes input, size_t most) {
    struct buffer text = {0};
    struct bytes part = {input.data, input.size < most ? input.size : most};
    bool plain = true;
    for (size_t i = 0; i < part.size; i++)
        plain &= (part.data[i] >= ' ' && part.data[i] <= '~') || part.data[i] == '\n' ||
                 part.data[i] == '\t' || part.data[i] == '\r';
    for (size_t i = 0; !plain && i < part.size; i++)
        buffer_printf(&text, "%02x", (unsigned char)part.data[i]);
    json_t *item = json_pack("{s:o}", plain ? "text" : "hex",
                             json_from_bytes(plain ? part : buffer_view(&text)));
    char *written = json_dumps(item, 0);
    const char *result = part.size < input.size ? arena_printf(arena, "%s and %zu more bytes",
                                                               written, input.size - part.size)
                                                : arena_printf(arena, "%s", written);
    free(written);
    json_decref(item);
    buffer_release(&text);
    return result;
}

static const char *nearest_input(struct arena *arena, struct subject *subject, const json_t *card,
                                 double deadline) {
    struct corpus corpus;
    struct strings paths = {0};
    strings_extend(arena, &paths, subject->entrant->seeds);
    bool listed = corpus_list(arena, subject->entrant->corpus_folder, &corpus, &(struct error){0});
    for (size_t i = 0; listed && i < corpus.count; i++)
        strings_add(arena, &paths, corpus.items[i].path);
    const char *path =
        gauge_nearest(&subject->gauge, paths, json_text(card, "file"), json_count(card, "line"),
                      earlier(deadline, now() + nearest_seconds));
    if (path)
        return input_text(arena, file_contents(arena, path, INPUT_MAX_BYTES), INPUT_BYTES);
    return paths.count
               ? arena_printf(
                     arena, "None is known. This is another of its inputs: %s",
                     input_text(
                         arena,
                         file_contents(
                             arena,
                             paths.items[subject->entrant->seeds.count ? 0 : paths.count - 1],
                             INPUT_MAX_BYTES),
                         INPUT_BYTES))
               : "There is none.";
}

static const char *goal_of(struct arena *arena, const json_t *card) {
    const char *place =
        arena_printf(arena, "%s:%" PRIu64, json_text(card, "file"), json_count(card, "line"));
    if (json_text_is(card, "kind", "branch"))
        return arena_printf(
            arena,
            "Inputs come to the branch at %s, but none has taken one of its ways. %" PRIu64
            " line%s behind it.",
            place, json_count(card, "weight"), json_count(card, "weight") == 1 ? " lies" : "s lie");
    if (json_text_is(card, "kind", "target"))
        return arena_printf(
            arena, "Any input for the target %s that a fuzzer is unlikely to find by itself.",
            json_text(card, "target"));
    return arena_printf(arena, "No input has reached %s to line %" PRIu64 "%s.", place,
                        json_count(card, "last_line"),
                        json_text_is(card, "kind", "changed") ? ", which a change has touched"
                                                              : "");
}

static void put_source(struct audit *audit, struct buffer *out, const json_t *card,
                       struct strings files, struct shown harness, uint64_t harness_first) {
    uint64_t line = json_count(card, "line"), first = line > LINES_BEFORE ? line - LINES_BEFORE : 1,
             last = line + LINES_AFTER;
    if (harness.file && json_text_is(card, "file", harness.file) && last >= harness_first &&
        first <= harness.last) {
        put_lines(audit, out, harness.file, first, harness_first - 1, EXCERPT_BYTES);
        first = harness.last + 1;
    }
    if (line)
        put_lines(audit, out, json_text(card, "file"), first, last, EXCERPT_BYTES);
    size_t room = audit->direct ? SOURCES_BYTES : EXCERPT_BYTES;
    for (size_t i = 0; !line && i < files.count && out->size < room; i++)
        if (!harness.file || strcmp(files.items[i], harness.file) != 0)
            put_lines(audit, out, files.items[i], 1, UINT64_MAX, room - out->size);
}

const char *prompt_write(struct audit *audit, struct arena *arena, const json_t *card,
                         double deadline) {
    struct subject *subject = subject_of(audit, card);
    struct buffer harness = {0}, source = {0}, prompt = {0};
    struct strings files = compiled_files(arena, subject),
                   tries = json_strings(arena, json_object_get(card, "tries"));
    struct shown shown = {harness_of(arena, subject, files)};
    uint64_t first = shown.file ? harness_start(arena, subject, shown.file) : 0;
    if (shown.file) {
        shown.file =
            path_relative(subject->entrant->build.folder, path_absolute(arena, shown.file));
        shown.last = put_lines(audit, &harness, shown.file, first, UINT64_MAX, HARNESS_BYTES);
    }
    put_source(audit, &source, card, files, shown, first);
    size_t old = tries.count > SHOWN_TRIES ? tries.count - SHOWN_TRIES : 0;
    const char *fillings[] = {
        harness.size ? buffer_text(&harness) : "Its source is not shown.\n", goal_of(arena, card),
        buffer_text(&source), !audit->direct ? nearest_input(arena, subject, card, deadline) : "",
        tries.count
            ? strings_join(arena, (struct strings){tries.items + old, tries.count - old, 0}, "\n")
            : "There were none."};
    const char *at = audit->template;
    for (const char *hole; (hole = strstr(at, "{{"));) {
        struct bytes name = bytes_until(bytes_of(hole + 2), "}\n");
        buffer_add(&prompt, (struct bytes){at, (size_t)(hole - at)});
        buffer_add_text(&prompt, fillings[text_index(arena_copy(arena, bytes_trim(name)), holes)]);
        at = name.data + name.size + text_starts(name.data + name.size, "}}") * strlen("}}");
    }
    buffer_add_text(&prompt, at);
    json_t *valid = json_from_bytes(buffer_view(&prompt));
    const char *text = arena_printf(arena, "%s", json_string_value(valid));
    json_decref(valid);
    buffer_release(&harness);
    buffer_release(&source);
    buffer_release(&prompt);
    return text;
}
