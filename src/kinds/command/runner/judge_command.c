#include "kinds/command/runner/judge_command.h"

#include "engine/protocol.h"

#include <ctype.h>
#include <signal.h>
#include <sys/wait.h>

/* What shells exit with. */
enum { CODE_CANNOT_RUN = 126, CODE_NOT_FOUND = 127, CODE_SIGNAL_BASE = 128 };

static bool contains(struct span text, const char *part) {
    return text.size && memmem(text.data, text.size, part, strlen(part));
}

/* Cuts `suffix` off, if the text ends with it. */
static bool cut_suffix(struct span *text, const char *suffix) {
    size_t size = strlen(suffix);
    bool ends = text->size >= size && memcmp(text->data + text->size - size, suffix, size) == 0;
    text->size -= ends ? size : 0;
    return ends;
}

/* Cuts off what follows the last ": ", and returns it. */
static struct span cut_last_field(struct span *text) {
    size_t start = text->size;
    while (start >= 2 && memcmp(text->data + start - 2, ": ", 2) != 0)
        start--;
    start = start >= 2 ? start : 0;
    struct span field = {text->data + start, text->size - start};
    text->size = start ? start - 2 : 0;
    return field;
}

static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE ||
           number == SIGILL;
}

/* As in "sh: 1: jq: not found". A shell looks along PATH without a fork, so no process ends. */
static bool says_not_found(struct span line, struct span input, bool failed_start) {
    if (contains(line, "sh: 0: cannot open "))
        return true;
    bool from_shell = cut_suffix(&line, ": not found") || cut_suffix(&line, ": command not found");
    if (!from_shell && !(failed_start && (cut_suffix(&line, ": No such file or directory") ||
                                          cut_suffix(&line, ": Permission denied"))))
        return false;
    struct span name = cut_last_field(&line), place = cut_last_field(&line);
    /* A program may well fail to find what its input names. */
    if (!name.size || (input.size && memmem(input.data, input.size, name.data, name.size)))
        return false;
    return failed_start || (line.size && place.size && isdigit(place.data[place.size - 1]) &&
                            (place.data[0] == 'l' || isdigit(place.data[0])));
}

static bool next_line(struct span *rest, struct span *line) {
    if (!rest->size)
        return false;
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    *line = (struct span){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = line->size + (end != NULL);
    *rest = (struct span){rest->data + taken, rest->size - taken};
    return true;
}

static struct span find_not_found(const struct command_traces *traces, bool failed_start) {
    for (struct span rest = traces->printed, line; next_line(&rest, &line);)
        if (says_not_found(line, traces->input, failed_start))
            return line;
    return (struct span){0};
}

/* A shell that is not watched, as under `env -i`, still prints the name of a stage's signal. */
static int signal_named_by_shell(const struct command_traces *traces) {
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"Segmentation fault", SIGSEGV},
                   {"Aborted", SIGABRT},
                   {"Bus error", SIGBUS},
                   {"Floating point exception", SIGFPE},
                   {"Illegal instruction", SIGILL}};
    for (struct span rest = traces->printed, line; next_line(&rest, &line);) {
        cut_suffix(&line, " (core dumped)");
        for (size_t i = 0; i < LENGTH(signals); i++)
            if (line.size == strlen(signals[i].name) && contains(line, signals[i].name) &&
                !contains(traces->input, signals[i].name))
                return signals[i].number;
    }
    return 0;
}

/* A status other than 0 is how a program refuses its input, unless it comes with a report. */
static bool has_report(struct span printed) {
    static const char *const marks[] = {
        "Sanitizer: ",        ": runtime error: ", ENGINE_TAG,
        "ERROR: libFuzzer: ", " panicked at ",     "Traceback (most recent call last)",
        "\ngoroutine "};
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (contains(printed, marks[i]))
            return true;
    return false;
}

/* These count whatever the statuses are: the parent of the process may not have been watched. */
static bool has_certain_report(const struct command_traces *traces) {
    static const char *const marks[] = {ENGINE_TAG "signal", ENGINE_TAG "stack-overflow",
                                        "Sanitizer: "};
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (contains(traces->printed, marks[i]) && !contains(traces->input, marks[i]) &&
            (i + 1 < LENGTH(marks) || contains(traces->printed, "\nSUMMARY: ")))
            return true;
    return false;
}

struct inner_processes {
    int fault;      /* the first signal that one crashed with */
    int code;       /* the first exit code other than 0 */
    int start_code; /* one that says a program could not be started */
    int refusal;    /* the code of a program under test that refused the input */
    bool one_took;  /* another of those exited with 0 */
};

static struct inner_processes sum_up(const struct command_traces *traces) {
    struct inner_processes inner = {0};
    for (size_t i = 0; i < traces->ending_count; i++) {
        int status = traces->endings[i].status;
        if (traces->endings[i].kind == ENDING_OF_SUBJECT) {
            inner.one_took |= status == 0;
            inner.refusal = status ? status : inner.refusal;
        } else if (WIFSIGNALED(status)) {
            int number = WTERMSIG(status);
            if (!inner.fault && (is_fault(number) || number == SIGTRAP || number == SIGSYS))
                inner.fault = number;
        } else {
            int code = WEXITSTATUS(status);
            inner.code = inner.code ? inner.code : code;
            if (code == CODE_NOT_FOUND || code == CODE_CANNOT_RUN)
                inner.start_code = code;
        }
    }
    return inner;
}

struct command_result command_judge(const struct command_traces *traces) {
    struct inner_processes inner = sum_up(traces);
    int status = traces->wait_status, code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    int signal = WIFSIGNALED(status)                 ? WTERMSIG(status)
                 : is_fault(code - CODE_SIGNAL_BASE) ? code - CODE_SIGNAL_BASE
                                                     : inner.fault;
    if (!signal && !code && !inner.refusal)
        signal = signal_named_by_shell(traces);
    /* Python and Rust report an error where a program in C ends by SIGPIPE, as before `head`. */
    if (contains(traces->printed, "Broken pipe") || contains(traces->printed, "EPIPE"))
        inner.code = inner.refusal = 0;
    int failure = code ? code : inner.code;
    if (signal || (failure && has_report(traces->printed)) || has_certain_report(traces))
        return (struct command_result){COMMAND_CRASHED, failure ? failure : 1, signal};
    if (code == CODE_NOT_FOUND || code == CODE_CANNOT_RUN)
        inner.start_code = code;
    struct span not_found = find_not_found(traces, inner.start_code != 0);
    if (inner.start_code || not_found.size)
        return (struct command_result){COMMAND_NOT_STARTED,
                                       inner.start_code ? inner.start_code : CODE_NOT_FOUND, 0,
                                       not_found};
    code = code || inner.one_took ? code : inner.refusal;
    return (struct command_result){code ? COMMAND_REFUSED : COMMAND_TOOK, code};
}
