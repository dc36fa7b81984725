#include "triage/signature.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/sources.h"

#include <ctype.h>
#include <fnmatch.h>

enum { TOP_FUNCTIONS = 3, ROOT_FUNCTIONS = 2, CYCLE_MIN_VISITS = 3 };

static bool is_ignored(const struct target *target, const struct frame *frame) {
    for (size_t i = 0; i < target->ignore_frames.count; i++)
        if (fnmatch(target->ignore_frames.items[i], frame->function, 0) == 0 ||
            (frame->file && fnmatch(target->ignore_frames.items[i], frame->file, 0) == 0))
            return true;
    return false;
}

static struct frames own_frames(struct arena *arena, const struct target *target,
                                const struct fault *fault, size_t trace) {
    struct frames own = {0};
    for (size_t i = 0; trace < fault->count && i < fault->items[trace].frames.count; i++) {
        const struct frame *frame = &fault->items[trace].frames.items[i];
        if (frame->own && !is_ignored(target, frame))
            *LIST_PUSH(arena, &own) = *frame;
    }
    return own;
}

static struct frames without_top(struct frames frames, size_t count) {
    return (struct frames){frames.items + count, frames.count - count, 0};
}

/* By a word of its name: `die`, `xmalloc`, `report_fatal_error`, `Log::Panic`. */
static bool is_helper(const struct fault *fault, const struct frame *frame) {
    static const char *const ending[] = {"die",       "fatal",   "panic",  "abort",       "assert",
                                         "assertion", "fail",    "failed", "failure",     "bail",
                                         "crash",     "require", "ensure", "unreachable", NULL};
    static const char *const allocating[] = {"xmalloc", "xcalloc", "xrealloc", "xstrdup", "malloc",
                                             "calloc",  "realloc", "strdup",   NULL};
    bool aborts = strcmp(fault->class, "abort") == 0;
    if (!aborts && strcmp(fault->class, "leak") != 0 && strcmp(fault->class, "oom") != 0)
        return false;
    for (const char *at = frame->function; *at;) {
        char word[16] = {0};
        size_t size = 0;
        while (isalpha((unsigned char)at[size]) &&
               !(size && isupper((unsigned char)at[size]) && islower((unsigned char)at[size - 1])))
            size++;
        for (size_t i = 0; i < size && size < sizeof word; i++)
            word[i] = (char)tolower((unsigned char)at[i]);
        if (text_index(word, aborts ? ending : allocating) >= 0)
            return true;
        at += size ? size : 1;
    }
    return aborts && frame->never_returns;
}

static void without_space(struct bytes line, struct buffer *out) {
    buffer_truncate(out, 0);
    for (size_t i = 0; i < line.size; i++)
        if (!isspace((unsigned char)line.data[i]))
            buffer_add(out, (struct bytes){line.data + i, 1});
}

static bool starts_function(struct bytes line, const char *function) {
    const char *name = strrchr(function, ':') ? strrchr(function, ':') + 1 : function;
    struct bytes rest = bytes_after(line, name);
    return line.size && !isspace((unsigned char)line.data[0]) && bytes_start(bytes_trim(rest), "(");
}

/* The text of a frame's line. Where its function has the same text more than once, as with
 * `abort();`, a number tells which. Without the source, the line's number has to do. */
static const char *line_text(struct arena *arena, const char *root, const struct frame *frame) {
    struct buffer wanted = {0}, other = {0};
    struct arena scratch = {0};
    struct bytes rest =
                     frame->file
                         ? bytes_without_bom(file_contents(
                               &scratch, path_join(&scratch, root, frame->file), SOURCE_MAX_BYTES))
                         : (struct bytes){0},
                 line = {0};
    struct bytes body = rest;
    unsigned number = 0, twins = 0;
    while (number < frame->line && bytes_next_line(&rest, &line))
        if (++number < frame->line &&
            (starts_function(line, frame->function) || bytes_start(line, "}")))
            body = rest;
    const char *text = arena_printf(arena, "line %u", frame->line);
    if (number && number == frame->line) {
        without_space(line, &wanted);
        for (struct bytes before; bytes_next_line(&body, &before) && before.data < line.data;) {
            without_space(before, &other);
            twins += bytes_equal(buffer_view(&other), buffer_view(&wanted));
        }
        text = twins ? arena_printf(arena, "%s #%u", buffer_text(&wanted), twins + 1)
                     : arena_copy(arena, buffer_view(&wanted));
    }
    arena_release(&scratch);
    buffer_release(&wanted);
    buffer_release(&other);
    return text;
}

/* Outside the project, folders differ from one machine to the next. */
static const char *file_of(const struct frame *frame) {
    return !frame->file ? "" : frame->file[0] == '/' ? path_name(frame->file) : frame->file;
}

static const char *top_place(struct arena *arena, const char *root, struct frames frames,
                             size_t most, bool with_line) {
    struct strings functions = {0};
    if (!frames.count)
        return "";
    /* How deep a recursion had gone is chance. */
    for (size_t i = 0; i < frames.count && functions.count < most; i++)
        if (!strings_contain(functions, frames.items[i].function))
            strings_add(arena, &functions, frames.items[i].function);
    const char *place = arena_printf(arena, "%s | %s", strings_join(arena, functions, " < "),
                                     file_of(frames.items));
    return with_line ? arena_printf(arena, "%s | %s", place, line_text(arena, root, frames.items))
                     : place;
}

