#include "triage/diagnosis.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "fuzzgate.h"
#include "triage/tracebacks.h"

#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { MAX_TRACES = 64, DETAIL_MAX_BYTES = 160, NULL_PAGE_BYTES = 4096 };

/* The first row whose `text` is in a report's heading applies. */
struct kind {
    const char *text, *kind, *class, *family;
};

static const struct kind sanitizer_kinds[] = {
    {"stack-overflow", "stack-overflow", "memory", NULL},
    {"double-free", "double-free", "memory", NULL},
    {"attempting free", "bad-free", "memory", NULL},
    {"-buffer-", NULL, "memory", "out-of-bounds"},
    {"unknown-crash", "wild-access", "memory", "out-of-bounds"},
    {"container-overflow", NULL, "memory", "out-of-bounds"},
    {"negative-size-param", NULL, "memory", "out-of-bounds"},
    {"SEGV", "wild-access", "memory", "out-of-bounds"},
    {"BUS", "bus-error", "memory", "out-of-bounds"},
    {"ABRT", "abort", "abort", NULL},
    {"ILL", "trap", "abort", NULL},
    {"TRAP", "trap", "abort", NULL},
    {"FPE", "division-by-zero", "undefined", NULL},
    {"requested allocation size", "out-of-memory", "oom", NULL},
    {"out of memory", "out-of-memory", "oom", NULL},
    {"parameters overflow", "out-of-memory", "oom", NULL},
    {"data race", "data-race", "race", NULL},
    {"lock-order-inversion", NULL, "race", NULL},
    {"mutex", "mutex-misuse", "race", NULL},
    {"", NULL, "memory", NULL},
};

static const struct kind undefined_kinds[] = {
    {"out of bounds for type", "index-out-of-bounds", "memory", "out-of-bounds"},
    {"null pointer passed", "null-argument", "undefined", NULL},
    {"offset", "pointer-overflow", "undefined", NULL},
    {"null pointer", "null-dereference", "memory", NULL},
    {"signed integer overflow", "signed-integer-overflow", "undefined", NULL},
    {"negation of", "signed-integer-overflow", "undefined", NULL},
    {"division of", "signed-integer-overflow", "undefined", NULL},
    {"unsigned integer overflow", "unsigned-integer-overflow", "undefined", NULL},
    {"division by zero", "division-by-zero", "undefined", NULL},
    {"shift", "invalid-shift", "undefined", NULL},
    {"misaligned", "misaligned-access", "undefined", NULL},
    {"pointer index expression", "pointer-overflow", "undefined", NULL},
    {"outside the range", "float-cast-overflow", "undefined", NULL},
    {"not a valid value", "invalid-value", "undefined", NULL},
    {"unreachable", "unreachable", "undefined", NULL},
    {"without returning a value", "missing-return", "undefined", NULL},
    {"variable length array", "invalid-array-size", "undefined", NULL},
    {"", "undefined-behaviour", "undefined", NULL},
};

const char *short_copy(struct arena *arena, struct bytes text) {
    text = bytes_trim(bytes_until(text, "\n"));
    if (text.size <= DETAIL_MAX_BYTES)
        return arena_copy(arena, text);
    return arena_printf(arena, "%.*s...", DETAIL_MAX_BYTES, text.data);
}

void fault_set_kind(struct fault *fault, const char *kind, const char *class) {
    fault->kind = fault->family = *kind ? kind : "crash";
    fault->class = class;
}

static void classify(struct arena *arena, struct fault *fault, const struct kind *row,
                     struct bytes heading) {
    while (*row->text && !bytes_contain(heading, row->text))
        row++;
    fault_set_kind(fault, row->kind ? row->kind : short_copy(arena, bytes_until(heading, " :")),
                   row->class);
    fault->family = row->family ? row->family : fault->kind;
}

/* A line such as `    #3 0x4f1234  (/path/program+0x4f1234)`. */
static bool parse_frame(struct symbols *symbols, struct bytes line, uint64_t *depth,
                        struct frames *frames) {
    char module[PATH_MAX];
    line = bytes_trim(line);
    struct bytes path = bytes_after(line, " ("), offset = {0};
    if (line.size < 2 || line.data[0] != '#' || !isdigit((unsigned char)line.data[1]) || !path.data)
        return false;
    for (struct bytes next = path; (next = bytes_after(next, "+0x")).data;)
        offset = next;
    size_t size = offset.data ? (size_t)(offset.data - path.data) - 3 : 0;
    if (!offset.data || size >= sizeof module)
        return false;
    memcpy(module, path.data, size);
    module[size] = '\0';
    *depth = bytes_number(bytes_after(line, "#"), 10);
    *frames = symbols_lookup(symbols, module, bytes_number(offset, 16));
    return true;
}

