#include "engine/runtime/faults.h"

#include "engine/hooks.h"
#include "engine/stack.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_FAULT = 77 };

sigjmp_buf faults_recovery;
const void *volatile faults_caller, *volatile faults_frame;
volatile sig_atomic_t faults_may_recover;

pid_t faults_child, faults_owner;

void faults_disable_msan(void) {
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
}

void faults_recover(void) {
    this_fuzzer->state->recovered = 1;
    siglongjmp(faults_recovery, 1);
}

/* Whether the history still holds the running input unchanged. It calls nothing in libc. */
static bool history_is_intact(const struct fuzzer *fuzzer) {
    struct span recorded = fuzzer_history(fuzzer, fuzzer->build->executions - 1);
    const volatile uint8_t *source = fuzzer->running.data;
    size_t same = 0;
    /* An input that is rerun from the history may have been copied over itself. */
    if ((uintptr_t)source - (uintptr_t)fuzzer->area->history < HISTORY_MAX_BYTES)
        return recorded.size == fuzzer->running.size;
    while (same < smaller(recorded.size, fuzzer->running.size) &&
           recorded.data[same] == source[same])
        same++;
    return same == recorded.size && same == fuzzer->running.size;
}

void faults_mark_crashing(struct fuzzer *fuzzer) {
    struct timespec now;
    fuzzer->build->eventful = 1;
    if (faults_child && fuzzer->roles != ROLE_PROBE && fuzzer->build->in_target &&
        !history_is_intact(fuzzer))
        fuzzer->build->guard = 0;
    if (!fuzzer->build->dying_since_ns && syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0)
        fuzzer->build->dying_since_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void faults_blame_parent(void) {
    if (this_fuzzer && is_forked())
        this_fuzzer->build->forked_fault = this_fuzzer->build->eventful = 1;
}

void faults_exit_child(struct fuzzer *fuzzer, enum cause cause, const char *heading, bool trace) {
    static struct stack stack;
    faults_disable_msan();
    fuzzer_mark_last_input(fuzzer);
    if (getpid() == faults_child) {
        faults_mark_crashing(fuzzer);
        fuzzer->build->cause = cause;
    }
    if (trace)
        stack_capture(&stack, NULL, STACK_MAX_FRAMES);
    if (heading)
        stack_print(&stack, heading);
    faults_blame_parent();
    syscall(SYS_exit_group, EXIT_FAULT);
    __builtin_unreachable();
}

void faults_replace_child(struct fuzzer *fuzzer) {
    fuzzer->state->replaced = 1;
    _exit(0);
}

void faults_abandon_input(struct fuzzer *fuzzer) {
    if (faults_may_recover && gettid() == faults_child) {
        faults_may_recover = 0;
        faults_recover();
    }
    fuzzer->build->duplicates++;
    faults_replace_child(fuzzer);
}

uint64_t private_rss_bytes(pid_t pid, uint64_t *shared_bytes) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    char *field = strchr(text, ' ');
    if (!field)
        return 0;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), resident = strtoull(field, &field, 10) * page;
    *shared_bytes = strtoull(field, NULL, 10) * page;
    return resident > *shared_bytes ? resident - *shared_bytes : 0;
}