/* The frames, from the harness up, that every sample has. */
static struct frames common_frames(struct arena *arena, const struct target *target,
                                   const struct fault *fault) {
    struct frames common = {0};
    for (size_t i = 0; i < fault->count; i++) {
        struct frames sample = own_frames(arena, target, fault, i);
        size_t same = 0;
        while (same < common.count && same < sample.count &&
               strcmp(common.items[common.count - 1 - same].function,
                      sample.items[sample.count - 1 - same].function) == 0)
            same++;
        if (!common.count)
            common = sample;
        else if (same)
            common = without_top(common, common.count - same);
    }
    return common;
}

static bool same_function(struct frames frames, size_t a, size_t b) {
    return strcmp(frames.items[a].function, frames.items[b].function) == 0;
}

/* The functions of the shortest cycle, sorted: the stack can run out at any point of it, or in a
 * leaf that it calls. Returns NULL if there is no cycle, and else moves `frames` to it. */
static const char *cycle_place(struct arena *arena, struct frames *frames) {
    const char *best = NULL;
    size_t best_length = SIZE_MAX, best_at = 0;
    for (size_t at = 0; at < frames->count; at++) {
        size_t next = 0, visits = 0;
        for (size_t i = frames->count; i-- > 0;) {
            visits += same_function(*frames, at, i);
            next = i > at && same_function(*frames, at, i) ? i : next;
        }
        if (visits < CYCLE_MIN_VISITS || !next || next - at > best_length)
            continue;
        struct strings names = {0};
        for (size_t i = at; i < next; i++)
            strings_add(arena, &names,
                        arena_printf(arena, "%s %s", frames->items[i].function,
                                     file_of(&frames->items[i])));
        strings_sort(&names);
        const char *place = strings_join(arena, names, ", ");
        if (next - at < best_length || strcmp(place, best) < 0) {
            best = place;
            best_length = next - at;
            best_at = at;
        }
    }
    if (best)
        *frames = without_top(*frames, best_at);
    return best;
}

static const char *line_place(struct arena *arena, const char *root, struct fault *fault) {
    struct frames *frames = &fault->frames;
    if (!frames->count)
        return "";
    if (fault->reported_file && frames->items->file &&
        strcmp(path_name(frames->items->file), fault->reported_file) == 0)
        frames->items->line = fault->reported_line;
    /* A helper's own line stays in the signature, in case it is no helper and has two defects. */
    const char *helper_line = NULL;
    while (frames->count > 1 && is_helper(fault, frames->items) &&
           strcmp(frames->items->function, HARNESS_FUNCTION) != 0) {
        helper_line = helper_line ? helper_line : line_text(arena, root, frames->items);
        *frames = without_top(*frames, 1);
    }
    const char *place =
        top_place(arena, root, *frames, TOP_FUNCTIONS, fault->keying == KEYING_LINE);
    return helper_line && fault->keying == KEYING_LINE
               ? arena_printf(arena, "%s | %s", place, helper_line)
               : place;
}

static const char *place_of(struct arena *arena, const char *root, const struct target *target,
                            struct fault *fault) {
    fault->frames = own_frames(arena, target, fault, 0);
    if (fault->keying == KEYING_TARGET) {
        fault->frames = (struct frames){0};
        return "";
    }
    if (fault->keying == KEYING_SAMPLES) {
        fault->frames = common_frames(arena, target, fault);
        return top_place(arena, root, fault->frames, TOP_FUNCTIONS, false);
    }
    if (fault->keying == KEYING_ROOT) {
        if (fault->frames.count > ROOT_FUNCTIONS)
            fault->frames = without_top(fault->frames, fault->frames.count - ROOT_FUNCTIONS);
        return top_place(arena, root, fault->frames, TOP_FUNCTIONS, false);
    }
    if (fault->keying == KEYING_PAIR) {
        const char *one = top_place(arena, root, fault->frames, 1, true);
        const char *other = top_place(arena, root, own_frames(arena, target, fault, 1), 1, true);
        if (!*other || strcmp(one, other) == 0)
            return one;
        return strcmp(one, other) < 0 ? arena_printf(arena, "%s & %s", one, other)
                                      : arena_printf(arena, "%s & %s", other, one);
    }
    const char *cycle = fault->keying == KEYING_CYCLE ? cycle_place(arena, &fault->frames) : NULL;
    return cycle ? cycle : line_place(arena, root, fault);
}

void signature_assign(struct arena *arena, const char *root, const struct target *target,
                      struct fault *fault) {
    fault->place = place_of(arena, root, target, fault);
    if (!*fault->place)
        fault->place = arena_printf(arena, "target %s%s%s", target->name, fault->key ? " | " : "",
                                    fault->key ? fault->key : "");
    bool by_access = fault->access && strcmp(fault->family, "null-dereference") != 0;
    fault->signature = arena_printf(arena, "%s%s%s | %s", fault->family, by_access ? " " : "",
                                    by_access ? fault->access : "", fault->place);
    fault->id =
        arena_printf(arena, "%.*s", ID_DIGITS, digest_sha256(bytes_of(fault->signature)).hex);
    const char *detail = strcmp(fault->kind, "memory-growth") == 0
                             ? "kept over many inputs; no single one is to blame"
                             : fault->detail;
    fault->summary = arena_printf(arena, "%s%s%s%s%s", fault->kind, detail ? ", " : "",
                                  detail ? detail : "", fault->frames.count ? " in " : "",
                                  fault->frames.count ? fault->frames.items->function : "");
}
