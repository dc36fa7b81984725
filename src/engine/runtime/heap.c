#include "engine/runtime/heap.h"

#include "engine/descriptors.h"
#include "engine/hooks.h"
#include "engine/runtime/bad_access.h"
#include "engine/runtime/crash_dedup.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/leak_scan.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/wait.h>

enum {
    RECOUNT_BYTES = 1 << 24, /* asking the sanitizer for its total is slow */
    KEPT_BYTES = 1 << 26,
    KEPT_LIMIT_PARTS = 16,
    LEAK_CHECK_TIME_PARTS = 10,
    LEAK_TEST_SECONDS = 10,
    LEAK_CHECK_COUNTED_TICKS = 5000000,
};

struct heap_balance heap_balance;

static uint64_t uncounted_bytes;
static bool scans;

/* Blocks that are only reserved do not count. Stopping in malloc gives a probe the stack. */
static bool is_filling(uint64_t limit) {
    uint64_t shared;
    return __sanitizer_get_current_allocated_bytes &&
           __sanitizer_get_current_allocated_bytes() > limit &&
           private_rss_bytes(getpid(), &shared) > limit / 2;
}

/* Threads may lose an update here. That costs a needless check at worst, or puts one off. */
static void on_malloc(const volatile void *block, size_t size) {
    heap_balance.count++;
    heap_balance.addresses += mix(1, (uintptr_t)block);
    if (UNLIKELY(bad_access_saved))
        bad_access_forget(block, size);
    if (UNLIKELY(scans) && this_fuzzer->build->in_target)
        leak_scan_note_block(block, size);
    uncounted_bytes += size;
    if (UNLIKELY(uncounted_bytes >= RECOUNT_BYTES) && this_fuzzer->build->in_target) {
        uncounted_bytes = 0;
        uint64_t limit = this_fuzzer->settings.memory_limit_bytes;
        if (size >= limit || (this_fuzzer->roles == ROLE_PROBE && is_filling(limit)))
            faults_exit_child(this_fuzzer, CAUSE_MEMORY, "out-of-memory", true);
    }
}

static void on_free(const volatile void *block) {
    heap_balance.count--;
    heap_balance.addresses -= mix(1, (uintptr_t)block);
    if (UNLIKELY(bad_access_saved))
        bad_access_undo();
    if (UNLIKELY(scans))
        leak_scan_note_free(block);
}

bool heap_can_check_leaks(const struct fuzzer *fuzzer) {
    return fuzzer->settings.check_leaks && __lsan_do_recoverable_leak_check &&
           !fuzzer->build->leaks_unchecked;
}

/* A pointer that a finished call left on the stack would hide the block that it leaked. */
__attribute__((noinline)) static void wipe_stack(void) {
    uint8_t area[1 << 16];
    explicit_bzero(area, sizeof area);
}

/* The checker stops the program's threads with ptrace. Where that is not allowed it exits, or
 * waits for ever. */
