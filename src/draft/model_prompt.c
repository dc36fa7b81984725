#include "draft/model_prompt.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "config/tree.h"
#include "draft/headers.h"

#include <ctype.h>
#include <inttypes.h>

enum { SOURCE_BYTES = 24000, LINES_AROUND = 30, ERROR_LINES = 12, LINE_BYTES = 300 };
enum { PLAIN_WORD_BYTES = 14, PLAIN_NUMBER_BYTES = 5, SHOWN_FRAMES = 6 };

bool briefing_open(struct briefing *briefing, struct workspace *workspace, const char *prompts,
                   struct error *error) {
    static const char *const holes[] = {"language", "goal", "source", "harness", "tries", NULL};
    struct tree tree = tree_list(workspace->arena);
    for (size_t i = 0; i < tree.tracked; i++)
        map_add(&briefing->tracked, tree.files.items[i]);
    briefing->template.holes = holes;
    return template_load(workspace->arena, prompts, workspace->builder.toolchain.support_folder,
                         "draft.txt", &briefing->template, error);
}

void briefing_release(struct briefing *briefing) {
    map_release(&briefing->tracked);
}

/* A tracked link may lead to any file. */
static struct bytes sendable(const struct briefing *briefing, struct arena *arena,
                             const char *path) {
    const char *real = path_relative(path_real(arena, "."), path_real(arena, path));
    return map_has(&briefing->tracked, real)
               ? bytes_without_bom(file_contents(arena, real, SOURCE_MAX_BYTES))
               : (struct bytes){"", 0};
}

static bool mentions_any(struct bytes line, struct strings functions) {
    FOR_EACH(function, functions) {
        struct bytes name = bytes_after_last(bytes_of(*function), ":");
        name = name.data ? name : bytes_after_last(bytes_of(*function), ".");
        if (bytes_contain(line, name.data ? name.data : *function))
            return true;
    }
    return false;
}

/* All of a file that fits into `room`. Of a longer one, its start and what is near the functions.
 */
static void put_file(struct buffer *out, const char *heading, struct bytes text,
                     struct strings functions, size_t room) {
    SCOPED(arena) arena = {0};
    struct {
        struct bytes *items;
        size_t count, capacity;
    } lines = {0};
    bool is_short = text.size <= room;
    for (struct bytes line; bytes_next_line(&text, &line);)
        *LIST_PUSH(&arena, &lines) = line;
    bool *shown = arena_take(&arena, lines.count + 1);
    size_t used = 0;
    for (size_t i = 0; !is_short && i < lines.count; i++) {
        size_t near = mentions_any(lines.items[i], functions) ? LINES_AROUND : 0;
        for (size_t k = i > near ? i - near : 0;
             near && k < lines.count && k < i + near && used < room * 2 / 3; k++) {
            used += shown[k] ? 0 : lines.items[k].size + 1;
            shown[k] = true;
        }
    }
    buffer_printf(out, "--- %s\n", heading);
    for (size_t i = 0; i < lines.count; i++) {
        used += shown[i] ? 0 : lines.items[i].size + 1;
        shown[i] |= is_short || used <= room;
        if (shown[i])
            buffer_printf(out, "%.*s\n", (int)lines.items[i].size, lines.items[i].data);
        else if (i && shown[i - 1])
            buffer_add_text(out, "[…]\n");
    }
}

static const char *source_of(const struct briefing *briefing, struct arena *arena,
                             const struct commission *commission) {
    struct buffer out = {0};
    struct strings files = {0};
    if (commission->entry)
        strings_add(arena, &files, commission->entry->file);
    /* The headers that declare the functions come first. */
    for (int relevant = 1; relevant >= 0; relevant--)
        FOR_EACH(path, briefing->headers)
            if (mentions_any(sendable(briefing, arena, *path), commission->functions) == relevant)
                strings_add(arena, &files, *path);
    FOR_EACH(path, files) {
        struct bytes text = sendable(briefing, arena, *path);
        if (text.size && out.size < SOURCE_BYTES)
            put_file(&out,
                     commission->entry
                         ? *path
                         : arena_printf(arena, "#include \"%s\"", header_as_included(*path)),
                     text, commission->functions, SOURCE_BYTES - out.size);
    }
    return out.size ? arena_keep(arena, &out).data : "Git tracks none of its files.\n";
}

static bool is_plain(struct bytes word) {
    size_t letters = isupper((unsigned char)*word.data) != 0, digits = 0;
    while (letters < word.size && islower((unsigned char)word.data[letters]))
        letters++;
    while (digits < word.size && isdigit((unsigned char)word.data[digits]))
        digits++;
    return (letters == word.size && letters <= PLAIN_WORD_BYTES) ||
           (digits == word.size && digits <= PLAIN_NUMBER_BYTES);
}

