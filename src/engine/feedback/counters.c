#include "engine/feedback/counters.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { CALLBACK_COUNTERS = 1 << 16 };

/* Linked last, this aligns the program's counter section and rounds its size up to whole groups. */
__attribute__((section("__sancov_cntrs"), used,
               aligned(COUNTER_GROUP_BYTES))) static uint8_t padding[COUNTER_GROUP_BYTES];
extern uint8_t __start___sancov_cntrs[] __attribute__((visibility("hidden")));
extern uint8_t __stop___sancov_cntrs[] __attribute__((visibility("hidden")));

/* Defined where gcc's callback is linked in. */
__attribute__((weak)) extern uint8_t fuzzgate_callback_counters[CALLBACK_COUNTERS];

/* libFuzzer's section for counters that the harness raises itself. */
__attribute__((weak)) extern uint8_t __start___libfuzzer_extra_counters[],
    __stop___libfuzzer_extra_counters[];

void counters_add(struct counters *counters, struct counter_block block) {
    for (size_t i = 0; i < counters->block_count; i++)
        if (counters->blocks[i].counters == block.counters)
            return;
    if (block.count == 0 || counters->block_count == COUNTERS_MAX_BLOCKS)
        return;
    counters->blocks[counters->block_count++] = block;
    counters->edge_limit =
        larger(counters->edge_limit, block.first + counters_rounded(block.count));
}

static void add_block(struct counters *counters, uint8_t *start, size_t count) {
    counters_add(counters, (struct counter_block){start, count, counters->edge_limit});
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
    uintptr_t start = (uintptr_t)__start___sancov_cntrs, stop = (uintptr_t)__stop___sancov_cntrs;
    if ((uintptr_t)padding + sizeof padding == stop)
        stop -= sizeof padding;
    add_block(counters, __start___sancov_cntrs, stop - start);
    if (fuzzgate_callback_counters)
        add_block(counters, fuzzgate_callback_counters, CALLBACK_COUNTERS);
    add_block(counters, __start___libfuzzer_extra_counters,
              (uintptr_t)__stop___libfuzzer_extra_counters -
                  (uintptr_t)__start___libfuzzer_extra_counters);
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

void counters_mark(const struct counters *counters, uint8_t *marks, size_t most) {
    for (size_t i = 0; i < counters->block_count; i++) {
        struct counter_block block = counters->blocks[i];
        for (size_t k = 0; k < block.count && block.first + k < most; k++)
            marks[block.first + k] |= block.counters[k];
    }
}

uint8_t counters_at(const struct counters *counters, size_t edge) {
    uint8_t count = 0;
    for (size_t i = 0; i < counters->block_count && !count; i++)
        if (edge - counters->blocks[i].first < counters->blocks[i].count)
            count = counters->blocks[i].counters[edge - counters->blocks[i].first];
    return count;
}

/* The buckets are 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128-255, looked up by nibble. */
static const uint8_t low_buckets[16] = {0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16};
static const uint8_t high_buckets[16] = {0,   32,  64,  64,  64,  64,  64,  64,
                                         128, 128, 128, 128, 128, 128, 128, 128};

uint8_t counter_bucket(uint8_t count) {
    return count < 16 ? low_buckets[count] : high_buckets[count >> 4];
}

static inline uint64_t extend_path(uint64_t path, uint64_t taken, size_t edge) {
    return ((path << 29 | path >> 35) ^ (taken + edge)) * 0x9e3779b97f4a7c15;
}

/* A new edge displaces a new count when the list is full: it is the one that must be kept. */
static void note_feature(struct scan *scan, struct feature feature, bool new_edge) {
    if (scan->novel_count < SCAN_MAX_FEATURES)
        scan->novel[scan->novel_count++] = feature;
    else if (new_edge)
        scan->novel[feature.edge % SCAN_MAX_FEATURES] = feature;
}

/* Looks at the counters that `taken` has a bit for. */
static void note_group(uint8_t *counters, uint64_t taken, size_t edge, const uint8_t *seen,
                       struct scan *scan) {
    for (; taken; taken &= taken - 1) {
        size_t i = (size_t)__builtin_ctzll(taken);
        uint8_t bucket = counter_bucket(counters[i]);
        if (bucket & ~seen[edge + i])
            note_feature(scan, (struct feature){(uint32_t)(edge + i), bucket}, seen[edge + i] == 0);
    }
}

static uint64_t taken_portable(const uint8_t *counters, size_t count) {
    uint64_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 1;
        if (i % 8 == 0 && i + 8 <= count)
            memcpy(&word, counters + i, sizeof word);
        if (word == 0)
            i += 7;
        else
            taken |= (uint64_t)(counters[i] != 0) << i;
    }
    return taken;
}

static inline uint64_t taken_vector(const uint8_t *counters) {
#if defined(__x86_64__)
    uint64_t empty = 0;
    for (size_t i = 0; i < COUNTER_GROUP_BYTES; i += 16) {
        __m128i part = _mm_loadu_si128((const __m128i *)(counters + i));
        empty |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_setzero_si128())) << i;
    }
    return ~empty;
