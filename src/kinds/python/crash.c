/* Reads Python's tracebacks, and what faulthandler prints on a fatal signal. */
#include "base/text.h"
#include "runner/tracebacks.h"

/* `  File "parser.py", line 12, in read_row`; a fatal signal's report lacks the second comma. */
static bool python_frame(const struct traceback_reader *reader, struct bytes line,
                         struct frame *frame) {
    struct bytes rest = bytes_after(line, "\", line ");
    if (!bytes_start(line, "  File \"") || !rest.data)
        return false;
    *frame = traceback_frame(reader, bytes_after(rest, " in "),
                             bytes_until(bytes_after(line, "\""), "\""), bytes_number(rest, 10));
    bool library = strstr(frame->file, "lib/python3") && !strstr(frame->file, "-packages/");
    frame->own = *frame->file != '<' && !library && !strstr(frame->file, "-packages/atheris/");
    return true;
}

static void read_python_exception(const struct traceback_reader *reader, struct bytes rest) {
    struct fault *fault = reader->fault;
    struct frames outermost_first = {0};
    struct frame frame;
    struct bytes line = {0};
    while (bytes_next_line(&rest, &line) && (!line.size || line.data[0] == ' '))
        if (python_frame(reader, line, &frame))
            *LIST_PUSH(reader->arena, &outermost_first) = frame;
    struct frames *frames = traceback_new_stack(reader, line);
    while (outermost_first.count && frames->count < MAX_FRAMES)
        *LIST_PUSH(reader->arena, frames) = outermost_first.items[--outermost_first.count];
    const char *type = short_copy(reader->arena, bytes_until(line, ": "));
    bool memory = strcmp(type, "MemoryError") == 0;
    fault_set_kind(fault,
                   memory  ? "out-of-memory"
                   : *type ? type
                           : "exception",
                   memory ? CLASS_OOM : CLASS_ABORT);
    fault->detail = bytes_trim(bytes_after(line, ":")).size
                        ? short_copy(reader->arena, bytes_after(line, ":"))
                        : NULL;
    fault->keying = memory                                ? KEYING_FUNCTION
                    : strcmp(type, "RecursionError") == 0 ? KEYING_CYCLE
                                                          : KEYING_LINE;
}

/* "Fatal Python error: Segmentation fault", and the stack from its top down to the harness. */
static void read_python_signal(const struct traceback_reader *reader, struct bytes report) {
    struct frames *frames = traceback_new_stack(reader, report);
    struct frame frame;
    struct bytes rest = bytes_after(bytes_after(report, "Current thread"), "\n"), line;
    while (bytes_next_line(&rest, &line) && python_frame(reader, line, &frame) &&
           strcmp(frame.function, "<module>") != 0 && strcmp(frame.function, "main") != 0)
        *LIST_PUSH(reader->arena, frames) = frame;
    bool aborted = bytes_start(report, "Aborted");
    fault_set_kind(reader->fault, aborted ? "abort" : "wild-access",
                   aborted ? CLASS_ABORT : CLASS_MEMORY);
}

static bool read_traceback(const struct traceback_reader *reader, struct bytes log) {
    struct bytes found;
    if ((found = bytes_after_last(log, "Fatal Python error: ")).data ||
        (found = bytes_after_last(log, " === Timeout: ")).data)
        read_python_signal(reader, found);
    else if ((found = bytes_after_last(log, "Traceback (most recent call last):\n")).data)
        read_python_exception(reader, found);
    return found.data != NULL;
}

const struct language_runtime python_runtime = {read_traceback, "^Traceback ",
                                                .hash_comment_ending = ".py",
                                                .stack_variable = "PYTHONFAULTHANDLER=1"};
