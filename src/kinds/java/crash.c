#include "kinds/java/crash.h"

#include "base/files.h"
#include "base/text.h"
#include "config/tree.h"
#include "kinds/java/harnesses.h"

#define DETECTOR_PREFIX "com.code_intelligence.jazzer.api.FuzzerSecurityIssue"

enum { MAX_CAUSES = 32 };

struct reader {
    struct arena *arena;
    const char *root;
    struct strings files; /* of the project */
};

static bool is_own(const char *method) {
    static const char *const others[] = {"java.*",
                                         "javax.*",
                                         "jdk.*",
                                         "sun.*",
                                         "com.sun.proxy.*",
                                         "kotlin.*",
                                         "org.junit.*",
                                         "junit.*",
                                         "org.opentest4j.*",
                                         "org.assertj.*",
                                         "org.hamcrest.*",
                                         "com.google.common.truth.*",
                                         "com.code_intelligence.jazzer.*",
                                         "jaz.*",
                                         NULL};
    return !text_matches(method, others);
}

/* `\tat loader/module@1.0/com.example.Parser.parse(Parser.java:12)`. The frame's file is that of
 * the JVM, com/example/Parser.java, and its function Parser.parse. */
static bool read_frame(struct arena *arena, struct bytes line, struct frame *frame) {
    struct bytes call = bytes_until(bytes_after(line, "\tat "), "("),
                 place = bytes_until(bytes_after_last(line, "("), ")");
    if (!bytes_start(line, "\tat ") || !place.data)
        return false;
    bool is_hidden = bytes_contain(call, "/0x"); /* a class that the JVM has made */
    bool in_jdk = bytes_start(call, "java.") || bytes_start(call, "jdk.");
    char *method = arena_copy(arena, bytes_contain(call, "/") ? bytes_after_last(call, "/") : call);
    struct strings parts = bytes_split(arena, bytes_of(method), ".");
    size_t packages = parts.count > 2 ? parts.count - 2 : 0;
    const char *folder = strings_join(arena, (struct strings){parts.items, packages, 0}, "/");
    *frame = (struct frame){
        short_copy(arena, bytes_of(method + strnlen(method, strlen(folder) + (packages > 0)))),
        arena_printf(arena, "%s%s%s", folder, packages ? "/" : "",
                     arena_copy(arena, bytes_until(place, ":"))),
        "", (unsigned)bytes_number(bytes_after(place, ":"), 10),
        !is_hidden && !in_jdk && is_own(method)};
    if (!bytes_contain(place, "."))
        frame->file = NULL; /* "Native Method", "Unknown Source" */
    return true;
}

static void find_sources(const struct reader *reader, struct frames frames) {
    const char *name = NULL, *path = NULL;
    FOR_EACH(frame, frames) {
        if (!frame->own || !frame->file)
            continue;
        if (!name || strcmp(name, frame->file) != 0)
            path = java_find_source(reader->arena, reader->root, reader->files, name = frame->file);
        frame->file = path ? path : frame->file;
    }
}

/* A cause ends with "\t... 7 more": so many frames it shares with the exception around it. */
static void add_shared_frames(struct arena *arena, struct frames *frames, struct frames outer,
                              uint64_t count) {
    for (size_t i = count < outer.count ? outer.count - count : 0;
         i < outer.count && frames->count < MAX_FRAMES; i++)
        *LIST_PUSH(arena, frames) = outer.items[i];
}

/* The exception and its causes, outermost first, each with its first line for a title. */
static struct fault read_chain(struct arena *arena, struct bytes report) {
    struct fault chain = {0};
    struct bytes line = {0};
    struct frame frame;
    bytes_next_line(&report, &line);
    struct trace *trace = LIST_PUSH(arena, &chain);
    trace->title = arena_copy(arena, line);
    while (bytes_next_line(&report, &line) && !bytes_start(line, "DEDUP_TOKEN: ") &&
           !bytes_start(line, "== libFuzzer crashing input")) {
        if (bytes_start(line, "Caused by: ") && chain.count < MAX_CAUSES) {
            trace = LIST_PUSH(arena, &chain);
            trace->title = arena_copy(arena, bytes_after(line, ": "));
        } else if (bytes_start(line, "\t... ") && chain.count > 1) {
            add_shared_frames(arena, &trace->frames, trace[-1].frames,
                              bytes_number(bytes_after(line, "... "), 10));
        } else if (trace->frames.count < MAX_FRAMES && read_frame(arena, line, &frame)) {
            *LIST_PUSH(arena, &trace->frames) = frame;
        }
    }
    return chain;
}

