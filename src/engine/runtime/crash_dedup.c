#include "engine/runtime/crash_dedup.h"

#include "engine/stack.h"
#include "fuzzgate.h"

#include <stdlib.h>

enum {
    PROBED_SLOTS = 64,        /* of a hash table, before it counts as full */
    LOG_READ_BYTES = 1 << 18, /* as much as the supervisor keeps */
};

/* The shares of a build's time that may go to reporting crashes with known stacks: for inputs that
 * showed something new, and for the others. */
static const double required_share = 0.75, sampled_share = 0.25;
static const double required_grace_ns = 2e9;

/* The key's slot, or a free one; CRASH_KEYS if there is neither. */
static size_t slot_of(const struct crash_table *crashes, uint64_t key) {
    for (size_t step = 0; step < PROBED_SLOTS; step++) {
        size_t slot = (key + step) % CRASH_KEYS;
        if (crashes->table[slot].count == 0 || crashes->table[slot].key == key)
            return slot;
    }
    return CRASH_KEYS;
}

bool crash_table_has(const struct crash_table *crashes, uint64_t key) {
    size_t slot = slot_of(crashes, key);
    return slot < CRASH_KEYS && crashes->table[slot].count > 0;
}

uint64_t crash_table_add(struct crash_table *crashes, uint64_t key) {
    size_t slot = slot_of(crashes, key);
    if (slot == CRASH_KEYS)
        return 1;
    crashes->known += crashes->table[slot].count == 0;
    crashes->table[slot].key = key;
    return ++crashes->table[slot].count;
}

/* Marks the last input as reported. False if a build of this worker already did. */
static bool claim_last_input(const struct fuzzer *fuzzer) {
    uint64_t hash = hash_span(fuzzer_history(fuzzer, fuzzer->build->executions - 1)) | 1;
    for (size_t step = 0; step < PROBED_SLOTS; step++) {
        uint64_t *slot = &fuzzer->shared->reported_inputs[(hash / 2 + step) % REPORTED_INPUTS];
        if (*slot == hash)
            return false;
        if (!*slot) {
            *slot = hash;
            break;
        }
    }
    return true;
}

static bool affords(const struct fuzzer *fuzzer, double share, double grace_ns) {
    return (double)fuzzer->state->forced_report_ns <=
           share * (double)fuzzer_used_ns(fuzzer) + grace_ns;
}

static bool may_require(const struct fuzzer *fuzzer) {
    return fuzzer->shared->every_crash && affords(fuzzer, required_share, required_grace_ns);
}

bool dedup_must_report_import(const struct fuzzer *fuzzer) {
    enum record_kind kind = fuzzer->state->importing;
    return kind == RECORD_SEED ||
           (kind && kind != RECORD_COUNT && kind != RECORD_STEP && may_require(fuzzer));
}

bool dedup_wants_input(struct fuzzer *fuzzer, bool novel) {
    struct persistent_state *state = fuzzer->state;
    if (!state->wanted && (dedup_must_report_import(fuzzer) || (novel && may_require(fuzzer)) ||
                           (fuzzer->shared->every_crash && affords(fuzzer, sampled_share, 0))))
        state->wanted = claim_last_input(fuzzer);
    return state->wanted;
}

/* The report that is being parsed. A log has several if the input kept running past one. */
struct reader {
    struct fuzzer *fuzzer;
    uint64_t check;              /* the name of a check of fuzzgate.h that failed */
    uint64_t key;                /* of the report's kind, and of the stacks that have ended */
    size_t stacks, stacks_taken; /* how many the report has had; how many go into its key */
    bool of_leaks, of_memory, is_new;
    bool is_behind; /* a memory error, which gives it another key, as in sanitizer_reports.c */
    struct stack stack;
};

static uint64_t hash_until(const char *text, const char *ends) {
    return hash_span((struct span){(const uint8_t *)text, strcspn(text, ends)});
}

/* A key is new at its 1st, 4th, 16th... occurrence, in case it stands for two defects. */
static void look_up(struct reader *reader, uint64_t key) {
    uint64_t count = crash_table_add(&reader->fuzzer->state->reported, key);
    reader->is_new |= (count & (count - 1)) == 0 && __builtin_ctzll(count) % 2 == 0;
}

