#include "runner/diagnosis.h"

#include "base/files.h"
#include "base/text.h"
#include "fuzzgate.h"
#include "os/kernel.h"
#include "os/process.h"
#include "runner/allocation_stacks.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { MAX_REPORTS = 64, MAX_TRACES = 64, NULL_PAGE_BYTES = 4096 };

/* The first row whose `text` is in a report's heading applies. */
struct kind {
    const char *text, *kind;
    enum fault_class class;
    const char *family;
};

static const struct kind sanitizer_kinds[] = {
    {"stack-overflow", "stack-overflow", CLASS_MEMORY, NULL},
    {"double-free", "double-free", CLASS_MEMORY, NULL},
    {"attempting free", "bad-free", CLASS_MEMORY, NULL},
    {"-buffer-", NULL, CLASS_MEMORY, "out-of-bounds"},
    {"unknown-crash", "wild-access", CLASS_MEMORY, "out-of-bounds"},
    {"container-overflow", NULL, CLASS_MEMORY, "out-of-bounds"},
    {"negative-size-param", NULL, CLASS_MEMORY, "out-of-bounds"},
    {"SEGV", "wild-access", CLASS_MEMORY, "out-of-bounds"},
    {"BUS", "bus-error", CLASS_MEMORY, "out-of-bounds"},
    {"ABRT", "abort", CLASS_ABORT, NULL},
    {"ILL", "trap", CLASS_ABORT, NULL},
    {"TRAP", "trap", CLASS_ABORT, NULL},
    {"FPE", "division-by-zero", CLASS_UNDEFINED, NULL},
    {"requested allocation size", "out-of-memory", CLASS_OOM, NULL},
    {"out of memory", "out-of-memory", CLASS_OOM, NULL},
    {"parameters overflow", "out-of-memory", CLASS_OOM, NULL},
    {"data race", "data-race", CLASS_RACE, NULL},
    {"lock-order-inversion", NULL, CLASS_RACE, NULL},
    {"mutex", "mutex-misuse", CLASS_RACE, NULL},
    {"", NULL, CLASS_MEMORY, NULL},
};

static const struct kind undefined_kinds[] = {
    {"out of bounds for type", "index-out-of-bounds", CLASS_MEMORY, "out-of-bounds"},
    {"null pointer passed", "null-argument", CLASS_UNDEFINED, NULL},
    {"offset", "pointer-overflow", CLASS_UNDEFINED, NULL},
    {"null pointer", "null-dereference", CLASS_MEMORY, NULL},
    {"signed integer overflow", "signed-integer-overflow", CLASS_UNDEFINED, NULL},
    {"negation of", "signed-integer-overflow", CLASS_UNDEFINED, NULL},
    {"division of", "signed-integer-overflow", CLASS_UNDEFINED, NULL},
    {"unsigned integer overflow", "unsigned-integer-overflow", CLASS_UNDEFINED, NULL},
    {"division by zero", "division-by-zero", CLASS_UNDEFINED, NULL},
    {"shift", "invalid-shift", CLASS_UNDEFINED, NULL},
    {"misaligned", "misaligned-access", CLASS_UNDEFINED, NULL},
    {"pointer index expression", "pointer-overflow", CLASS_UNDEFINED, NULL},
    {"outside the range", "float-cast-overflow", CLASS_UNDEFINED, NULL},
    {"not a valid value", "invalid-value", CLASS_UNDEFINED, NULL},
    {"unreachable", "unreachable", CLASS_UNDEFINED, NULL},
    {"without returning a value", "missing-return", CLASS_UNDEFINED, NULL},
    {"variable length array", "invalid-array-size", CLASS_UNDEFINED, NULL},
    {"", "undefined-behaviour", CLASS_UNDEFINED, NULL},
};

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
    struct bytes path = bytes_after(line, " (");
    if (line.size < 2 || line.data[0] != '#' || !isdigit((unsigned char)line.data[1]) || !path.data)
        return false;
    struct bytes offset = bytes_after_last(path, "+0x");
    size_t size = offset.data ? (size_t)(offset.data - path.data) - 3 : 0;
    if (!offset.data || size >= sizeof module)
        return false;
    memcpy(module, path.data, size);
    module[size] = '\0';
    *depth = bytes_number(bytes_after(line, "#"), 10);
    *frames = symbols_lookup(symbols, module, bytes_number(offset, 16));
    return true;
}

/* A callback of LLVMFuzzerRunDriver has any name, so the engine's call of it ends its trace. */
static bool ends_trace(const struct frame *frame) {
    FOR_EACH_RUNTIME(runtime)
        if (text_matches(frame->function, runtime->harness_callers))
            return true;
    return strcmp(frame->function, HARNESS_FUNCTION) == 0 ||
           (!frame->own && strcmp(frame->function, "harness_call") == 0);
}

