#include "kinds/javascript/crash.h"

#include "base/text.h"
#include "build/project_copy.h"

#define HEADING "\n== JavaScript "

enum { MAX_SAMPLES = 64 };

static bool is_of_assertion_library(const char *file) {
    static const char *const libraries[] = {"node_modules/chai/*",    "node_modules/expect/*",
                                            "node_modules/assert/*",  "node_modules/should/*",
                                            "node_modules/@vitest/*", NULL};
    return text_matches(file, libraries);
}

/* The name of a dependency's or a generated file, which is the same wherever it was put. */
static const char *portable_name(struct arena *arena, struct bytes path) {
    struct bytes in_package = bytes_after_last(path, "/node_modules/"),
                 in_copy = bytes_after_last(path, "/" PROJECT_COPY_NAME "/");
    return in_package.data ? arena_printf(arena, "node_modules/%s", arena_copy(arena, in_package))
                           : arena_copy(arena, in_copy.data ? in_copy : path);
}

/* `    at Parser.read (src/parser.ts:12)` */
static bool read_frame(struct arena *arena, struct bytes line, struct frame *frame) {
    struct bytes call = bytes_after(line, "    at "), place = bytes_after(call, " ("),
                 number = bytes_after_last(place, ":");
    if (!bytes_start(line, "    at ") || !number.data)
        return false;
    call.size -= place.size + strlen(" (");
    place.size -= number.size + strlen(":");
    const char *file = portable_name(arena, place);
    *frame = (struct frame){short_copy(arena, call),
                            file,
                            "",
                            (unsigned)bytes_number(number, 10),
                            !is_of_assertion_library(file),
                            .source = bytes_start(place, "/") ? arena_copy(arena, place) : NULL};
    return true;
}

/* From its title on. */
static void read_stack(struct arena *arena, struct bytes report, struct fault *fault) {
    struct bytes line = {0};
    struct frame frame;
    bytes_next_line(&report, &line);
    struct trace *trace = LIST_PUSH(arena, fault);
    trace->title = short_copy(arena, line);
    while (trace->frames.count < MAX_FRAMES && bytes_next_line(&report, &line) &&
           read_frame(arena, line, &frame))
        *LIST_PUSH(arena, &trace->frames) = frame;
}

static void read_samples(struct arena *arena, struct bytes log, struct fault *fault) {
    fault->keying = KEYING_SAMPLES;
    while (fault->count < MAX_SAMPLES && (log = bytes_after(log, HEADING)).data)
        if (bytes_start(log, "sample"))
            read_stack(arena, log, fault);
}

/* "TypeError: x is not a function", or a detector's "Path Traversal: in open()" */
static void read_error(struct arena *arena, struct bytes report, bool is_detection,
                       struct fault *fault) {
    struct bytes title = bytes_until(report, "\n"), message = bytes_trim(bytes_after(title, ":"));
    const char *type = short_copy(arena, bytes_until(title, ":"));
    bool is_check = is_detection || text_ends(type, "AssertionError");
    fault_set_kind(fault, type, is_check ? CLASS_CHECK : CLASS_ABORT);
    fault->detail = message.size ? short_copy(arena, message) : NULL;
    if (strcmp(type, "RangeError") == 0 && bytes_start(message, "Maximum call stack size")) {
        fault->keying = KEYING_CYCLE;
    } else if (strcmp(type, "RangeError") == 0 && bytes_contain(message, "allocation failed")) {
        fault_set_kind(fault, "out-of-memory", CLASS_OOM);
        fault->keying = KEYING_FUNCTION;
    }
    read_stack(arena, report, fault);
}

struct faults javascript_read_report(struct arena *arena, struct symbols *symbols,
                                     const struct target *target, const struct death *death) {
    struct bytes last_input = bytes_after_last(death->log, "\nRunning: "),
                 log = last_input.data ? last_input : death->log,
                 report = bytes_after_last(log, HEADING);
    struct fault fault = {0};
    struct faults faults = {0};
    (void)symbols, (void)target;
    bool died = death->cause == CAUSE_DEATH;
    if (death->cause == CAUSE_HANG) {
        fault_set_kind(&fault, "timeout", CLASS_HANG);
        read_samples(arena, log, &fault);
    } else if (died && (bytes_start(report, "exception: ") || bytes_start(report, "detector: "))) {
        read_error(arena, bytes_after(report, ": "), bytes_start(report, "detector"), &fault);
    } else if ((death->cause == CAUSE_MEMORY && death->executions <= 1) ||
               (died && (bytes_contain(log, "JavaScript heap out of memory") ||
                         bytes_contain(log, "# Fatal JavaScript invalid size error")))) {
        fault_set_kind(&fault, "out-of-memory", CLASS_OOM);
        read_samples(arena, log, &fault);
    }
    if (fault.kind)
        *LIST_PUSH(arena, &faults) = fault;
    return faults;
}