static void read_traces(struct arena *arena, struct symbols *symbols, struct bytes report,
                        struct fault *fault) {
    struct bytes line, title = {0};
    struct trace *trace = NULL;
    struct frames frames;
    bool below_harness = false;
    for (uint64_t depth; bytes_next_line(&report, &line);) {
        if (!parse_frame(symbols, line, &depth, &frames)) {
            if (bytes_trim(line).size && !bytes_contain(line, "Hint: ") &&
                !bytes_contain(line, "note: "))
                title = bytes_contain(line, "==") && bytes_after(bytes_after(line, "=="), "==").data
                            ? bytes_after(bytes_after(line, "=="), "==")
                            : line;
            continue;
        }
        if (depth == 0 || !trace) {
            if (fault->count == MAX_TRACES)
                return;
            trace = LIST_PUSH(arena, fault);
            trace->title = short_copy(arena, title);
            below_harness = false;
        }
        for (size_t i = 0; i < frames.count && !below_harness && trace->frames.count < MAX_FRAMES;
             i++) {
            *LIST_PUSH(arena, &trace->frames) = frames.items[i];
            below_harness = strcmp(frames.items[i].function, HARNESS_FUNCTION) == 0;
        }
    }
}

static bool is_heading(struct bytes line) {
    return (bytes_contain(line, ": runtime error: ") && !bytes_contain(line, "panic: ")) ||
           bytes_contain(line, "ERROR: libFuzzer: ") ||
           (bytes_contain(line, "Sanitizer: ") &&
            (bytes_contain(line, "ERROR: ") || bytes_contain(line, "WARNING: ")) &&
            !bytes_contain(line, "failed to")) ||
           (bytes_start(line, ENGINE_TAG) && !bytes_contain(line, " sample") &&
            !bytes_contain(line, " leak"));
}

/* From the last heading on: a target may print anything before it dies. */
static struct bytes last_report(struct bytes log) {
    struct bytes rest = log, line, report = {log.data + log.size, 0};
    while (bytes_next_line(&rest, &line))
        if (is_heading(line))
            report = (struct bytes){line.data, (size_t)(log.data + log.size - line.data)};
    return report;
}

/* What follows the last `marker` in the final lines before a report. */
static struct bytes last_words(struct bytes log, struct bytes report, const char *marker) {
    size_t size = (size_t)(report.data - log.data), reach = size < 2048 ? size : 2048;
    return bytes_after_last((struct bytes){report.data - reach, reach}, marker);
}

/* "thread 'main' panicked at src/row.rs:91:5:", and the message on the next line. */
static void explain_panic(struct arena *arena, struct fault *fault, struct bytes place) {
    struct bytes file = bytes_until(place, ":\n");
    fault->kind = "panic";
    fault->detail = short_copy(arena, bytes_after(place, "\n"));
    fault->reported_file = path_name(arena_copy(arena, file));
    fault->reported_line = (unsigned)bytes_number(bytes_after(place, ":"), 10);
}

static void explain_abort(struct arena *arena, struct fault *fault, struct bytes log,
                          struct bytes report) {
    struct bytes assertion = last_words(log, report, ": Assertion "),
                 type = last_words(log, report, "throwing an instance of '");
    struct bytes panic = bytes_after_last(
        (struct bytes){log.data, (size_t)(report.data - log.data)}, " panicked at ");
    struct bytes check = last_words(log, report, FUZZGATE_CHECK_TAG);
    if (check.data) {
        fault_set_kind(fault, "failed check", "check");
        fault->detail = short_copy(arena, check);
        fault->family = arena_printf(arena, "check %s", short_copy(arena, bytes_until(check, ":")));
    } else if (last_words(log, report, "memory allocation of ").data) {
        fault_set_kind(fault, "out-of-memory", "oom");
    } else if (panic.data) {
        explain_panic(arena, fault, panic);
    } else if (assertion.data) {
        assertion = bytes_until(assertion, "\n");
        assertion.size -= assertion.size && assertion.data[assertion.size - 1] == '.';
        fault->kind = "assertion";
        fault->detail = short_copy(arena, assertion);
    } else if (type.data) {
        fault->kind = "uncaught exception";
        fault->detail = short_copy(arena, bytes_until(type, "'"));
    }
}

