/* Turns a program with a main of its own into a fuzz binary, by the linker's --wrap. In a worker it
 * is started as `binary NAME ARGUMENT...`. Anywhere else it is the plain program. */
#include "engine/entry/start.h"
#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/input_record.h"
#include "engine/program/input_file.h"
#include "engine/program/process.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/fork_server.h"
#include "engine/runtime/signals.h"

#include <stdio.h>
#include <stdlib.h>

/* Set once it is known that inputs cannot start at AFL++'s macros, and so start at main. */
#define AT_MAIN_VARIABLE "FUZZGATE_AT_MAIN"

int __real_main(int argc, char **argv, char **variables);
_Noreturn void __real__exit(int status);

/* Linked in only if the program uses those macros. */
WEAK void fuzzgate_afl_init(void);

static struct {
    int argc;
    char **argv;    /* the worker's own */
    pid_t deferrer; /* the process that runs main up to a macro, until it gets there */
    pid_t prepared; /* the fork server's child that has run an input */
    struct program_places places;
    struct input_file file;
    struct input_record *record;
} program;

static char *with_input(const char *word, bool *named) {
    const char *at = strstr(word, "@@");
    char *replaced, *rest = at ? with_input(at + 2, named) : NULL;
    *named |= at != NULL;
    if (!at)
        replaced = strdup(word);
    else if (asprintf(&replaced, "%.*s%s%s", (int)(at - word), word, program.file.path, rest) < 0)
        replaced = NULL;
    if (!replaced)
        engine_fail("the system refused it memory");
    free(rest);
    return replaced;
}

/* Returns the program's arguments. */
static char **prepare_input(const char *build_index) {
    const char *place = getenv(RUNNER_INPUT_VARIABLE);
    char folder[PATH_MAX];
    char **words = (char **)calloc((size_t)program.argc, sizeof *words);
    bool named = false;
    if (!place || !words || program.argc < 2)
        engine_fail("it was not told the program's arguments");
    snprintf(folder, sizeof folder, "%s.%s", place, build_index);
    input_file_create(&program.file, folder);
    for (int i = 1; i < program.argc; i++)
        words[i - 1] = with_input(program.argv[i], &named);
    if (!named || fuzzgate_afl_init)
        input_file_become_stdin(&program.file);
    program.record = input_record_map();
    return words;
}

static void record_input(struct span input, bool was_read, int status, uint64_t log_start) {
    uint8_t text[INPUT_RECORD_TEXT_BYTES];
    uint64_t end = engine_log_size(), start = larger(log_start, end - smaller(end, sizeof text));
    ssize_t size = pread(engine_log_fd(), text, sizeof text, (off_t)start);
    program.record->started_all = 1;
    input_record_note(program.record, input, was_read, status,
                      (struct span){text, size > 0 ? (size_t)size : 0});
}

static int run_input(const uint8_t *data, size_t size) {
    static bool was_interrupted; /* by a duplicate crash */
    struct span input = {data, size};
    bool is_recorded = program.record && !input_record_is_settled(program.record);
    tracer.mode = TRACE_OFF;
    faults_disable_msan();
    if (program.prepared != faults_child) {
        program.prepared = faults_child;
        process_prepare(&program.places);
        input_file_repair(&program.file);
    } else if (was_interrupted) {
        input_file_collect(&program.file);
    }
    input_file_write(&program.file, input);
    uint64_t log_start = is_recorded ? engine_log_size() : 0;
    was_interrupted = true;
    int status = process_run();
    was_interrupted = false;
    bool was_read = input_file_collect(&program.file);
    if (is_recorded)
        record_input(input, was_read, status, log_start);
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    return 0;
}

/* Becomes the engine. It returns once for each input, in a new process. */
static void serve_inputs(void) {
    getcontext(&program.places.start);
    if (process_is_current()) {
        process_enter();
        return;
    }
    signals_allow_exit = true;
    engine_start(program.argc, program.argv, run_input);
}

_Noreturn static void restart_at_main(void) {
    setenv(AT_MAIN_VARIABLE, "1", 1);
    fork_server_execute_again();
}

/* A new process would lack the threads that main has started. */
void fuzzgate_program_fork_here(void) {
    if (program.deferrer != getpid())
        return;
    if (fork_drops_threads())
        restart_at_main();
    program.deferrer = 0;
    serve_inputs();
}

/* It returns in a process that is not a program's under the engine. */
void signals_on_program_exit(int status) {
    if (program.deferrer && program.deferrer == getpid())
        restart_at_main();
    if (process_is_current() && !this_fuzzer->state->replaced)
        process_exit(status);
}

static void after_exit_handlers(int status, void *unused) {
    (void)unused;
    if (!program.argv)
        return;
    signals_on_program_exit(status);
    /* The program has forked this process. A leak check here would be noise. */
    fflush(NULL);
    __real__exit(status);
}

/* The first handler to be registered is the last to run, after the program's own and after its
 * destructors, which can have defects too. */
static void register_exit_handler(void) {
    on_exit(after_exit_handlers, NULL);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(void) = register_exit_handler;

WEAK int __wrap_main(int argc, char **argv, char **variables) {
    static char **words;
    const char *build_index = getenv(WORKER_VARIABLE);
    if (!build_index)
        return __real_main(argc, argv, variables);
    program.argc = argc;
    program.argv = argv;
    program.places.frame = __builtin_frame_address(0);
    words = prepare_input(build_index);
    if (sigsetjmp(program.places.recovery, 0))
        process_recover();
    if (fuzzgate_afl_init && !getenv(AT_MAIN_VARIABLE))
        program.deferrer = getpid();
    else
        serve_inputs();
    if (__msan_unpoison_param)
        __msan_unpoison_param(3);
    return __real_main(program.argc - 1, words, environ);
}