#elif defined(__aarch64__)
    uint8x16_t any = vorrq_u8(vorrq_u8(vld1q_u8(counters), vld1q_u8(counters + 16)),
                              vorrq_u8(vld1q_u8(counters + 32), vld1q_u8(counters + 48)));
    return vmaxvq_u8(any) ? taken_portable(counters, COUNTER_GROUP_BYTES) : 0;
#else
    return taken_portable(counters, COUNTER_GROUP_BYTES);
#endif
}

static void scan_from(const struct counter_block *block, size_t start, enum scanner scanner,
                      const uint8_t *seen, struct scan *scan) {
    for (size_t at = start; at < block->count; at += COUNTER_GROUP_BYTES) {
        uint8_t *counters = block->counters + at;
        size_t count = smaller(COUNTER_GROUP_BYTES, block->count - at);
        uint64_t taken = scanner != SCANNER_PORTABLE && count == COUNTER_GROUP_BYTES
                             ? taken_vector(counters)
                             : taken_portable(counters, count);
        if (!taken)
            continue;
        note_group(counters, taken, block->first + at, seen, scan);
        scan->path = extend_path(scan->path, taken, block->first + at);
        scan->groups++;
        memset(counters, 0, count);
    }
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i load(const uint8_t *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

AVX2 static inline __m256i unseen(__m256i counts, const uint8_t *seen) {
    __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)low_buckets));
    __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)high_buckets));
    __m256i nibbles = _mm256_and_si256(_mm256_srli_epi16(counts, 4), _mm256_set1_epi8(15));
    __m256i buckets =
        _mm256_max_epu8(_mm256_shuffle_epi8(low, counts), _mm256_shuffle_epi8(high, nibbles));
    return _mm256_andnot_si256(load(seen), buckets);
}

AVX2 static inline uint64_t empty_mask(__m256i counts) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(counts, _mm256_setzero_si256()));
}

/* Which of the `count` groups hold a hit. It has no branch that depends on the counters: those
 * are mispredicted on nearly every input. */
AVX2 static inline uint64_t touched_groups(const uint8_t *counters, size_t count) {
    uint64_t touched = 0;
#pragma GCC unroll 4
    for (const uint8_t *group = counters + count * COUNTER_GROUP_BYTES; group > counters;) {
        group -= COUNTER_GROUP_BYTES;
        __m256i any = _mm256_or_si256(load(group), load(group + 32));
        touched = touched * 2 + (empty_mask(any) < UINT32_MAX);
    }
    return touched;
}

/* Returns how many counters it has scanned. */
AVX2 static size_t scan_avx2(const struct counter_block *block, const uint8_t *seen,
                             struct scan *scan) {
    size_t group_count = block->count / COUNTER_GROUP_BYTES, groups = 0;
    uint64_t path = scan->path;
    for (size_t base = 0; base < group_count; base += 64) {
        uint8_t *start = block->counters + base * COUNTER_GROUP_BYTES;
        size_t first = block->first + base * COUNTER_GROUP_BYTES;
        for (uint64_t touched = touched_groups(start, smaller(64, group_count - base)); touched;
             touched &= touched - 1, groups++) {
            size_t offset = (size_t)__builtin_ctzll(touched) * COUNTER_GROUP_BYTES;
            uint8_t *counters = start + offset;
            size_t edge = first + offset;
            __m256i a = load(counters), b = load(counters + 32);
            uint64_t taken = ~(empty_mask(a) | empty_mask(b) << 32);
            __m256i novel = _mm256_or_si256(unseen(a, seen + edge), unseen(b, seen + edge + 32));
            if (UNLIKELY(!_mm256_testz_si256(novel, novel)))
                note_group(counters, taken, edge, seen, scan);
            path = extend_path(path, taken, edge);
            _mm256_storeu_si256((__m256i *)counters, _mm256_setzero_si256());
            _mm256_storeu_si256((__m256i *)(counters + 32), _mm256_setzero_si256());
        }
    }
    scan->path = path;
    scan->groups += groups;
    return group_count * COUNTER_GROUP_BYTES;
}
#endif

enum scanner scanner_best(void) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        return SCANNER_AVX2;
#endif
    return SCANNER_VECTOR;
}

void counters_scan(const struct counters *counters, enum scanner scanner, const uint8_t *seen,
                   struct scan *scan) {
    scan->path = scan->groups = scan->novel_count = 0;
    for (size_t i = 0; i < counters->block_count; i++) {
        const struct counter_block *block = &counters->blocks[i];
        size_t done = 0;
#if defined(__x86_64__)
        if (scanner == SCANNER_AVX2)
            done = scan_avx2(block, seen, scan);
#endif
        if (done < block->count)
            scan_from(block, done, scanner, seen, scan);
    }
}
