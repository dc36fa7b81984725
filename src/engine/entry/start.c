#include "engine/entry/start.h"

#include "engine/descriptors.h"
#include "engine/feedback/memcmp_hooks.h"
#include "engine/feedback/modules.h"
#include "engine/hooks.h"
#include "engine/protocol.h"
#include "engine/runtime/fork_server.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/runtime/signals.h"
#include "engine/stages/fuzz_loop.h"
#include "engine/standalone/standalone.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Appended to the sanitizer options when the engine decides whether a report is fatal. */
#define RECOVERY_OPTIONS ":halt_on_error=0:suppress_equal_pcs=0"

static const char *const option_variables[] = {
    "ASAN_OPTIONS=", "UBSAN_OPTIONS=", "TSAN_OPTIONS=", "MSAN_OPTIONS="};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool holds_options(const char *variable) {
    for (size_t i = 0; i < LENGTH(option_variables); i++)
        if (starts_with(variable, option_variables[i]))
            return true;
    return false;
}

static bool is_worker(char **variables) {
    while (*variables && !starts_with(*variables, WORKER_VARIABLE "="))
        variables++;
    return *variables != NULL;
}

/* The sanitizers read their options before the engine runs, and never again. The supervisor's
 * options stop a process at its first report, which is right for every program except a worker that
 * has our hooks. That one re-executes itself with other options. */
static void restart_with_recovery(char **argv, char **variables) {
    size_t count = 0, bytes = 0;
    for (; variables[count]; count++) {
        if (!holds_options(variables[count]))
            continue;
        if (strstr(variables[count], RECOVERY_OPTIONS))
            return;
        bytes += strlen(variables[count]) + sizeof RECOVERY_OPTIONS;
    }
    if (!bytes)
        return;
    char **changed = (char **)mmap(NULL, (count + 1) * sizeof *changed + bytes,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if ((void *)changed == MAP_FAILED)
        engine_fail("the system refused it memory");
    char *text = (char *)(changed + count + 1);
    for (size_t i = 0; i < count; i++) {
        changed[i] = holds_options(variables[i]) ? text : variables[i];
        if (changed[i] == text)
            text += sprintf(text, "%s" RECOVERY_OPTIONS, variables[i]) + 1;
    }
    syscall(SYS_execve, "/proc/self/exe", argv, changed);
    engine_fail("the program could not run itself again");
}

/* Runs before the target's constructors. */
static void start(int argc, char **argv, char **variables) {
    (void)argc;
    /* A re-executed program has the copy already, and may have silenced stderr since. */
    if (fcntl(LOG_FD, F_GETFD) < 0)
        dup2(STDERR_FILENO, LOG_FD);
    descriptors_note();
    modules_note_linked();
    signals_save_sanitizer_handlers();
#ifdef __GLIBC__ /* other C libraries pass no arguments */
    fork_server_arguments = argv;
    if (is_worker(variables) && reports_are_hooked())
        restart_with_recovery(argv, variables);
    if (is_worker(variables))
        descriptors_hold();
#endif
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(int, char **,
                                                                              char **) = start;

/* Programs that the harness starts have no engine to stop them at a report. */
static void remove_recovery_options(void) {
    for (char **variable = environ; *variable; variable++) {
        const char *added = holds_options(*variable) ? strstr(*variable, RECOVERY_OPTIONS) : NULL;
        char *original = added ? strndup(*variable, (size_t)(added - *variable)) : NULL;
        *variable = original ? original : *variable;
    }
}

/* The link command requires this symbol, which pulls in this file even if a source has its own
 * main. Its values pull in an entry point, and our memcmp hooks in place of the sanitizer's. */
const char *const fuzzgate_main[] = {&fuzzgate_entry, &fuzzgate_text_hooks};

int engine_start(int argc, char **argv, harness_function *harness) {
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
    if (!fork_server_arguments)
        start(argc, fork_server_arguments = argv, environ);
    remove_recovery_options();
    harness_set(harness);
    const char *build_index = getenv(WORKER_VARIABLE);
    if (build_index)
        worker_main((uint32_t)strtoul(build_index, NULL, 10), argc, argv);
    return standalone_main(argc, argv);
}
