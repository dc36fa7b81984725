#include "engine/counters.h"

enum { CALLBACK_COUNTERS = 1 << 16 };

static struct counters registered;

/* Linked last, this aligns the program's counter section and rounds its size up to whole groups. */
__attribute__((section("__sancov_cntrs"), used,
               aligned(COUNTER_GROUP_BYTES))) static uint8_t padding[COUNTER_GROUP_BYTES];
extern uint8_t __start___sancov_cntrs[] __attribute__((visibility("hidden")));
extern uint8_t __stop___sancov_cntrs[] __attribute__((visibility("hidden")));

/* Defined where gcc's callback is linked in. */
__attribute__((weak)) extern uint8_t fuzzgate_callback_counters[CALLBACK_COUNTERS];

static void add_block(struct counters *counters, uint8_t *start, size_t count) {
    for (size_t i = 0; i < counters->block_count; i++)
        if (counters->blocks[i].counters == start)
            return;
    if (count == 0 || counters->block_count == COUNTERS_MAX_BLOCKS)
        return;
    counters->blocks[counters->block_count++] =
        (struct counter_block){start, count, counters->edge_limit};
    counters->edge_limit += (count + COUNTER_GROUP_BYTES - 1) & ~(size_t)(COUNTER_GROUP_BYTES - 1);
}

void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *stop) {
    if (start != __start___sancov_cntrs)
        add_block(&registered, start, (size_t)(stop - start));
}

void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *stop) {
    (void)start, (void)stop;
}

void __sanitizer_cov_trace_pc_indir(uintptr_t callee) {
    (void)callee;
}

/* Written by code that was built with -fsanitize=fuzzer-no-link. */
__attribute__((weak, tls_model("initial-exec"))) _Thread_local uintptr_t __sancov_lowest_stack;

void counters_find(struct counters *counters) {
    *counters = registered;
    uintptr_t start = (uintptr_t)__start___sancov_cntrs, stop = (uintptr_t)__stop___sancov_cntrs;
    if ((uintptr_t)padding + sizeof padding == stop)
        stop -= sizeof padding;
    counters->program_first = counters->edge_limit;
    add_block(counters, __start___sancov_cntrs, stop - start);
    if (fuzzgate_callback_counters)
        add_block(counters, fuzzgate_callback_counters, CALLBACK_COUNTERS);
}

size_t counters_total(const struct counters *counters) {
    size_t total = 0;
    for (size_t i = 0; i < counters->block_count; i++)
        total += counters->blocks[i].count;
    return total;
}

void counters_clear(const struct counters *counters) {
    for (size_t i = 0; i < counters->block_count; i++)
        memset(counters->blocks[i].counters, 0, counters->blocks[i].count);
}

void counters_mark(uint8_t *marks, size_t most) {
    size_t count =
        smaller((uintptr_t)__stop___sancov_cntrs - (uintptr_t)__start___sancov_cntrs, most);
    for (size_t i = 0; i < count; i++)
        marks[i] |= __start___sancov_cntrs[i];
}
