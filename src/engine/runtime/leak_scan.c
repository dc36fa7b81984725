#include "engine/runtime/leak_scan.h"

#include "engine/hooks.h"
#include "engine/stack.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SLOTS = 1 << 20, MAX_BLOCKS = SLOTS / 2, MAX_SHOWN = 64, MAX_MAPPING_GIB = 4 };

enum block_state { BLOCK_LOST, BLOCK_HELD_BY_LOST, BLOCK_REACHED };

/* The address is stored inverted, or the scan would find it here. */
struct block {
    uintptr_t inverted;
    size_t size;
    enum block_state state;
};

static struct tables {
    struct block slots[SLOTS]; /* a hash table of the live blocks */
    struct block sorted[MAX_BLOCKS];
    uint32_t waiting[MAX_BLOCKS]; /* reached blocks whose own pointers are yet to be followed */
} *tables;

bool leak_scan_lacks_exemptions;

static size_t live_count, sorted_count, waiting_count, shadow_scale, shadow_offset;
static bool is_incomplete, has_skipped_memory;
static atomic_flag lock = ATOMIC_FLAG_INIT;

static size_t home_of(uintptr_t inverted) {
    return mix(1, inverted) % SLOTS;
}

static size_t slot_of(uintptr_t inverted) {
    size_t slot = home_of(inverted);
    while (tables->slots[slot].inverted && tables->slots[slot].inverted != inverted)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void take_lock(void) {
    while (atomic_flag_test_and_set(&lock))
        ;
}

void leak_scan_note_block(const volatile void *block, size_t size) {
    take_lock();
    if (!tables) {
        void *memory = mmap(NULL, sizeof *tables, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        tables = memory == MAP_FAILED ? NULL : memory;
    }
    is_incomplete |= !tables || live_count == MAX_BLOCKS;
    if (tables && live_count < MAX_BLOCKS) {
        tables->slots[slot_of(~(uintptr_t)block)] = (struct block){~(uintptr_t)block, size};
        live_count++;
    }
    atomic_flag_clear(&lock);
}

/* Later entries move into the gap, where that keeps them between their home and a free slot. */
static void remove_slot(size_t gap) {
    struct block *slots = tables->slots;
    for (size_t at = (gap + 1) % SLOTS; slots[at].inverted; at = (at + 1) % SLOTS)
        if ((at - home_of(slots[at].inverted)) % SLOTS >= (at - gap) % SLOTS) {
            slots[gap] = slots[at];
            gap = at;
        }
    slots[gap].inverted = 0;
    live_count--;
}

void leak_scan_note_free(const volatile void *block) {
    take_lock();
    size_t slot = tables ? slot_of(~(uintptr_t)block) : 0;
    if (tables && tables->slots[slot].inverted)
        remove_slot(slot);
    atomic_flag_clear(&lock);
}

static int by_address(const void *left, const void *right) {
    const struct block *a = left, *b = right;
    return (a->inverted < b->inverted) - (a->inverted > b->inverted);
}

static struct block *block_at(uintptr_t address) {
    size_t low = 0, high = sorted_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (~tables->sorted[middle].inverted <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct block *block = &tables->sorted[low - (low > 0)];
    return address - ~block->inverted < larger(block->size, 1) ? block : NULL;
}

/* Raises the state of each block that the range points to. The range is part of `owner`; without
 * one, tracked blocks inside the range are skipped. So is poisoned (freed) memory. */
static void follow(uintptr_t start, uintptr_t end, const struct block *owner,
                   enum block_state state) {
    for (uintptr_t at = start; at + sizeof at <= end; at += sizeof at) {
        if (*(const int8_t *)((at >> shadow_scale) + shadow_offset) < 0)
            continue;
        uintptr_t word = *(const volatile uintptr_t *)at;
        struct block *block = word ? block_at(word) : NULL;
        if (!block || block == owner || block->state >= state || (!owner && block_at(at)))
            continue;
        block->state = state;
        if (state == BLOCK_REACHED)
            tables->waiting[waiting_count++] = (uint32_t)(block - tables->sorted);
    }
}

static void follow_block(const struct block *block, enum block_state state) {
    follow(~block->inverted, ~block->inverted + block->size, block, state);
}

/* `stack_top` is the deepest frame that is still in use. */
static void follow_mapping(uintptr_t start, uintptr_t end, uintptr_t stack_top) {
    uintptr_t shadow_end = (stack_top >> shadow_scale) + shadow_offset;
    uintptr_t own = (uintptr_t)tables, own_end = own + sizeof *tables;
    if (start <= shadow_end && end > shadow_offset)
        return;
    if ((end - start) >> 30 >= MAX_MAPPING_GIB) {
        has_skipped_memory = true;
    } else if (start <= own && own < end) {
        follow(start, own, NULL, BLOCK_REACHED);
        follow(own_end, end, NULL, BLOCK_REACHED);
    } else {
        follow(start <= stack_top && stack_top < end ? stack_top : start, end, NULL, BLOCK_REACHED);
    }
}

static bool follow_roots(uintptr_t stack_top) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    for (bool is_start = true; maps && fgets(line, sizeof line, maps);
         is_start = strchr(line, '\n')) {
        char *at = line;
        uintptr_t start = strtoull(at, &at, 16), end = strtoull(at + (*at == '-'), &at, 16);
        if (is_start && strncmp(at, " rw", 3) == 0 && at[3] && at[4] == 'p')
            follow_mapping(start, end, stack_top);
    }
    return maps && fclose(maps) == 0;
}

static bool has_other_threads(void) {
    struct stat tasks;
    /* The folder has a link for each thread, and two more. */
    return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3;
}

static bool may_be_suppressed(void) {
    const char *options = getenv("LSAN_OPTIONS");
    return leak_scan_lacks_exemptions || has_skipped_memory ||
           (options && strstr(options, ":suppressions=")) ||
           (__lsan_default_suppressions && *__lsan_default_suppressions());
}

static void print_leaks(enum block_state state, const char *kind) {
    uint64_t shown[MAX_SHOWN];
    size_t count = 0;
    for (size_t i = 0; i < sorted_count && count < MAX_SHOWN; i++) {
        const struct block *block = &tables->sorted[i];
        struct stack stack = {0};
        char title[128];
        int thread;
        if (block->state != state)
            continue;
        stack.count = __asan_get_alloc_stack((void *)~block->inverted, stack.frames,
                                             STACK_MAX_FRAMES, &thread);
        size_t same = 0;
        for (shown[count] = stack_key(&stack, 0); shown[same] != shown[count];)
            same++;
        if (same < count)
            continue;
        count++;
        snprintf(title, sizeof title, "\n%s leak of %zu byte(s) allocated from:\n", kind,
                 block->size);
        engine_log(title);
        stack_print_frames(&stack);
    }
}

enum leak_scan_result leak_scan(void) {
    __builtin_unwind_init(); /* puts the callers' registers on the stack */
    size_t lost = 0;
    sorted_count = 0;
    take_lock();
    for (size_t slot = 0; tables && sorted_count < live_count; slot++)
        if (tables->slots[slot].inverted)
            tables->sorted[sorted_count++] = tables->slots[slot];
    atomic_flag_clear(&lock);
    if (!sorted_count)
        return is_incomplete ? LEAK_SCAN_UNSURE : LEAK_SCAN_CLEAN;
    qsort(tables->sorted, sorted_count, sizeof *tables->sorted, by_address);
    __asan_get_shadow_mapping(&shadow_scale, &shadow_offset);
    if (is_incomplete || has_other_threads() || !follow_roots((uintptr_t)&lost))
        return LEAK_SCAN_UNSURE;
    while (waiting_count)
        follow_block(&tables->sorted[tables->waiting[--waiting_count]], BLOCK_REACHED);
    for (size_t i = 0; i < sorted_count; i++)
        if (tables->sorted[i].state != BLOCK_REACHED) {
            follow_block(&tables->sorted[i], BLOCK_HELD_BY_LOST);
            lost++;
        }
    if (!lost || may_be_suppressed())
        return lost ? LEAK_SCAN_UNSURE : LEAK_SCAN_CLEAN;
    engine_log(
        "\nERROR: LeakSanitizer: detected memory leaks (by fuzzgate's scan, without ptrace)\n");
    print_leaks(BLOCK_LOST, "Direct");
    print_leaks(BLOCK_HELD_BY_LOST, "Indirect");
    return LEAK_SCAN_LEAKED;
}
