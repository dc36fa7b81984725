#include "engine/runtime/sanitizer_reports.h"

#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/runtime/crash_dedup.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/heap.h"
#include "engine/stack.h"

#include <pthread.h>
#include <sys/stat.h>

enum {
    MAX_REPORTS = 16, /* of one input; they have to fit into the log */
    EXIT_REPORT = 77,
    /* Ranges beyond these may have no shadow memory, so they are left to the sanitizer. */
    MAX_CHECKED_BYTES = 1 << 24,
    ADDRESS_BITS = 48,
};

/* The column of a check that UndefinedBehaviorSanitizer has handled, and now ignores. */
static const uint32_t handled_column = UINT32_MAX;

bool reports_keep_going;

/* The reports of the running input. */
static struct {
    size_t printed;
    uint64_t keys[MAX_REPORTS];
    bool duplicate;      /* it has repeated a report of an earlier input */
    bool is_behind;      /* it has gone on past a memory error */
    uint64_t check;      /* a hash of the name of a check that has failed */
    uint64_t mark_start; /* of the last ENGINE_CONTINUES in the log */
} input;

/* What a wrapper knows of the report that it let through. A suppression may still drop it. */
static _Thread_local struct pending {
    uint64_t key;
    bool is_fatal;
    struct source_location *place;
    uint32_t column;
} pending;

/* The hooks run while a sanitizer holds its locks, so they call nothing that it intercepts. */

static bool contains(const volatile char *text, const char *word) {
    for (size_t matched = 0; *text; text++) {
        for (matched = 0; word[matched] && text[matched] == word[matched];)
            matched++;
        if (!word[matched])
            return true;
    }
    return false;
}

static bool is_stderr_diverted(void) {
    struct stat log, present;
    return syscall(SYS_fstat, engine_log_fd(), &log) == 0 &&
           (syscall(SYS_fstat, STDERR_FILENO, &present) != 0 || present.st_ino != log.st_ino ||
            present.st_dev != log.st_dev);
}

static void learn(uint64_t key) {
    if (this_fuzzer->roles != ROLE_PROBE && !this_fuzzer->state->recovered)
        crash_table_add(&this_fuzzer->state->caught, key);
}

static void mark_continuation(void) {
    input.mark_start = engine_log_size();
    engine_log("\n" ENGINE_CONTINUES "\n");
}

/* Called when a sanitizer exits on an error that it cannot recover from. */
static void on_sanitizer_death(void) {
    if (!this_fuzzer)
        return;
    this_fuzzer->build->eventful = 1;
    faults_blame_parent();
    fuzzer_mark_last_input(this_fuzzer);
    if (input.printed && !is_forked())
        syscall(SYS_ftruncate, engine_log_fd(), input.mark_start);
}

static void after_report(bool is_fatal) {
    struct pending report = pending;
    pending = (struct pending){0};
    if (reports_keep_going && report.key)
        learn(report.key);
    if (!reports_keep_going || !this_fuzzer->build->in_target || is_fatal || report.is_fatal ||
        input.printed >= MAX_REPORTS - 1) {
        input.printed = 0;
        on_sanitizer_death();
        syscall(SYS_exit_group, EXIT_REPORT);
    }
    /* Re-enables the check, because another caller of the same line is another report. */
    if (report.place)
        report.place->column = report.column;
    input.keys[input.printed++ % MAX_REPORTS] = report.key;
    this_fuzzer->build->eventful = 1;
    mark_continuation();
}

/* If no wrapper has checked the access, only a short read is certain to be harmless. */
static void on_asan_report(const char *text) {
    (void)text;
    struct bad_access access = {.size = __asan_get_report_access_size()};
    after_report(access.size && !pending.key &&
                 (__asan_get_report_access_type() || !bad_access_allow(access)));
}

/* The linker makes this __sanitizer_report_error_summary. */
void fuzzgate_on_summary(const char *summary) {
    /* With this hook in place, the sanitizer does not print the summary itself. */
    engine_log(summary);
    engine_log("\n");
    if (!(__asan_report_present && __asan_report_present()) && !contains(summary, " leaked in "))
        after_report(false);
}

/* The linker makes this __sanitizer_on_print, which sees all that a sanitizer prints. */
void fuzzgate_on_print(const char *text) {
    if (this_fuzzer && this_fuzzer->build->in_target && !is_forked())
        faults_mark_crashing(this_fuzzer);
    if (is_stderr_diverted())
        engine_log(text);
}

/* fuzzgate.h calls this when a check fails. Returns the descriptor for its message. */
int fuzzgate_check_log(const char *name) {
    input.check = hash_span((struct span){(const uint8_t *)name, strlen(name)});
    return engine_log_fd();
}

bool reports_are_hooked(void) {
    void (*volatile hook)(const char *) = __sanitizer_report_error_summary;
    return hook == fuzzgate_on_summary;
}

void reports_redirect(void) {
    if (__sanitizer_set_report_fd && !reports_are_hooked() && is_stderr_diverted())
        __sanitizer_set_report_fd((void *)(intptr_t)engine_log_fd());
}

static void after_fork(void) {
    reports_keep_going = false;
    reports_redirect();
}