static void read_undefined(struct arena *arena, struct fault *fault, struct bytes heading) {
    static const char marker[] = ": runtime error: ";
    struct bytes message = bytes_after(heading, marker);
    char *place = arena_copy(
        arena, (struct bytes){heading.data, heading.size - message.size - strlen(marker)});
    classify(arena, fault, undefined_kinds, message);
    fault->detail = short_copy(arena, bytes_start(message, "signed integer overflow: ")
                                          ? bytes_after(message, ": ")
                                          : message);
    char *name = (char *)path_name(place), *colon = strchr(name, ':');
    if (colon) {
        *colon = '\0';
        fault->reported_file = name;
        fault->reported_line = (unsigned)strtoul(colon + 1, NULL, 10);
    }
}

static void read_sanitizer(struct arena *arena, struct fault *fault, struct bytes heading,
                           struct bytes report) {
    struct bytes message = bytes_after(heading, "Sanitizer: "), start = bytes_until(report, "#");
    classify(arena, fault, sanitizer_kinds, message);
    if (bytes_contain(heading, "WARNING: ThreadSanitizer") &&
        !bytes_contain(message, "use-after-free")) {
        fault->class = "race";
        fault->keying = KEYING_PAIR;
        return;
    }
    fault->access = bytes_contain(start, "WRITE ")  ? "write"
                    : bytes_contain(start, "READ ") ? "read"
                                                    : NULL;
    struct bytes size = bytes_after(start, " of size ");
    if (fault->access)
        fault->detail = size.data ? arena_printf(arena, "%s of %llu", fault->access,
                                                 (unsigned long long)bytes_number(size, 10))
                                  : fault->access;
    struct bytes address = bytes_after(message, "SEGV on unknown address 0x");
    if (address.data && bytes_number(address, 16) < NULL_PAGE_BYTES &&
        !bytes_contain(start, "high value address"))
        fault_set_kind(fault, "null-dereference", "memory");
}

static void read_signal(struct arena *arena, struct fault *fault, int number) {
    const char *name = sigabbrev_np(number);
    if (number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL ||
        number == SIGTRAP || number == SIGFPE)
        classify(arena, fault, sanitizer_kinds, bytes_of(name));
    else
        fault_set_kind(fault, name ? arena_printf(arena, "SIG%s", name) : "signal", "abort");
}

static struct faults split_leaks(struct arena *arena, const struct fault *whole) {
    struct faults faults = {0};
    for (size_t i = 0; i < whole->count; i++) {
        /* Blocks that only point at each other have no direct leak. */
        if (i > 0 && !text_starts(whole->items[i].title, "Direct"))
            continue;
        struct fault *fault = LIST_PUSH(arena, &faults);
        *fault = (struct fault){.items = &whole->items[i], .count = 1};
        fault_set_kind(fault, "leak", "leak");
        uint64_t size = bytes_number(bytes_after(bytes_of(whole->items[i].title), " of "), 10);
        fault->detail =
            arena_printf(arena, "%llu byte%s allocated", (unsigned long long)size, plural(size));
    }
    return faults;
}

static void read_death(struct arena *arena, struct fault *fault, struct death death,
                       struct bytes report) {
    struct bytes heading = bytes_until(report, "\n");
    if (bytes_start(heading, ENGINE_TAG "stack-overflow"))
        fault_set_kind(fault, "stack-overflow", "memory");
    else if (bytes_start(heading, ENGINE_TAG "signal"))
        read_signal(arena, fault, (int)bytes_number(bytes_after(heading, "signal "), 10));
    else if (bytes_contain(heading, ": runtime error: "))
        read_undefined(arena, fault, heading);
    else if (bytes_contain(heading, "Sanitizer: "))
        read_sanitizer(arena, fault, heading, report);
    else if (bytes_contain(heading, "libFuzzer: deadly signal"))
        fault_set_kind(fault, "abort", "abort");
    else if (WIFSIGNALED(death.wait_status))
        read_signal(arena, fault, WTERMSIG(death.wait_status));
    else {
        fault_set_kind(fault, "exit", "abort");
        fault->detail =
            arena_printf(arena, "the process %s", describe_ending(arena, death.wait_status));
    }
    if (strcmp(fault->kind, "abort") == 0)
        explain_abort(arena, fault, death.log, report);
    if (strcmp(fault->kind, "stack-overflow") == 0)
        fault->keying = KEYING_CYCLE;
    if (strcmp(fault->class, "oom") == 0)
        fault->keying = KEYING_FUNCTION;
}

