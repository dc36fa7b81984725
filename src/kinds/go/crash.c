/* Reads Go's panics, fatal errors, data races and failed tests. */
#include "base/text.h"
#include "kinds/go/overlay.h"
#include "kinds/go/tools.h"
#include "runner/tracebacks.h"

/* A frame is a line with the call, and one with "/path/file.go:12 +0x1d". */
static bool go_frame(const struct traceback_reader *reader, struct bytes call, struct bytes place,
                     struct frame *frame) {
    struct bytes number = bytes_after(place, ".go:"), arguments = bytes_after_last(call, "(");
    if (!number.data || !arguments.data || bytes_start(call, "created by"))
        return false;
    call.size -= arguments.size + 1;
    place.size -= number.size + 1;
    struct bytes name = bytes_after_last(bytes_until(call, "["), "/");
    *frame = traceback_frame(
        reader,
        name.data ? (struct bytes){name.data, (size_t)(call.data + call.size - name.data)} : call,
        place, bytes_number(number, 10));
    /* The paths of the standard library start with no domain. */
    frame->own =
        place.data[0] == '/' && !bytes_contain(place, GO_ROOT_LINK_ENDING "/src/") &&
        (frame->file[0] != '/' || (name.data && bytes_contain(bytes_until(call, "/"), ".")));
    return true;
}

/* Reads the stack of one goroutine, and returns what follows it. */
static struct bytes read_go_stack(const struct traceback_reader *reader, struct bytes rest,
                                  struct frames *frames) {
    struct bytes line, before = {0};
    struct frame frame;
    while (bytes_next_line(&rest, &line) && (line = bytes_trim(line)).size) {
        if (go_frame(reader, before, line, &frame) && frames->count < MAX_FRAMES)
            *LIST_PUSH(reader->arena, frames) = frame;
        before = line;
    }
    return rest;
}

/* Adds the stack of the goroutine that runs the input, or else that of the first one. */
static void read_goroutines(const struct traceback_reader *reader, struct bytes title,
                            struct bytes rest, bool first_is_faulty) {
    struct frames *chosen = traceback_new_stack(reader, title);
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        if (!bytes_start(bytes_trim(line), "goroutine "))
            continue;
        struct frames frames = {0};
        bool own = false, runs_input = false;
        rest = read_go_stack(reader, rest, &frames);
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

static void read_go_panic(const struct traceback_reader *reader, struct bytes message, bool fatal) {
    static const char prefix[] = "runtime error: ";
    struct fault *fault = reader->fault;
    char *text = arena_copy(reader->arena, bytes_until(message, "\n")),
         *mark = strstr(text, " [recovered");
    if (mark)
        *mark = '\0';
    if (fatal && strstr(text, "stack overflow")) {
        fault_set_kind(fault, "stack-overflow", CLASS_MEMORY);
        fault->keying = KEYING_CYCLE;
    } else if (fatal && strstr(text, "out of memory")) {
        fault_set_kind(fault, "out-of-memory", CLASS_OOM);
        fault->keying = KEYING_FUNCTION;
    } else {
        fault_set_kind(fault, fatal ? "fatal error" : "panic",
                       fatal && strstr(text, "concurrent map") ? CLASS_RACE : CLASS_ABORT);
        fault->detail = short_copy(reader->arena, text_starts(text, prefix)
                                                      ? bytes_after(bytes_of(text), prefix)
                                                      : bytes_of(text));
    }
    read_goroutines(reader, bytes_of(text), message, true);
}

static void read_go_race(const struct traceback_reader *reader, struct bytes rest) {
    struct bytes title;
    fault_set_kind(reader->fault, "data-race", CLASS_RACE);
    reader->fault->keying = KEYING_PAIR;
    for (int i = 0; i < 2 && bytes_next_line(&rest, &title); i++)
        rest = read_go_stack(reader, rest, traceback_new_stack(reader, title));
}

/* Go indents the later lines of a message by eight spaces. In those of testify, the field "Error:"
 * says what failed, and the fields before it only say where. */
static const char *failure_message(struct arena *arena, struct bytes first, struct bytes rest) {
    SCOPED(buffer) message = {0};
    buffer_add(&message, bytes_trim(first));
    for (struct bytes line; !bytes_trim(first).size && bytes_next_line(&rest, &line) &&
                            bytes_start(line, "        ");) {
        line = bytes_trim(line);
        if (bytes_start(line, "Error:")) {
            buffer_truncate(&message, 0);
            line = bytes_trim(bytes_after(line, "Error:"));
        } else if (bytes_start(line, "Test:") || bytes_start(line, "Diff:")) {
            break;
        }
        buffer_add_text(&message, message.size && line.size ? " " : "");
        buffer_add(&message, line);
    }
    return message.size ? short_copy(arena, buffer_view(&message)) : NULL;
}

/* Takes the last "    scan_test.go:12: message" that the test printed before it last failed. */
static bool read_go_failure(const struct traceback_reader *reader, struct bytes log) {
    struct bytes test = bytes_until(bytes_after(log, "--- FAIL: "), " /\n"), failure = {0},
                 after = {0};
    if (!test.size)
        return false;
    struct bytes later = bytes_after_last(log, GO_FAILURE_MARK);
    log.size -= later.size;
    for (struct bytes line; bytes_next_line(&log, &line);)
        if (bytes_start(line, "    ") && bytes_contain(line, ".go:") &&
            bytes_contain(bytes_after(line, ".go:"), ": ")) {
            failure = bytes_trim(line);
            after = log;
        }
    fault_set_kind(reader->fault, "failed test", CLASS_CHECK);
    struct bytes number = bytes_after(failure, ".go:");
    if (!number.data)
        return true;
    reader->fault->detail = failure_message(reader->arena, bytes_after(number, ":"), after);
    struct frame frame =
        traceback_frame(reader, test, (struct bytes){failure.data, failure.size - number.size - 1},
                        bytes_number(number, 10));
    frame.own = true;
    struct frames *frames = traceback_new_stack(reader, bytes_of("the test's own check"));
    *LIST_PUSH(reader->arena, frames) = frame;
    return true;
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

static bool read_traceback(const struct traceback_reader *reader, struct bytes log) {
    struct bytes found;
    if ((found = bytes_after(log, "WARNING: DATA RACE\n")).data)
        read_go_race(reader, found);
    else if ((found = go_heading(log, "fatal error: ")).data)
        read_go_panic(reader, found, true);
    else if ((found = go_heading(log, "panic: ")).data)
        read_go_panic(reader, found, false);
    else if ((found = go_heading(log, "SIGABRT: ")).data ||
             (found = go_heading(log, "an input is still running:")).data) {
        fault_set_kind(reader->fault, "abort", CLASS_ABORT);
        read_goroutines(reader, found, found, false);
    }
    return found.data != NULL;
}

const struct language_runtime go_runtime = {read_traceback,
                                            "^goroutine ",
                                            .read_test_failure = read_go_failure,
                                            .stack_variable = "GOTRACEBACK=crash",
                                            .cache_variable = "GOCACHE",
                                            .cache_name = "go"};
