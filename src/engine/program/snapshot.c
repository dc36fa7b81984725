#include "engine/program/snapshot.h"

#include "engine/program/input_file.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_MAPPINGS = 1024,
    MAPS_BYTES = 1 << 18,
    MAX_PAGES = 1 << 16,      /* that can be written */
    MAX_USED_PAGES = 1 << 11, /* copying more takes longer than a fork */
    /* Blocks up to this size come from a heap that has grown in advance, and so cause no faults. */
    HEAP_BLOCK_BYTES = 1 << 20,
    HEAP_BYTES = 1 << 23,
};

/* Bits of an entry of /proc/self/pagemap. */
static const uint64_t page_present = 1ULL << 63, page_swapped = 1ULL << 62,
                      page_of_file = 1ULL << 61;

struct layout {
    size_t count;
    struct mapping {
        uintptr_t start, end;
        uint64_t inode;
        char access[4]; /* as in "rw-p" */
        bool is_stack;
    } items[MAX_MAPPINGS];
};

struct snapshot {
    int maps, pagemap, statm;
    size_t page_bytes;
    uint64_t mapped_pages;
    long heap_end;
    struct layout original, present;
    uint8_t *copies; /* of the private writable mappings, one after the other */
    /* The pages that have memory of their own. No other can have been written. */
    size_t used_count;
    struct used_page {
        uint8_t *place;
        const uint8_t *copy;
    } used[MAX_USED_PAGES];
    uint8_t is_used[MAX_PAGES / 8];
    uint64_t entries[MAX_PAGES];
    char text[MAPS_BYTES];
};

static void *map_shared(size_t size) {
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* The program may have replaced libc's locale, so no function that uses that is called. */
static uint64_t take_number(const char **at, unsigned base) {
    uint64_t number = 0;
    for (; is_digit((unsigned)**at) || (base == 16 && **at >= 'a' && **at <= 'f'); ++*at)
        number =
            number * base + (uint64_t)(is_digit((unsigned)**at) ? **at - '0' : **at - 'a' + 10);
    ++*at;
    return number;
}

/* Reads lines like "400000-401000 r--p 00000000 fe:00 1234   /path". */
static bool read_layout(struct snapshot *snapshot, struct layout *layout) {
    size_t size = 0;
    for (ssize_t more;
         (more = pread(snapshot->maps, snapshot->text + size, MAPS_BYTES - size, (off_t)size)) > 0;)
        size += (size_t)more;
    layout->count = 0;
    const char *at = snapshot->text, *end = at + size;
    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at)));
         at = line_end + 1) {
        if (layout->count == MAX_MAPPINGS)
            return false;
        struct mapping *mapping = &layout->items[layout->count++];
        mapping->start = take_number(&at, 16);
        mapping->end = take_number(&at, 16);
        memcpy(mapping->access, at, sizeof mapping->access);
        at += sizeof mapping->access + 1;
        for (int field = 0; field < 3; field++) /* the offset, and the two numbers of the device */
            take_number(&at, 16);
        mapping->inode = take_number(&at, 10);
        mapping->is_stack = !mapping->inode && memcmp(line_end - 7, "[stack]", 7) == 0;
    }
    return size && size < MAPS_BYTES;
}

static uint64_t count_mapped_pages(const struct snapshot *snapshot) {
    char text[32] = {0};
    const char *at = text;
    return pread(snapshot->statm, text, sizeof text - 1, 0) > 0 ? take_number(&at, 10) : 0;
}

static size_t pages_to_save(const struct snapshot *snapshot, const struct mapping *mapping) {
    return mapping->access[1] == 'w' && mapping->access[3] == 'p'
               ? (mapping->end - mapping->start) / snapshot->page_bytes
               : 0;
}

static bool find_used_pages(struct snapshot *snapshot) {
    const struct layout *layout = &snapshot->original;
    size_t first = 0, page_bytes = snapshot->page_bytes;
    for (const struct mapping *one = layout->items; one < layout->items + layout->count; one++) {
        size_t count = pages_to_save(snapshot, one), bytes = count * sizeof *snapshot->entries;
        off_t offset = (off_t)(one->start / page_bytes * sizeof *snapshot->entries);
        if (count && pread(snapshot->pagemap, snapshot->entries, bytes, offset) != (ssize_t)bytes)
            return false;
        for (size_t i = 0; i < count; i++) {
            uint64_t entry = snapshot->entries[i];
            if (!(entry & (page_present | page_swapped)) || entry & page_of_file ||
                !bit_claim(snapshot->is_used, first + i))
                continue;
            if (snapshot->used_count == MAX_USED_PAGES)
                return false;
            snapshot->used[snapshot->used_count++] =
                (struct used_page){(uint8_t *)one->start + i * page_bytes,
                                   snapshot->copies + (first + i) * page_bytes};
        }
        first += count;
    }
    return true;
}