static bool leak_checker_works(void) {
    pid_t pid = fork();
    if (pid == 0) {
        int null = open("/dev/null", O_WRONLY);
        if (null < 0)
            _exit(1);
        dup2(null, STDERR_FILENO);
        dup2(null, LOG_FD);
        descriptors_note();
        alarm(LEAK_TEST_SECONDS);
        __lsan_do_recoverable_leak_check();
        _exit(0);
    }
    int status = 1;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

void heap_test_leak_checker(struct fuzzer *fuzzer) {
    if (heap_can_check_leaks(fuzzer) && __lsan_is_turned_off && __lsan_is_turned_off())
        fuzzer->build->leaks_unchecked = 1;
    fuzzer->state->scans_for_leaks = heap_can_check_leaks(fuzzer) && !leak_checker_works();
    if (fuzzer->state->scans_for_leaks && !__asan_get_alloc_stack)
        fuzzer->build->leaks_unchecked = 1;
    fuzzer->build->forked_fault = 0;
}

void heap_install_hooks(struct fuzzer *fuzzer, bool has_wrappers) {
    struct unchecked *unchecked = &fuzzer->state->unchecked, *orphaned = &fuzzer->state->orphaned;
    for (size_t i = smaller(unchecked->count, MAX_UNCHECKED);
         i-- > 0 && orphaned->count < MAX_UNCHECKED;)
        orphaned->executions[orphaned->count++] = unchecked->executions[i];
    unchecked->count = 0;
    scans = fuzzer->state->scans_for_leaks && heap_can_check_leaks(fuzzer);
    /* Only our wrappers notice when the target exempts a block. This forgets the engine's calls. */
    leak_scan_lacks_exemptions = !has_wrappers;
    if (__sanitizer_install_malloc_and_free_hooks && !__tsan_init &&
        fuzzer->roles & (ROLE_VERIFY | ROLE_PROBE))
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

void heap_start_exemption(void) {
    bool lacked = leak_scan_lacks_exemptions; /* the scan notes only the target's blocks */
    if (__lsan_disable)
        __lsan_disable();
    leak_scan_lacks_exemptions = lacked;
}

void heap_end_exemption(void) {
    if (__lsan_enable)
        __lsan_enable();
}

void heap_check_leaks(struct fuzzer *fuzzer) {
    struct persistent_state *state = fuzzer->state;
    if (!heap_can_check_leaks(fuzzer) || state->recovered)
        return;
    uint64_t start = clock_ticks();
    wipe_stack();
    enum leak_scan_result scanned = scans ? leak_scan() : LEAK_SCAN_CLEAN;
    bool leaked = scans ? scanned == LEAK_SCAN_LEAKED : __lsan_do_recoverable_leak_check();
    fuzzer->build->leaks_unchecked |= scanned == LEAK_SCAN_UNSURE;
    uint64_t ticks = fuzzer->settings.counted ? LEAK_CHECK_COUNTED_TICKS : clock_ticks() - start;
    state->leak_check_ticks += ticks;
    state->slice_ticks += ticks;
    state->wanted |= leaked && state->unchecked.required;
    state->unchecked.count = state->leak_check_due = 0;
    state->unchecked.required = false;
    fuzzer->last_tick = clock_ticks();
    if (leaked)
        faults_exit_child(fuzzer, CAUSE_LEAK, "leak", false);
}

/* Recovery from a crash leaks what the target held, so a clean child does the check. */
void heap_check_pending(struct fuzzer *fuzzer) {
    if (!fuzzer->state->unchecked.count)
        return;
    if (fuzzer->state->recovered)
        faults_replace_child(fuzzer);
    heap_check_leaks(fuzzer);
}

/* A check takes milliseconds, so it is deferred until its share of the time allows, but not until
 * the leaking input has left the history. A probe checks only once, so it also suspects an input
 * that frees as many blocks as it allocates. */
void heap_after_execution(struct fuzzer *fuzzer, struct heap_balance before) {
    const struct server_state *build = fuzzer->build;
    struct persistent_state *state = fuzzer->state;
    struct unchecked *unchecked = &state->unchecked;
    /* The quarantine is not the target's memory, and small blocks inflate it many times over. */
    if (UNLIKELY(state->purge_due)) {
        heap_purge_quarantine();
        state->purge_due = 0;
    }
    bool unbalanced = fuzzer->roles == ROLE_PROBE ? heap_balance.addresses != before.addresses
                                                  : heap_balance.count > before.count;
    if (unbalanced && unchecked->count < MAX_UNCHECKED && heap_can_check_leaks(fuzzer)) {
        if (unchecked->count == 0)
            unchecked->position = build->history_position;
        unchecked->executions[unchecked->count++] = build->executions - 1;
        unchecked->required |= dedup_must_report_import(fuzzer);
    }
    if (unchecked->count && fuzzer->roles != ROLE_PROBE &&
        ((state->leak_check_ticks * LEAK_CHECK_TIME_PARTS <= state->all_ticks &&
          !state->recovered) ||
         state->leak_check_due ||
         build->executions - unchecked->executions[0] > HISTORY_RECORDS / 2 ||
         build->history_position - unchecked->position > fuzzer->settings.history_bytes / 2))
        heap_check_pending(fuzzer);
}

void heap_keep_freed_memory(const struct fuzzer *fuzzer) {
    int bytes = (int)smaller(KEPT_BYTES, fuzzer->settings.memory_limit_bytes / KEPT_LIMIT_PARTS);
    mallopt(M_TRIM_THRESHOLD, bytes);
    mallopt(M_MMAP_THRESHOLD, bytes / 2);
}

void heap_purge_quarantine(void) {
    if (__sanitizer_purge_allocator)
        __sanitizer_purge_allocator();
}