/* Where no keeper has watched the process, its report gives the cause. */
static enum cause cause_of(struct death death, struct bytes heading) {
    if (death.cause != CAUSE_DEATH)
        return death.cause;
    if (bytes_contain(heading, "LeakSanitizer: detected"))
        return CAUSE_LEAK;
    if (bytes_contain(heading, "libFuzzer: timeout"))
        return CAUSE_HANG;
    return bytes_contain(heading, "libFuzzer: out-of-memory") ||
                   bytes_start(heading, ENGINE_TAG "out-of-memory")
               ? CAUSE_MEMORY
               : CAUSE_DEATH;
}

struct faults diagnose(struct arena *arena, struct symbols *symbols, struct death death) {
    struct fault fault = {0};
    struct faults faults = {0};
    struct bytes report = last_report(death.log),
                 samples = bytes_after(death.log, ENGINE_TAG "sample");
    struct bytes heading = bytes_until(report, "\n");
    if (cause_of(death, heading) != death.cause)
        death = (struct death){cause_of(death, heading), death.wait_status, death.log, 1,
                               death.has_tracebacks};
    bool told = death.has_tracebacks && death.cause != CAUSE_MEMORY && death.cause != CAUSE_LEAK &&
                (!bytes_contain(heading, "Sanitizer: ") || death.cause == CAUSE_HANG) &&
                traceback_read(arena, symbols->root, death.log, &fault);
    if (death.cause == CAUSE_HANG) {
        fault =
            (struct fault){.items = fault.items, .count = fault.count, .capacity = fault.capacity};
        fault_set_kind(&fault, "timeout", "hang");
        fault.keying = samples.data ? KEYING_SAMPLES : KEYING_ROOT;
        report = samples.data ? samples : report;
    } else if (death.cause == CAUSE_MEMORY) {
        fault_set_kind(&fault, death.executions > 1 ? "memory-growth" : "out-of-memory", "oom");
        fault.keying = death.executions > 1 ? KEYING_TARGET : KEYING_FUNCTION;
        report = bytes_contain(heading, "out-of-memory") ? report : samples;
    } else if (death.cause == CAUSE_SLOW) {
        fault_set_kind(&fault, "slow-input", "slow");
        fault.keying = KEYING_TARGET;
    } else if (death.cause == CAUSE_LEAK) {
        fault_set_kind(&fault, "leak", "leak");
    } else if (death.cause == CAUSE_EXIT) {
        fault_set_kind(&fault, "exit", "abort");
        fault.detail =
            arena_printf(arena, "status %s", short_copy(arena, bytes_after(report, "exit ")));
    } else if (!told) {
        read_death(arena, &fault, death, report);
    }
    if (!told)
        read_traces(arena, symbols, report, &fault);
    if (death.cause == CAUSE_LEAK && fault.count)
        return split_leaks(arena, &fault);
    *LIST_PUSH(arena, &faults) = fault;
    return faults;
}

void symbolise_log(struct symbols *symbols, struct bytes log, struct buffer *out) {
    struct frames frames;
    size_t number = 0;
    uint64_t depth;
    bool below_harness = false;
    for (struct bytes line; bytes_next_line(&log, &line);) {
        if (!parse_frame(symbols, line, &depth, &frames)) {
            buffer_add(out, line);
            buffer_add_text(out, "\n");
            continue;
        }
        number = depth ? number : 0;
        below_harness &= depth > 0;
        for (const struct frame *frame = frames.items; frame < LIST_END(&frames) && !below_harness;
             frame++) {
            below_harness = strcmp(frame->function, HARNESS_FUNCTION) == 0;
            if (frame->file)
                buffer_printf(out, "    #%zu %s %s:%u\n", number++, frame->function, frame->file,
                              frame->line);
            else
                buffer_printf(out, "    #%zu %s (%s)\n", number++, frame->function,
                              path_name(frame->module));
        }
    }
}
