#include "triage/signature.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "core/attribution.h"
#include "runner/kind_running.h"
#include "triage/source_text.h"

#include <ctype.h>
#include <fnmatch.h>

enum { ROOT_FUNCTIONS = 2, CYCLE_MIN_REPEATS = 3 };

/* A loop whose lines were each sampled this often has no other that takes much of its time. */
enum { STEADY_SAMPLES = 6 };

/* Users have ids of version 1 in known.yaml and in their notes, so a fault gets both. */
struct scheme {
    struct arena *arena;
    const char *root;
    size_t functions; /* from the faulty one down */
    bool with_comments;
    bool whole_cycle; /* or only the function at its centre */
};

static bool is_ignored(const struct target *target, const struct frame *frame) {
    return text_matches(frame->function, target->ignore_frames.items) ||
           (frame->file && text_matches(frame->file, target->ignore_frames.items));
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
    bool aborts = fault->class == CLASS_ABORT;
    if (!aborts && fault->class != CLASS_LEAK && fault->class != CLASS_OOM)
        return false;
    /* A system library allocates on behalf of its caller. */
    const char *module = or_empty(frame->module);
    if (!aborts && !frame->file && (text_starts(module, "/usr/") || text_starts(module, "/lib")))
        return true;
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

/* Outside the project, folders differ from one machine to the next. */
static const char *file_of(const struct frame *frame) {
    return !frame->file ? "" : frame->file[0] == '/' ? path_name(frame->file) : frame->file;
}

static const char *code_at(const struct scheme *scheme, const struct frame *frame) {
    return source_line(scheme->arena, scheme->root, frame, scheme->with_comments);
}

static const char *top_place(const struct scheme *scheme, struct frames frames, size_t most,
                             bool with_line) {
    struct arena *arena = scheme->arena;
    struct strings functions = {0};
    if (!frames.count)
        return "";
    /* How deep a recursion had gone is chance. */
    for (size_t i = 0; i < frames.count && functions.count < most; i++)
        strings_add_once(arena, &functions, frames.items[i].function);
    const char *place = arena_printf(arena, "%s | %s", strings_join(arena, functions, " < "),
                                     file_of(frames.items));
    return with_line ? arena_printf(arena, "%s | %s", place, code_at(scheme, frames.items)) : place;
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

/* A recursive parser has a cycle for each construct that nests, and all of them go through one
 * function. That is the one which its file calls in the most places. */
static size_t centre_of(const struct scheme *scheme, struct frames cycle) {
    size_t best = 0, most = 0;
    for (size_t i = 0; i < cycle.count; i++) {
        size_t calls = source_calls(scheme->root, &cycle.items[i]);
        if (calls > most ||
            (calls == most && strcmp(cycle.items[i].function, cycle.items[best].function) < 0)) {
            best = i;
            most = calls;
        }
    }
    return best;
}

/* The functions of the shortest cycle, sorted: the stack can run out at any point of it, or in a
 * leaf that it calls. Returns NULL if there is no cycle, and else moves `frames` to it. */
static const char *cycle_place(const struct scheme *scheme, struct frames *frames) {
    struct arena *arena = scheme->arena;
    const char *best = NULL;
    size_t best_length = SIZE_MAX, best_at = 0;
    for (size_t at = 0; at < frames->count; at++) {
        size_t next = 0, repeats = 0;
        for (size_t i = frames->count; i-- > 0;) {
            repeats += same_function(*frames, at, i);
            next = i > at && same_function(*frames, at, i) ? i : next;
        }
        if (repeats < CYCLE_MIN_REPEATS || !next || next - at > best_length)
            continue;
        struct strings names = {0};
        for (size_t i = at; i < next; i++)
            STRINGS_PRINTF(arena, &names, "%s %s", frames->items[i].function,
                           file_of(&frames->items[i]));
        strings_sort(&names);
        const char *place = strings_join(arena, names, ", ");
        if (next - at < best_length || strcmp(place, best) < 0) {
            best = place;
            best_length = next - at;
            best_at = at;
        }
    }
    if (!best)
        return NULL;
    *frames = without_top(*frames, best_at);
    if (scheme->whole_cycle)
        return best;
    *frames = without_top(*frames, centre_of(scheme, (struct frames){frames->items, best_length}));
    return top_place(scheme, *frames, 1, false);
}

static const char *line_place(const struct scheme *scheme, struct fault *fault) {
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
        helper_line = helper_line ? helper_line : code_at(scheme, frames->items);
        *frames = without_top(*frames, 1);
    }
    const char *place = top_place(scheme, *frames, scheme->functions, fault->keying == KEYING_LINE);
    return helper_line && fault->keying == KEYING_LINE
               ? arena_printf(scheme->arena, "%s | %s", place, helper_line)
               : place;
}

static const char *pair_place(const struct scheme *scheme, struct frames first,
                              struct frames second) {
    const char *one = top_place(scheme, first, 1, true),
               *other = top_place(scheme, second, 1, true);
    if (!*other || strcmp(one, other) == 0)
        return one;
    return strcmp(one, other) < 0 ? arena_printf(scheme->arena, "%s & %s", one, other)
                                  : arena_printf(scheme->arena, "%s & %s", other, one);
}

/* Empty if the fault has no frames of the project's. */
static const char *place_of(const struct scheme *scheme, const struct target *target,
                            struct fault *fault) {
    struct arena *arena = scheme->arena;
    const char *cycle;
    fault->frames = own_frames(arena, target, fault, 0);
    switch (fault->keying) {
    case KEYING_TARGET:
        fault->frames = (struct frames){0};
        return "";
    case KEYING_SAMPLES:
        fault->frames = common_frames(arena, target, fault);
        return top_place(scheme, fault->frames, scheme->functions, false);
    case KEYING_ROOT:
        if (fault->frames.count > ROOT_FUNCTIONS)
            fault->frames = without_top(fault->frames, fault->frames.count - ROOT_FUNCTIONS);
        return top_place(scheme, fault->frames, ROOT_FUNCTIONS, false);
    case KEYING_PAIR:
        return pair_place(scheme, fault->frames, own_frames(arena, target, fault, 1));
    case KEYING_CYCLE:
        cycle = cycle_place(scheme, &fault->frames);
        return cycle ? cycle : line_place(scheme, fault);
    default:
        return line_place(scheme, fault);
    }
}

static void identify(const struct scheme *scheme, const struct target *target,
                     struct fault *fault) {
    struct arena *arena = scheme->arena;
    fault->place = place_of(scheme, target, fault);
    if (!*fault->place)
        fault->place = arena_printf(arena, "target %s%s%s", target->name, fault->key ? " | " : "",
                                    or_empty(fault->key));
    bool by_access = fault->access && strcmp(fault->family, "null-dereference") != 0;
    fault->signature = arena_printf(arena, "%s%s%s | %s", fault->family, by_access ? " " : "",
                                    by_access ? fault->access : "", fault->place);
    fault->id =
        arena_printf(arena, "%.*s", ID_DIGITS, digest_sha256(bytes_of(fault->signature)).hex);
}

/* The samples of a hang can come from several lines of the caller. */
static const char *caller_of(const struct scheme *scheme, const struct fault *fault) {
    if (fault->keying != KEYING_LINE && fault->keying != KEYING_FUNCTION &&
        fault->keying != KEYING_SAMPLES)
        return NULL;
    for (size_t i = 1; i < fault->frames.count; i++) {
        const struct frame *frame = &fault->frames.items[i];
        if (!same_function(fault->frames, 0, i))
            return fault->keying == KEYING_SAMPLES
                       ? frame->function
                       : arena_printf(scheme->arena, "%s | %s", frame->function,
                                      source_code(scheme->arena, scheme->root, frame));
    }
    return NULL;
}

static void note_sampled_lines(const struct scheme *scheme, const struct target *target,
                               struct fault *fault) {
    unsigned *counts = arena_take(scheme->arena, fault->count * sizeof *counts);
    for (size_t i = 0; i < fault->count; i++) {
        struct frames sample = own_frames(scheme->arena, target, fault, i);
        if (sample.count < fault->frames.count)
            continue;
        const char *code = source_code(scheme->arena, scheme->root,
                                       &sample.items[sample.count - fault->frames.count]);
        strings_add_once(scheme->arena, &fault->lines, code);
        counts[text_index(code, fault->lines.items)]++;
    }
    fault->lines_are_steady = true;
    for (size_t i = 0; i < fault->lines.count; i++)
        fault->lines_are_steady &= counts[i] >= STEADY_SAMPLES;
}

/* Memory that fills up is sampled anywhere, but one allocation that is too large has its line. */
static void note_lines(const struct scheme *scheme, const struct target *target,
                       struct fault *fault) {
    if (fault->keying == KEYING_SAMPLES) {
        note_sampled_lines(scheme, target, fault);
    } else if (fault->keying == KEYING_FUNCTION && !text_ends(fault->items->title, "sample")) {
        strings_add(scheme->arena, &fault->lines,
                    source_code(scheme->arena, scheme->root, fault->frames.items));
        fault->lines_are_steady = true;
    }
}

static bool is_harness_check(const struct fault *fault) {
    if ((fault->class != CLASS_ABORT && fault->class != CLASS_CHECK) || !fault->frames.count)
        return false;
    return strcmp(file_of(fault->frames.items),
                  file_of(&fault->frames.items[fault->frames.count - 1])) == 0;
}

void signature_assign(struct arena *arena, const char *root, const struct target *target,
                      struct fault *fault) {
    const struct scheme first = {arena, root, 3, .with_comments = true, .whole_cycle = true},
                        second = {arena, root, 1};
    struct fault former = *fault;
    former.key = fault->former_key ? fault->former_key : fault->key;
    identify(&first, target, &former);
    fault->former_id = former.id;
    identify(&second, target, fault);
    const struct frame *top = fault->frames.count ? fault->frames.items : NULL;
    fault->location =
        (struct location){top ? top->function : "", top ? file_of(top) : "",
                          top && fault->keying == KEYING_LINE ? source_code(arena, root, top) : ""};
    fault->caller = fault->circumstance ? fault->circumstance : caller_of(&second, fault);
    if (top)
        note_lines(&second, target, fault);
    fault->is_harness_check = is_harness_check(fault);
    const char *detail = strcmp(fault->kind, "memory-growth") == 0
                             ? "kept over many inputs; no single one is to blame"
                             : fault->detail;
    fault->summary = arena_printf(arena, "%s%s%s%s%s", fault->kind, detail ? ", " : "",
                                  or_empty(detail), top ? " in " : "", top ? top->function : "");
}

struct faults faults_of_death(struct arena *arena, struct symbols *symbols,
                              const struct target *target, struct death death) {
    const struct kind_running *kind = running_of(target);
    death.has_tracebacks = kind->has_tracebacks;
    struct faults faults =
        kind->read_report ? kind->read_report(arena, symbols, target, &death) : (struct faults){0};
    if (!faults.count)
        faults = diagnose(arena, symbols, death);
    for (size_t i = 0; i < faults.count; i++)
        signature_assign(arena, symbols->root, target, &faults.items[i]);
    return faults_distinct(arena, faults);
}

struct faults faults_of_trial(struct arena *arena, struct symbols *symbols,
                              const struct target *target, const struct observation *seen) {
    struct death death = {seen->cause, seen->wait_status, seen->log, seen->executions};
    return seen->result == TRIAL_FAULT ? faults_of_death(arena, symbols, target, death)
                                       : (struct faults){0};
}