/* An anonymous page that is not in use holds zeros, as its copy does. */
static void copy_pages(struct snapshot *snapshot) {
    const struct layout *layout = &snapshot->original;
    uint8_t *copy = snapshot->copies;
    for (const struct mapping *one = layout->items; one < layout->items + layout->count; one++) {
        size_t bytes = pages_to_save(snapshot, one) * snapshot->page_bytes;
        if (one->inode)
            memcpy(copy, (const void *)one->start, bytes);
        copy += bytes;
    }
    for (size_t i = 0; i < snapshot->used_count; i++)
        memcpy((uint8_t *)snapshot->used[i].copy, snapshot->used[i].place, snapshot->page_bytes);
}

static void grow_heap(void) {
#ifdef __GLIBC__
    void *volatile blocks[2 * HEAP_BYTES / HEAP_BLOCK_BYTES];
    mallopt(M_MMAP_THRESHOLD, HEAP_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        blocks[i] = malloc(HEAP_BLOCK_BYTES / 2);
    for (size_t i = 0; i < LENGTH(blocks); i++)
        free(blocks[i]);
#endif
}

struct snapshot *snapshot_take(void) {
    struct snapshot *snapshot = map_shared(sizeof *snapshot);
    if (!snapshot)
        return NULL;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* one write would put a whole huge page in use */
    grow_heap();
    snapshot->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    snapshot->maps = descriptor_hide(open("/proc/self/maps", O_RDONLY));
    snapshot->pagemap = descriptor_hide(open("/proc/self/pagemap", O_RDONLY));
    snapshot->statm = descriptor_hide(open("/proc/self/statm", O_RDONLY));
    snapshot->copies = map_shared(MAX_PAGES * snapshot->page_bytes);
    snapshot->heap_end = syscall(SYS_brk, 0);
    snapshot->mapped_pages = count_mapped_pages(snapshot);
    if (!snapshot->copies || !snapshot->mapped_pages || !read_layout(snapshot, &snapshot->original))
        return NULL;
    size_t pages = 0;
    for (size_t i = 0; i < snapshot->original.count; i++)
        pages += pages_to_save(snapshot, &snapshot->original.items[i]);
    if (pages > MAX_PAGES || !find_used_pages(snapshot) || !snapshot->used_count)
        return NULL;
    copy_pages(snapshot);
    return snapshot;
}

/* Unmaps the parts of `mapping` that are new, and returns how many of its bytes are as they were.
 * The kernel joins neighbours that are alike, so it may have both. */
static size_t trim_mapping(const struct layout *original, const struct mapping *mapping) {
    uintptr_t at = mapping->start;
    size_t kept = 0;
    for (const struct mapping *old = original->items;
         old < original->items + original->count && old->start < mapping->end; old++) {
        if (old->end <= at)
            continue;
        if (old->start > at && !mapping->is_stack)
            munmap((void *)at, old->start - at);
        at = smaller(old->end, mapping->end);
        if (old->inode == mapping->inode && memcmp(old->access, mapping->access, 4) == 0)
            kept += at - larger(old->start, mapping->start);
    }
    if (at < mapping->end)
        munmap((void *)at, mapping->end - at);
    return kept;
}

/* False if the child has removed or changed one of the original mappings. */
static bool restore_layout(struct snapshot *snapshot) {
    const struct layout *original = &snapshot->original;
    size_t missing = 0;
    syscall(SYS_brk, snapshot->heap_end);
    if (!read_layout(snapshot, &snapshot->present))
        return false;
    for (size_t i = 0; i < original->count; i++)
        missing += original->items[i].end - original->items[i].start;
    for (size_t i = 0; i < snapshot->present.count; i++)
        missing -= trim_mapping(original, &snapshot->present.items[i]);
    snapshot->mapped_pages = count_mapped_pages(snapshot);
    return !missing;
}

/* A page comes into use only by a fault. A child that had none, and left the size of the address
 * space as it was, has written only to pages that are known. */
bool snapshot_restore(struct snapshot *snapshot, bool faulted) {
    if ((faulted || count_mapped_pages(snapshot) != snapshot->mapped_pages) &&
        !restore_layout(snapshot))
        return false;
    if (faulted && !find_used_pages(snapshot))
        return false;
    for (size_t i = 0; i < snapshot->used_count; i++)
        memcpy(snapshot->used[i].place, snapshot->used[i].copy, snapshot->page_bytes);
    return true;
}