static void end_stack(struct reader *reader) {
    if (!reader->stack.count)
        return;
    uint64_t key = stack_key(&reader->stack, reader->fuzzer->settings.runtime_frames);
    reader->stack.count = 0;
    if (reader->of_leaks)
        look_up(reader, key);
    else if (reader->stacks < reader->stacks_taken)
        reader->key = mix(reader->key, key);
    reader->stacks++;
}

static void end_report(struct reader *reader, uint64_t result) {
    end_stack(reader);
    if (!reader->stacks)
        reader->is_new = true;
    else if (!reader->of_leaks)
        look_up(reader, mix(mix(reader->key, reader->check + reader->is_behind), result));
    reader->is_behind |= reader->of_memory;
    reader->key = reader->check = reader->stacks = 0;
    reader->of_leaks = false;
}

/* What the target printed before a heading is no part of the report. */
static void read_heading(struct reader *reader, const char *kind, const char *ends) {
    bool has_pair = strstr(kind, "use-after-free") || strstr(kind, "double-free") ||
                    strstr(kind, "(pid="); /* ThreadSanitizer's */
    reader->key = hash_until(kind, ends);
    reader->stacks = reader->stack.count = 0;
    reader->stacks_taken = has_pair ? 2 : 1;
    reader->of_leaks = strstr(kind, "detected memory leaks") != NULL;
}

/* A line such as `    #3 0x4f1234  (/path/program+0xf1234)`. */
static void read_frame(struct reader *reader, const char *line) {
    const char *offset = strrchr(line, '+');
    struct stack *stack = &reader->stack;
    if (line[strlen("    #")] == '0')
        end_stack(reader);
    uint64_t place = offset ? strtoull(offset + 1, NULL, 16) : hash_until(line, "");
    if (stack->count < STACK_KEY_MAX_FRAMES)
        stack->frames[stack->count++] = (void *)(uintptr_t)place;
}

static const char *after(const char *line, const char *text) {
    const char *at = strstr(line, text);
    return at ? at + strlen(text) : NULL;
}

static void read_line(struct reader *reader, const char *line) {
    const char *rest;
    reader->of_memory |= strstr(line, "ERROR: AddressSanitizer") != NULL;
    if (strncmp(line, "    #", strlen("    #")) == 0)
        read_frame(reader, line);
    else if (strcmp(line, ENGINE_CONTINUES) == 0)
        end_report(reader, CAUSE_REPORTED);
    else if ((rest = after(line, FUZZGATE_CHECK_TAG)))
        reader->check = hash_until(rest, ":");
    else if ((rest = after(line, ENGINE_TAG)) && strcmp(rest, "leak") != 0)
        read_heading(reader, rest, "");
    else if ((rest = after(line, ": runtime error: ")))
        read_heading(reader, rest, " ");
    else if ((rest = after(line, "Sanitizer: ")) &&
             (strstr(line, "ERROR: ") || strstr(line, "WARNING: ")))
        read_heading(reader, rest, " :");
    else if (strstr(line, "address points to the zero page"))
        reader->key++;
}

bool dedup_log_is_new(struct fuzzer *fuzzer) {
    static char log[LOG_READ_BYTES + 1];
    static struct reader reader;
    const struct server_state *build = fuzzer->build;
    uint64_t end = engine_log_size();
    uint64_t start = larger(build->log_start, end > LOG_READ_BYTES ? end - LOG_READ_BYTES : 0);
    ssize_t size = pread(engine_log_fd(), log, LOG_READ_BYTES, (off_t)start);
    char *log_end = log + (size < 0 ? 0 : size);
    reader = (struct reader){fuzzer, .stacks_taken = 1, .is_behind = fuzzer->state->log_is_behind};
    for (char *line = log, *line_end; line < log_end; line = line_end + 1) {
        line_end = memchr(line, '\n', (size_t)(log_end - line));
        line_end = line_end ? line_end : log_end;
        *line_end = '\0';
        read_line(&reader, line);
    }
    if (build->cause != CAUSE_REPORTED || size <= 0)
        end_report(&reader, mix(build->cause, (uint32_t)build->wait_status));
    return reader.is_new;
}