void reports_install_hooks(void) {
    if (!faults_owner)
        pthread_atfork(NULL, NULL, after_fork);
    reports_redirect();
    faults_owner = getpid();
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_sanitizer_death);
    if (__asan_set_error_report_callback && reports_are_hooked())
        __asan_set_error_report_callback(on_asan_report);
}

static bool is_novel_crash(void) {
    return coverage_crash_is_novel(&this_fuzzer->coverage) ||
           (this_fuzzer->shared->every_crash && tracer.wanted_mode && tracer.novelty &&
            tracer.novelty != RECORD_STEP);
}

static bool is_known(uint64_t key) {
    return !input.printed && this_fuzzer->roles != ROLE_PROBE &&
           crash_table_has(&this_fuzzer->state->caught, key);
}

static bool has_printed(uint64_t key) {
    for (size_t i = 0; i < smaller(input.printed, MAX_REPORTS); i++)
        if (input.keys[i] == key)
            return true;
    return false;
}

/* Triage may pass over a fault behind a memory error. That must not make it a duplicate for the
 * inputs that show it alone, so there it has a key of its own. */
static uint64_t key_in_context(uint64_t key) {
    bool is_plain =
        !input.is_behind || has_printed(key) || crash_table_has(&this_fuzzer->state->caught, key);
    return is_plain ? key : mix(key, 1) | 1;
}

static bool count_duplicate(void) {
    this_fuzzer->build->eventful = 1;
    return input.duplicate = true;
}

bool reports_is_duplicate_crash(uint64_t key) {
    key = key_in_context(mix(key, input.check));
    bool known = is_known(key);
    if (!known)
        learn(key);
    /* The optimiser can give two defects one address; the sanitized build tells them apart. The
     * input is published now, since a child that reports it does not return. */
    bool novel = known && is_novel_crash();
    if (novel)
        fuzzer_publish(this_fuzzer, this_fuzzer->running, &(struct record){.kind = RECORD_SUSPECT});
    /* A report would end the solver's analysis, which looks for a defect behind this one. */
    bool analysing = tracer.wanted_mode && !(this_fuzzer->roles & ROLE_VERIFY);
    return known && (analysing || !dedup_wants_input(this_fuzzer, novel)) && count_duplicate();
}

bool reports_is_duplicate_access(void) {
    if (input.printed)
        faults_exit_child(this_fuzzer, CAUSE_REPORTED, NULL, false);
    return input.duplicate;
}

static bool is_repeated(uint64_t key) {
    if (has_printed(key))
        return true;
    return is_known(key) && (input.duplicate || !dedup_wants_input(this_fuzzer, false)) &&
           count_duplicate();
}

static uint64_t key_from(const void *frame, uint64_t kind) {
    struct stack stack;
    stack_walk(&stack, frame, faults_frame);
    return mix(stack_place_key(&stack, 0, faults_caller), kind) | 1;
}

bool reports_allow_ubsan(const void *frame, struct source_location *place) {
    if (!this_fuzzer->build->in_target || place->column == handled_column)
        return true;
    uint64_t key = key_in_context(key_from(frame, 0));
    if (is_repeated(key))
        return false;
    pending = (struct pending){key, .place = place, .column = place->column};
    return true;
}

bool reports_allow_asan(const void *frame, struct bad_access access) {
    if (!this_fuzzer->build->in_target || !access.start)
        return true;
    uint64_t key = key_in_context(key_from(frame, bad_access_kind(access)));
    bool repeated = is_repeated(key);
    input.is_behind = true;
    this_fuzzer->state->log_is_behind |= repeated && !input.printed;
    if (!repeated)
        bad_access_undo(); /* the report reads the allocator's metadata */
    bool allowed = bad_access_allow(access);
    this_fuzzer->build->eventful = 1;
    if (!repeated) {
        pending = (struct pending){key, !allowed};
        return true;
    }
    if (!allowed && input.printed)
        faults_exit_child(this_fuzzer, CAUSE_REPORTED, NULL, false);
    if (!allowed)
        faults_abandon_input(this_fuzzer);
    return false;
}

/* Where both ranges are bad, the runtime reports both. */
bool reports_is_duplicate_range(const void *frame, const void *first, bool is_written,
                                const void *second, size_t size) {
    if (size > MAX_CHECKED_BYTES || ((uintptr_t)first | (uintptr_t)second) >> ADDRESS_BITS)
        return false;
    struct bad_access one = bad_access_find(first, first ? size : 0, is_written),
                      other = bad_access_find(second, second ? size : 0, false);
    return !one.start != !other.start && !reports_allow_asan(frame, one.start ? one : other);
}

void reports_end_input(struct fuzzer *fuzzer) {
    struct server_state *build = fuzzer->build;
    build->eventful = 0;
    bad_access_end_input();
    if (build->forked_fault && !reports_keep_going)
        faults_exit_child(fuzzer, CAUSE_DEATH, NULL, false);
    if (build->forked_fault)
        mark_continuation();
    if (build->forked_fault || input.printed) {
        input.printed = 0;
        heap_check_leaks(fuzzer);
        faults_exit_child(fuzzer, CAUSE_REPORTED, NULL, false);
    }
    build->duplicates += input.duplicate;
    build->dying_since_ns = 0;
    input.duplicate = input.is_behind = false;
    fuzzer->state->log_is_behind = 0;
    input.check = 0;
}
