#include "engine/runtime/fuzzer.h"

#include "engine/descriptors.h"

#include <sys/mman.h>
#include <sys/stat.h>

struct fuzzer *this_fuzzer;

static void *map_shared(int fd) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    size_t size = (size_t)status.st_size;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

/* Changes the protection of every page that the bytes touch. */
static void protect(uint8_t *bytes, size_t size, int access) {
    uintptr_t before = (uintptr_t)bytes % (uintptr_t)sysconf(_SC_PAGESIZE);
    mprotect(bytes - before, size + before, access);
}

/* The pool's inputs are read-only at all other times, so that the target cannot change one. */
bool fuzzer_publish(struct fuzzer *fuzzer, struct span bytes, struct record *record) {
    record->size = (uint32_t)bytes.size;
    if (!pool_reserve(fuzzer->pool, record))
        return false;
    uint8_t *place = fuzzer->pool->data + record->offset;
    protect(place, bytes.size, PROT_READ | PROT_WRITE);
    memcpy(place, bytes.data, bytes.size);
    protect(place, bytes.size, PROT_READ);
    uint32_t index = pool_publish(fuzzer->pool, *record);
    if (index < POOL_SLOTS)
        bit_claim(fuzzer->state->published, index);
    return index < POOL_SLOTS;
}

bool fuzzer_attach(struct fuzzer *fuzzer, uint32_t index) {
    fuzzer->shared = map_shared(descriptors_find(WORKER_FD));
    fuzzer->pool = map_shared(descriptors_find(POOL_FD));
    if (!fuzzer->shared || !fuzzer->pool || fuzzer->shared->magic != PROTOCOL_MAGIC ||
        index >= fuzzer->shared->server_count)
        return false;
    worker_memory_set_guards(fuzzer->shared, fuzzer->pool, index);
    protect(fuzzer->pool->data, POOL_DATA_BYTES, PROT_READ);
    this_fuzzer = fuzzer;
    fuzzer->index = index;
    fuzzer->build = &fuzzer->shared->servers[index];
    fuzzer->area = &fuzzer->shared->areas[index];
    fuzzer->state = (struct persistent_state *)fuzzer->area->private;
    fuzzer->settings = fuzzer->shared->settings;
    fuzzer->roles = fuzzer->build->roles;
    return true;
}

static void take_file(struct fuzzer *fuzzer, const char *path, size_t counter_count) {
    fuzzer->build->counters += (uint32_t)counter_count;
    /* In a sanitized build, the sanitizer's strings would far outnumber the target's. */
    if (fuzzer->roles & (ROLE_EXPLORE | ROLE_SOLVE))
        words_add_file_strings(fuzzer->sources.strings, path);
}

void fuzzer_take_modules(struct fuzzer *fuzzer) {
    const struct module_table *table = &fuzzer->area->modules;
    while (fuzzer->state->modules_taken < smaller(table->count, MAX_MODULES)) {
        const struct module_record *module = &table->items[fuzzer->state->modules_taken++];
        if (module->count)
            take_file(fuzzer, module->path, module->count);
    }
}

struct region fuzzer_prepare(struct fuzzer *fuzzer) {
    struct region region = {fuzzer->area->private, fuzzer->area->private + PRIVATE_BYTES};
    struct persistent_state *state = region_take(&region, sizeof *state);
    coverage_init(&fuzzer->coverage, &fuzzer->area->modules, &region);
    fuzzer->coverage.reached = fuzzer->area->reached;
    fuzzer->coverage.reached_count = sizeof fuzzer->area->reached;
    if (fuzzer->build->focused) {
        fuzzer->coverage.focus_map = &fuzzer->area->focus;
        fuzzer->coverage.focus = region_take(&region, sizeof(struct focus));
    }
    fuzzer->queue = region_take(&region, sizeof *fuzzer->queue);
    fuzzer->mutator = region_take(&region, sizeof *fuzzer->mutator);
    struct mutation_sources *sources = &fuzzer->sources;
    *sources =
        (struct mutation_sources){.rng = &state->rng, .queue = fuzzer->queue, .pool = fuzzer->pool};
    struct words **lists[] = {&sources->dictionary, &sources->operands, &sources->compared_bytes,
                              &sources->strings, &sources->fragments};
    for (size_t i = 0; i < LENGTH(lists); i++)
        *lists[i] = region_take(&region, sizeof(struct words));
    sources->phrases = region_take(&region, sizeof *sources->phrases);
    fuzzer->input = take_input(&region, fuzzer->settings.max_len);
    fuzzer->trimmed = take_input(&region, fuzzer->settings.max_len);
    fuzzer->cut = take_input(&region, fuzzer->settings.max_len);
    if (state->started)
        return region;
    state->started = 1;
    state->rng.state = mix(fuzzer->settings.seed, fuzzer->index);
    take_file(fuzzer, "/proc/self/exe", fuzzer->coverage.own_count);
    fuzzer_take_modules(fuzzer);
    return region;
}

void fuzzer_notify(void) {
    ssize_t written = write(descriptors_find(NOTIFY_FD), "", 1);
    (void)written; /* a full pipe has woken the supervisor already */
}

struct span fuzzer_history(const struct fuzzer *fuzzer, uint64_t number) {
    const struct history_record *record = &fuzzer->area->records[number % HISTORY_RECORDS];
    size_t offset = record->position & (fuzzer->settings.history_bytes - 1);
    return (struct span){fuzzer->area->history + offset, record->size};
}