static void read_traces(struct arena *arena, struct symbols *symbols, struct bytes report,
                        struct fault *fault) {
    struct bytes line, title = {0};
    struct trace *trace = NULL;
    struct frames frames;
    bool below_harness = false;
    for (uint64_t depth; bytes_next_line(&report, &line);) {
        if (!parse_frame(symbols, line, &depth, &frames)) {
            struct bytes after_pid = bytes_after(bytes_after(line, "=="), "==");
            if (bytes_trim(line).size && !bytes_contain(line, "Hint: ") &&
                !bytes_contain(line, "note: "))
                title = after_pid.data ? after_pid : line;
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
            below_harness = ends_trace(&frames.items[i]);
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
static struct bytes said_before(struct bytes log, struct bytes report, const char *marker) {
    size_t size = (size_t)(report.data - log.data), reach = size < 2048 ? size : 2048;
    return bytes_after_last((struct bytes){report.data - reach, reach}, marker);
}

static bool explained_by_runtime(struct arena *arena, struct bytes before_report,
                                 struct fault *fault) {
    FOR_EACH_RUNTIME(runtime)
        if (runtime->explain_abort && runtime->explain_abort(arena, before_report, fault))
            return true;
    return false;
}

static void explain_abort(struct arena *arena, struct fault *fault, struct bytes log,
                          struct bytes report) {
    struct bytes assertion = said_before(log, report, ": Assertion "),
                 type = said_before(log, report, "throwing an instance of '");
    struct bytes before_report = {log.data, (size_t)(report.data - log.data)};
    struct bytes check = said_before(log, report, FUZZGATE_CHECK_TAG);
    if (check.data) {
        fault_set_kind(fault, "failed check", CLASS_CHECK);
        fault->detail = short_copy(arena, check);
        fault->family = arena_printf(arena, "check %s", short_copy(arena, bytes_until(check, ":")));
    } else if (said_before(log, report, "memory allocation of ").data) {
        fault_set_kind(fault, "out-of-memory", CLASS_OOM);
    } else if (explained_by_runtime(arena, before_report, fault)) {
        return;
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
    fault->recoverable = true;
    /* It does not say whether the element is read or written. */
    fault->damages = strcmp(fault->family, "out-of-bounds") == 0;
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
        fault->class = CLASS_RACE;
        fault->keying = KEYING_PAIR;
        return;
    }
    fault->access = bytes_contain(start, "WRITE ")  ? "write"
                    : bytes_contain(start, "READ ") ? "read"
                                                    : NULL;
    struct bytes size = bytes_after(start, " of size ");
    if (fault->access)
        fault->detail =
            size.data ? arena_printf(arena, "%s of %" PRIu64, fault->access, bytes_number(size, 10))
                      : fault->access;
    fault->address = bytes_number(bytes_after(message, "on address 0x"), 16);
    if (bytes_contain(message, "use-after-free"))
        fault->freed_block = bytes_number(bytes_after(report, "-byte region [0x"), 16);
    fault->recoverable = !bytes_contain(message, "on unknown address") &&
                         fault->class == CLASS_MEMORY && !bytes_contain(message, "stack-overflow");
    fault->damages = fault->recoverable &&
                     (bytes_contain(start, "WRITE ") || bytes_contain(message, "attempting "));
    struct bytes address = bytes_after(message, "SEGV on unknown address 0x");
    if (address.data && bytes_number(address, 16) < NULL_PAGE_BYTES &&
        !bytes_contain(start, "high value address"))
        fault_set_kind(fault, "null-dereference", CLASS_MEMORY);
}

static void read_signal(struct arena *arena, struct fault *fault, int number) {
    const char *name = signal_name(number);
    if (number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL ||
        number == SIGTRAP || number == SIGFPE)
        classify(arena, fault, sanitizer_kinds, bytes_of(name));
    else
        fault_set_kind(fault, name ? arena_printf(arena, "SIG%s", name) : "signal", CLASS_ABORT);
}

static struct faults split_leaks(struct arena *arena, const struct fault *whole) {
    struct faults faults = {0};
    for (size_t i = 0; i < whole->count; i++) {
        /* Blocks that only point at each other have no direct leak. */
        if (i > 0 && !text_starts(whole->items[i].title, "Direct"))
            continue;
        struct fault *fault = LIST_PUSH(arena, &faults);
        *fault = (struct fault){.items = &whole->items[i], .count = 1};
        fault_set_kind(fault, "leak", CLASS_LEAK);
        uint64_t size = bytes_number(bytes_after(bytes_of(whole->items[i].title), " of "), 10);
        fault->detail = arena_printf(arena, "%" PRIu64 " byte%s allocated", size, plural(size));
    }
    return faults;
}

/* glibc says so when it finds its heap or a stack overwritten. */
static bool reports_damage(struct bytes log, struct bytes report) {
    static const char *const words[] = {"malloc(): ",
                                        "free(): ",
                                        "realloc(): ",
                                        "munmap_chunk(): ",
                                        "malloc_consolidate(): ",
                                        "corrupted ",
                                        "double free or ",
                                        "stack smashing",
                                        "malloc assertion"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (said_before(log, report, words[i]).data)
            return true;
    return false;
}

static void read_death(struct arena *arena, struct fault *fault, struct death death,
                       struct bytes report) {
    struct bytes heading = bytes_until(report, "\n");
    if (bytes_start(heading, ENGINE_TAG "stack-overflow"))
        fault_set_kind(fault, "stack-overflow", CLASS_MEMORY);
    else if (bytes_start(heading, ENGINE_TAG "signal"))
        read_signal(arena, fault, (int)bytes_number(bytes_after(heading, "signal "), 10));
    else if (bytes_contain(heading, ": runtime error: "))
        read_undefined(arena, fault, heading);
    else if (bytes_contain(heading, "Sanitizer: "))
        read_sanitizer(arena, fault, heading, report);
    else if (bytes_contain(heading, "libFuzzer: deadly signal"))
        fault_set_kind(fault, "abort", CLASS_ABORT);
    else if (WIFSIGNALED(death.wait_status))
        read_signal(arena, fault, WTERMSIG(death.wait_status));
    else {
        fault_set_kind(fault, "exit", CLASS_ABORT);
        fault->detail =
            arena_printf(arena, "the process %s", describe_ending(arena, death.wait_status));
    }
    if (strcmp(fault->kind, "abort") == 0)
        explain_abort(arena, fault, death.log, report);
    fault->is_symptom = fault->class == CLASS_MEMORY || reports_damage(death.log, report);
    if (strcmp(fault->kind, "stack-overflow") == 0)
        fault->keying = KEYING_CYCLE;
    if (fault->class == CLASS_OOM)
        fault->keying = KEYING_FUNCTION;
}

/* Where no fork server has watched the process, its report gives the cause. */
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

static struct faults diagnose_report(struct arena *arena, struct symbols *symbols,
                                     struct death death) {
    struct fault fault = {0};
    struct faults faults = {0};
    struct bytes report = last_report(death.log),
                 samples = bytes_after(death.log, ENGINE_TAG "sample");
    struct bytes heading = bytes_until(report, "\n");
    enum cause cause = cause_of(death, heading);
    death.executions = cause == death.cause ? death.executions : 1;
    death.cause = cause;
    bool told = death.has_tracebacks && death.cause != CAUSE_MEMORY && death.cause != CAUSE_LEAK &&
                (!bytes_contain(heading, "Sanitizer: ") || death.cause == CAUSE_HANG) &&
                traceback_read(arena, symbols->root, death.log, &fault);
    if (death.cause == CAUSE_HANG) {
        fault =
            (struct fault){.items = fault.items, .count = fault.count, .capacity = fault.capacity};
        fault_set_kind(&fault, "timeout", CLASS_HANG);
        fault.keying = samples.data ? KEYING_SAMPLES : KEYING_ROOT;
        report = samples.data ? samples : report;
    } else if (death.cause == CAUSE_MEMORY) {
        fault_set_kind(&fault, death.executions > 1 ? "memory-growth" : "out-of-memory", CLASS_OOM);
        fault.keying = death.executions > 1 ? KEYING_TARGET : KEYING_FUNCTION;
        report = bytes_contain(heading, "out-of-memory") ? report : samples;
    } else if (death.cause == CAUSE_SLOW) {
        fault_set_kind(&fault, "slow-input", CLASS_SLOW);
        fault.keying = KEYING_TARGET;
    } else if (death.cause == CAUSE_LEAK) {
        fault_set_kind(&fault, "leak", CLASS_LEAK);
    } else if (death.cause == CAUSE_EXIT) {
        fault_set_kind(&fault, "exit", CLASS_ABORT);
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

struct faults diagnose(struct arena *arena, struct symbols *symbols, struct death death) {
    struct faults all = {0};
    for (unsigned number = 0; number < MAX_REPORTS; number++) {
        struct bytes rest = bytes_after(death.log, ENGINE_CONTINUES);
        struct death part = death;
        if (rest.data) {
            part.cause = CAUSE_DEATH;
            part.log.size -= rest.size + strlen(ENGINE_CONTINUES);
        } else if (death.cause == CAUSE_REPORTED && all.count) {
            break;
        }
        struct faults faults = diagnose_report(arena, symbols, part);
        bool may_be_cut = allocation_stack_may_be_cut(part.log);
        for (size_t i = 0; i < faults.count; i++) {
            faults.items[i].stack_may_be_cut = may_be_cut;
            faults.items[i].reports_before = number;
            *LIST_PUSH(arena, &all) = faults.items[i];
        }
        if (!rest.data)
            break;
        death.log = rest;
    }
    return all;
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
            below_harness = ends_trace(frame);
            if (frame_is_of_engine(frame))
                continue;
            if (frame->file)
                buffer_printf(out, "    #%zu %s %s:%u\n", number++, frame->function, frame->file,
                              frame->line);
            else
                buffer_printf(out, "    #%zu %s (%s)\n", number++, frame->function,
                              path_name(frame->module));
        }
    }
}
