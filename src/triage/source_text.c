#include "triage/source_text.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "runner/tracebacks.h"

#include <ctype.h>

static struct bytes source_of(struct arena *arena, const char *root, const struct frame *frame) {
    const char *path = frame->source ? frame->source : frame->file;
    return path ? bytes_without_bom(
                      file_contents(arena, path_join(arena, root, path), SOURCE_MAX_BYTES))
                : (struct bytes){0};
}

static const char *bare_name(const char *function) {
    return strrchr(function, ':') ? strrchr(function, ':') + 1 : function;
}

/* The size of the string or character at the start of `text`. An apostrophe that nothing closes,
 * such as that of a Rust lifetime, is one byte. */
static size_t literal_size(struct bytes text) {
    for (size_t i = 1; i < text.size; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == text.data[0])
            return i + 1;
    return 1;
}

/* The size of the comment at the start of `text`, or 0. */
static size_t comment_size(struct bytes text, bool hash_comments) {
    if (hash_comments || !bytes_start(text, "/*"))
        return bytes_start(text, hash_comments ? "#" : "//") ? text.size : 0;
    return text.size - bytes_after((struct bytes){text.data + 2, text.size - 2}, "*/").size;
}

static void squeeze(struct bytes line, const struct frame *frame, bool with_comments,
                    struct buffer *out) {
    bool hash_comments = false;
    FOR_EACH_RUNTIME(runtime)
        hash_comments |=
            runtime->hash_comment_ending && text_ends(frame->file, runtime->hash_comment_ending);
    buffer_truncate(out, 0);
    for (size_t at = 0, size; at < line.size; at += size) {
        struct bytes rest = {line.data + at, line.size - at};
        if (!with_comments && (size = comment_size(rest, hash_comments)))
            continue;
        size = *rest.data == '"' || *rest.data == '\'' ? literal_size(rest) : 1;
        for (size_t i = 0; i < size; i++)
            if (!isspace((unsigned char)rest.data[i]))
                buffer_add(out, (struct bytes){rest.data + i, 1});
    }
}

static bool starts_function(struct bytes line, const char *function) {
    struct bytes rest = bytes_after(line, bare_name(function));
    return line.size && !isspace((unsigned char)line.data[0]) && bytes_start(bytes_trim(rest), "(");
}

/* `*twins` is how many earlier lines of the function have the same text. */
static const char *read_line(struct arena *arena, const char *root, const struct frame *frame,
                             bool with_comments, unsigned *twins) {
    SCOPED(buffer) wanted = {0}, other = {0};
    SCOPED(arena) scratch = {0};
    struct bytes rest = source_of(&scratch, root, frame), line = {0}, body = rest;
    unsigned number = 0;
    while (number < frame->line && bytes_next_line(&rest, &line))
        if (++number < frame->line &&
            (starts_function(line, frame->function) || bytes_start(line, "}")))
            body = rest;
    *twins = 0;
    if (number && number == frame->line) {
        squeeze(line, frame, with_comments, &wanted);
        for (struct bytes before; bytes_next_line(&body, &before) && before.data < line.data;) {
            squeeze(before, frame, with_comments, &other);
            *twins += bytes_equal(buffer_view(&other), buffer_view(&wanted));
        }
    } else {
        buffer_printf(&wanted, "line %u", frame->line);
    }
    return arena_copy(arena, buffer_view(&wanted));
}

const char *source_code(struct arena *arena, const char *root, const struct frame *frame) {
    return read_line(arena, root, frame, false, &(unsigned){0});
}

const char *source_line(struct arena *arena, const char *root, const struct frame *frame,
                        bool with_comments) {
    unsigned twins;
    const char *text = read_line(arena, root, frame, with_comments, &twins);
    return twins ? arena_printf(arena, "%s #%u", text, twins + 1) : text;
}

size_t source_calls(const char *root, const struct frame *frame) {
    SCOPED(arena) arena = {0};
    struct bytes text = source_of(&arena, root, frame);
    const char *name = bare_name(frame->function);
    const char *call =
        arena_printf(&arena, "%s(", strrchr(name, '.') ? strrchr(name, '.') + 1 : name);
    size_t calls = 0;
    for (struct bytes rest = text; (rest = bytes_after(rest, call)).data;) {
        const char *start = rest.data - strlen(call);
        calls += start == text.data || (!isalnum((unsigned char)start[-1]) && start[-1] != '_');
    }
    return calls;
}