/* A harness can make the compiler quote any file. So a word goes back only if it is a plain one, or
 * stands in `known`. */
static void put_masked(struct arena *arena, struct buffer *out, struct bytes line,
                       const char *known) {
    for (size_t at = 0, size; at < line.size && at < LINE_BYTES; at += size) {
        for (size = 0; at + size < line.size && line.data[at + size] &&
                       strchr(NAME_CHARACTERS, line.data[at + size]);)
            size++;
        struct bytes word = {line.data + at, size ? size : 1};
        buffer_add(out, !size || is_plain(word) || strstr(known, arena_copy(arena, word))
                            ? word
                            : bytes_of("***"));
        size = word.size;
    }
    buffer_add_text(out, "\n");
}

/* A line that starts with a path has to be about the harness, or about a file that may be sent. */
static void put_errors(const struct briefing *briefing, struct arena *arena, struct buffer *out,
                       const struct draft *draft, const char *known) {
    struct bytes rest = bytes_of(draft->build_output);
    size_t count = 0;
    for (struct bytes line; count < ERROR_LINES && bytes_next_line(&rest, &line);) {
        const char *file = arena_copy(arena, bytes_until(line, ": "));
        struct bytes own = bytes_after(line, path_name(draft->trial_path));
        if (own.data) {
            buffer_add_text(out, "the harness");
            put_masked(arena, out, own, known);
        } else if (bytes_contain(line, "undefined reference")) {
            put_masked(arena, out, bytes_after(line, "undefined "), known);
        } else if (text_starts(file, "error") ||
                   (map_has(&briefing->tracked, file) && bytes_contain(line, "error"))) {
            put_masked(arena, out, line, known);
        } else {
            continue;
        }
        count++;
    }
}

/* What a running harness prints is its own choice, so none of that goes back. */
static void put_failure(const struct briefing *briefing, struct arena *arena, struct buffer *out,
                        const struct draft *draft, const char *known) {
    const struct finding *finding = draft->failure;
    size_t count = 0;
    buffer_printf(out, "It failed on an input of %" PRIu64 " bytes, by its own fault: ",
                  finding->input_bytes);
    put_masked(arena, out, bytes_of(finding->kind), known);
    FOR_EACH(frame, finding->details.frames) {
        const char *file = or_empty(frame->file);
        bool is_own = strcmp(path_name(file), path_name(draft->trial_path)) == 0;
        if ((is_own || map_has(&briefing->tracked, file)) && count++ < SHOWN_FRAMES)
            buffer_printf(out, "  at %s:%" PRIu64 "\n", is_own ? "the harness" : file,
                          (uint64_t)frame->line);
    }
}

static const char *verdict_on(const struct briefing *briefing, struct arena *arena,
                              const struct draft *draft, const char *source) {
    struct buffer out = {0};
    const char *known = arena_printf(arena, "%s%s", draft->text, source);
    buffer_printf(&out, "%s\n", draft->text);
    if (draft->build_output) {
        buffer_add_text(&out, "It did not build:\n");
        put_errors(briefing, arena, &out, draft, known);
    } else if (draft->failure) {
        put_failure(briefing, arena, &out, draft, known);
    } else if (draft->adds_little) {
        buffer_printf(&out,
                      "It ran, but reached only %" PRIu64 " lines that other harnesses do not.\n",
                      draft->lines);
    } else {
        buffer_add_text(&out, "It built, but its inputs did not get to run the library's code.\n");
    }
    return arena_keep(arena, &out).data;
}

const char *briefing_prompt(const struct briefing *briefing, struct shortlist *shortlist,
                            const struct commission *commission) {
    const struct workspace *workspace = shortlist->workspace;
    struct arena *arena = workspace->arena;
    const char *source = source_of(briefing, arena, commission);
    const char *fillings[] = {
        workspace->drafting             ? workspace->drafting->language
        : shortlist->library.api.is_cxx ? "C++"
                                        : "C",
        arena_printf(arena, "Much code that no harness reaches lies behind %s: %s.%s",
                     commission->functions.count > 1 ? "these, the first most" : "this",
                     strings_join(arena, commission->functions, ", "),
                     commission->entry ? " Keep the names that the harness below declares." : ""),
        source, commission->example,
        commission->last_try ? verdict_on(briefing, arena, commission->last_try, source)
                             : "There was none."};
    return template_fill(arena, briefing->template, fillings);
}
