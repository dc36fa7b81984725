#include "triage/tracebacks.h"

#include "base/files.h"
#include "base/text.h"

struct reading {
    struct arena *arena;
    const char *root;
    struct fault *fault;
};

static struct frames *new_trace(const struct reading *reading, struct bytes title) {
    struct trace *trace = LIST_PUSH(reading->arena, reading->fault);
    trace->title = short_copy(reading->arena, title);
    return &trace->frames;
}

static struct frame frame_at(const struct reading *reading, struct bytes function,
                             struct bytes file, uint64_t line) {
    const char *path = arena_copy(reading->arena, file);
    if (*path != '<')
        path = path_relative(
            reading->root,
            path_absolute(reading->arena, path_join(reading->arena, reading->root, path)));
    return (struct frame){short_copy(reading->arena, function), path, "", (unsigned)line};
}

/* `  File "parser.py", line 12, in read_row`; a fatal signal's report lacks the second comma. */
static bool python_frame(const struct reading *reading, struct bytes line, struct frame *frame) {
    struct bytes rest = bytes_after(line, "\", line ");
    if (!bytes_start(line, "  File \"") || !rest.data)
        return false;
    *frame = frame_at(reading, bytes_after(rest, " in "),
                      bytes_until(bytes_after(line, "\""), "\""), bytes_number(rest, 10));
    bool library = strstr(frame->file, "lib/python3") && !strstr(frame->file, "-packages/");
    frame->own = *frame->file != '<' && !library && !strstr(frame->file, "-packages/atheris/");
    return true;
}

static void read_python_exception(const struct reading *reading, struct bytes rest) {
    struct fault *fault = reading->fault;
    struct frames outermost_first = {0};
    struct frame frame;
    struct bytes line = {0};
    while (bytes_next_line(&rest, &line) && (!line.size || line.data[0] == ' '))
        if (python_frame(reading, line, &frame))
            *LIST_PUSH(reading->arena, &outermost_first) = frame;
    struct frames *frames = new_trace(reading, line);
    while (outermost_first.count && frames->count < MAX_FRAMES)
        *LIST_PUSH(reading->arena, frames) = outermost_first.items[--outermost_first.count];
    const char *type = short_copy(reading->arena, bytes_until(line, ": "));
    bool memory = strcmp(type, "MemoryError") == 0;
    fault_set_kind(fault,
                   memory  ? "out-of-memory"
                   : *type ? type
                           : "exception",
                   memory ? "oom" : "abort");
    fault->detail = bytes_trim(bytes_after(line, ":")).size
                        ? short_copy(reading->arena, bytes_after(line, ":"))
                        : NULL;
    fault->keying = memory                                ? KEYING_FUNCTION
                    : strcmp(type, "RecursionError") == 0 ? KEYING_CYCLE
                                                          : KEYING_LINE;
}

/* "Fatal Python error: Segmentation fault", and the stack from its top down to the harness. */
static void read_python_signal(const struct reading *reading, struct bytes report) {
    struct frames *frames = new_trace(reading, report);
    struct frame frame;
    struct bytes rest = bytes_after(bytes_after(report, "Current thread"), "\n"), line;
    while (bytes_next_line(&rest, &line) && python_frame(reading, line, &frame) &&
           strcmp(frame.function, "<module>") != 0 && strcmp(frame.function, "main") != 0)
        *LIST_PUSH(reading->arena, frames) = frame;
    bool aborted = bytes_start(report, "Aborted");
    fault_set_kind(reading->fault, aborted ? "abort" : "wild-access", aborted ? "abort" : "memory");
}

/* A frame is a line with the call, and one with "/path/file.go:12 +0x1d". */
static bool go_frame(const struct reading *reading, struct bytes call, struct bytes place,
                     struct frame *frame) {
    struct bytes number = bytes_after(place, ".go:"), arguments = bytes_after_last(call, "(");
    if (!number.data || !arguments.data || bytes_start(call, "created by"))
        return false;
    call.size -= arguments.size + 1;
    place.size -= number.size + 1;
    struct bytes name = bytes_after_last(bytes_until(call, "["), "/");
    *frame = frame_at(
        reading,
        name.data ? (struct bytes){name.data, (size_t)(call.data + call.size - name.data)} : call,
        place, bytes_number(number, 10));
    /* The paths of the standard library start with no domain. */
    frame->own =
        place.data[0] == '/' &&
        (frame->file[0] != '/' || (name.data && bytes_contain(bytes_until(call, "/"), ".")));
    return true;
}

/* Reads one goroutine's, and returns what follows. */
static struct bytes read_go_stack(const struct reading *reading, struct bytes rest,
                                  struct frames *frames) {
    struct bytes line, before = {0};
    struct frame frame;
    while (bytes_next_line(&rest, &line) && (line = bytes_trim(line)).size) {
        if (go_frame(reading, before, line, &frame) && frames->count < MAX_FRAMES)
            *LIST_PUSH(reading->arena, frames) = frame;
        before = line;
    }
    return rest;
}

/* Of all goroutines, the one that runs the input, or else the first. */
static void read_goroutines(const struct reading *reading, struct bytes title, struct bytes rest,
                            bool first_is_faulty) {
    struct frames *chosen = new_trace(reading, title);
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        if (!bytes_start(bytes_trim(line), "goroutine "))
            continue;
        struct frames frames = {0};
        bool own = false, runs_input = false;
        rest = read_go_stack(reading, rest, &frames);
        for (size_t i = 0; i < frames.count; i++) {
            own |= frames.items[i].own;
            runs_input |= strcmp(frames.items[i].function, "reflect.Value.Call") == 0;
        }
        if (!chosen->count || (own && runs_input))
            *chosen = frames;
        if (own && (first_is_faulty || runs_input)) {
            *chosen = frames;
            return;
        }
    }
}