static bool has_own_frame(struct frames frames) {
    FOR_EACH(frame, frames)
        if (frame->own)
            return true;
    return false;
}

/* Jazzer wraps errors of the JVM as if a detector had found them. */
static bool is_detection(const struct trace *trace) {
    return text_starts(trace->title, DETECTOR_PREFIX) &&
           !text_starts(trace->title, DETECTOR_PREFIX "Low: Stack overflow") &&
           !text_starts(trace->title, DETECTOR_PREFIX "Low: Out of memory");
}

/* A detector's report, or else the innermost cause that has a frame of the project's. */
static const struct trace *decisive_trace(struct fault chain) {
    const struct trace *chosen = chain.items;
    FOR_EACH(trace, chain) {
        if (is_detection(trace))
            return trace;
        if (has_own_frame(trace->frames) || text_starts(chosen->title, DETECTOR_PREFIX))
            chosen = trace;
    }
    return chosen;
}

static void classify(struct arena *arena, const struct trace *trace, struct fault *fault) {
    struct bytes type = bytes_until(bytes_of(trace->title), ": "),
                 message = bytes_trim(bytes_after(bytes_of(trace->title), ":"));
    const char *name =
        short_copy(arena, bytes_contain(type, ".") ? bytes_after_last(type, ".") : type);
    if (is_detection(trace) && message.size) {
        fault_set_kind(fault, short_copy(arena, bytes_until(message, ":")), CLASS_CHECK);
        message = bytes_trim(bytes_after(message, ":"));
    } else if (strcmp(name, "OutOfMemoryError") == 0) {
        fault_set_kind(fault, "out-of-memory", CLASS_OOM);
        fault->keying = KEYING_FUNCTION;
    } else {
        bool is_check = is_detection(trace) || bytes_start(type, "org.opentest4j.");
        fault_set_kind(fault, name, is_check ? CLASS_CHECK : CLASS_ABORT);
        fault->keying = strcmp(name, "StackOverflowError") == 0 ? KEYING_CYCLE : KEYING_LINE;
    }
    fault->detail = message.size ? short_copy(arena, message) : NULL;
}

/* Of the stacks of all threads, the one that runs the input. */
static struct frames running_stack(struct arena *arena, struct bytes threads) {
    struct frames frames = {0}, deepest = {0};
    struct frame frame;
    for (struct bytes line; bytes_next_line(&threads, &line);) {
        if (!read_frame(arena, line, &frame))
            frames = (struct frames){0};
        else if (strcmp(frame.function, "FuzzTargetRunner.runOne") == 0)
            return frames;
        else if (frames.count < MAX_FRAMES)
            *LIST_PUSH(arena, &frames) = frame;
        deepest = frames.count > deepest.count ? frames : deepest;
    }
    return deepest;
}

struct faults java_read_report(struct arena *arena, struct symbols *symbols,
                               const struct target *target, const struct death *death) {
    struct bytes threads = bytes_after_last(death->log, "\nStack traces of all JVM threads:\n"),
                 exception = bytes_after_last(death->log, "\n== Java Exception: ");
    struct faults faults = {0};
    struct trace trace;
    (void)target;
    bool hangs = threads.data && death->cause == CAUSE_HANG;
    if (!hangs && !(exception.data && death->cause == CAUSE_DEATH))
        return faults;
    struct fault *fault = LIST_PUSH(arena, &faults);
    if (hangs) {
        trace = (struct trace){"timeout", running_stack(arena, threads)};
        fault_set_kind(fault, "timeout", CLASS_HANG);
        fault->keying = KEYING_ROOT;
    } else {
        trace = *decisive_trace(read_chain(arena, exception));
        classify(arena, &trace, fault);
        trace.title = short_copy(arena, bytes_of(trace.title));
    }
    find_sources(&(struct reader){arena, symbols->root, tree_list_folder(arena, symbols->root)},
                 trace.frames);
    *LIST_PUSH(arena, fault) = trace;
    return faults;
}