static void read_go_panic(const struct reading *reading, struct bytes message, bool fatal) {
    struct fault *fault = reading->fault;
    char *text = arena_copy(reading->arena, bytes_until(message, "\n")),
         *mark = strstr(text, " [recovered");
    if (mark)
        *mark = '\0';
    if (fatal && strstr(text, "stack overflow")) {
        fault_set_kind(fault, "stack-overflow", "memory");
        fault->keying = KEYING_CYCLE;
    } else if (fatal && strstr(text, "out of memory")) {
        fault_set_kind(fault, "out-of-memory", "oom");
        fault->keying = KEYING_FUNCTION;
    } else {
        fault_set_kind(fault, fatal ? "fatal error" : "panic",
                       fatal && strstr(text, "concurrent map") ? "race" : "abort");
        fault->detail =
            short_copy(reading->arena, bytes_of(text + (text_starts(text, "runtime error: ")
                                                            ? strlen("runtime error: ")
                                                            : 0)));
    }
    read_goroutines(reading, bytes_of(text), message, true);
}

static void read_go_race(const struct reading *reading, struct bytes rest) {
    struct bytes title;
    fault_set_kind(reading->fault, "data-race", "race");
    reading->fault->keying = KEYING_PAIR;
    for (int i = 0; i < 2 && bytes_next_line(&rest, &title); i++)
        rest = read_go_stack(reading, rest, new_trace(reading, title));
}

/* The last "    scan_test.go:12: message" is taken for that of t.Error or t.Fatal. */
static bool read_go_failure(const struct reading *reading, struct bytes log) {
    struct bytes test = bytes_until(bytes_after(log, "--- FAIL: "), " /\n"), failure = {0};
    if (!test.size)
        return false;
    for (struct bytes line; bytes_next_line(&log, &line);)
        if (bytes_start(line, "    ") && bytes_contain(line, ".go:") &&
            bytes_contain(bytes_after(line, ".go:"), ": "))
            failure = bytes_trim(line);
    fault_set_kind(reading->fault, "failed test", "check");
    struct bytes number = bytes_after(failure, ".go:");
    if (!number.data)
        return true;
    reading->fault->detail = short_copy(reading->arena, bytes_after(number, ": "));
    struct frame frame =
        frame_at(reading, test, (struct bytes){failure.data, failure.size - number.size - 1},
                 bytes_number(number, 10));
    frame.own = true;
    struct frames *frames = new_trace(reading, bytes_of("the test's own check"));
    *LIST_PUSH(reading->arena, frames) = frame;
    return true;
}

/* Without an engine, all that a Rust program says is where it panicked. */
static void read_rust_panic(const struct reading *reading, struct bytes place) {
    struct bytes file = bytes_until(place, ":\n");
    struct frame frame =
        frame_at(reading, bytes_of(path_stem(reading->arena, arena_copy(reading->arena, file))),
                 file, bytes_number(bytes_after(place, ":"), 10));
    frame.own = true;
    fault_set_kind(reading->fault, "panic", "abort");
    reading->fault->detail = short_copy(reading->arena, bytes_after(place, "\n"));
    struct frames *frames = new_trace(reading, bytes_of("panic"));
    *LIST_PUSH(reading->arena, frames) = frame;
}

/* What follows the marker where it last starts a line, or follows the testing package's prefix. */
static struct bytes go_heading(struct bytes log, const char *marker) {
    struct bytes found = {0};
    for (struct bytes rest = log, line; bytes_next_line(&rest, &line);) {
        struct bytes after = bytes_after(line, marker);
        if (after.data && (bytes_start(line, marker) || bytes_contain(line, "testing.go:")))
            found = (struct bytes){after.data, (size_t)(log.data + log.size - after.data)};
    }
    return bytes_contain(found, "goroutine ") ? found : (struct bytes){0};
}

bool traceback_read(struct arena *arena, const char *root, struct bytes log, struct fault *fault) {
    const struct reading reading = {arena, root, fault};
    struct bytes found;
    if ((found = bytes_after_last(log, "Fatal Python error: ")).data ||
        (found = bytes_after_last(log, " === Timeout: ")).data)
        read_python_signal(&reading, found);
    else if ((found = bytes_after_last(log, "Traceback (most recent call last):\n")).data)
        read_python_exception(&reading, found);
    else if ((found = bytes_after(log, "WARNING: DATA RACE\n")).data)
        read_go_race(&reading, found);
    else if ((found = go_heading(log, "fatal error: ")).data)
        read_go_panic(&reading, found, true);
    else if ((found = go_heading(log, "panic: ")).data)
        read_go_panic(&reading, found, false);
    else if ((found = go_heading(log, "SIGABRT: ")).data) {
        fault_set_kind(fault, "abort", "abort");
        read_goroutines(&reading, found, found, false);
    } else if ((found = bytes_after_last(log, " panicked at ")).data &&
               !bytes_contain(found, ENGINE_TAG))
        read_rust_panic(&reading, found);
    else
        return read_go_failure(&reading, log);
    return true;
}
