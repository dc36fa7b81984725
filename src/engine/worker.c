#include "engine/worker.h"

#include "engine/solver.h"

#include <sys/mman.h>
#include <sys/stat.h>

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

bool worker_attach(struct worker *worker, uint32_t index) {
    worker->crew = map_shared(CREW_FD);
    worker->pool = map_shared(POOL_FD);
    if (!worker->crew || !worker->pool || worker->crew->magic != PROTOCOL_MAGIC ||
        index >= worker->crew->member_count)
        return false;
    worker->index = index;
    worker->self = &worker->crew->members[index];
    worker->area = &worker->crew->areas[index];
    worker->settings = worker->crew->settings;
    worker->roles = worker->self->roles;
    return true;
}

static struct input take_input(struct region *region, size_t capacity) {
    return (struct input){.data = region_take(region, capacity), .capacity = capacity};
}

void worker_prepare(struct worker *worker) {
    struct region region = {worker->area->private, worker->area->private + PRIVATE_BYTES};
    struct state *state = worker->state = region_take(&region, sizeof *worker->state);
    coverage_init(&worker->coverage, &region);
    if (worker->self->focused)
        worker->coverage.focus = (struct span){worker->area->results, sizeof worker->area->results};
    worker->self->counters = (uint32_t)counters_total(&worker->coverage.counters);
    worker->queue = region_take(&region, sizeof *worker->queue);
    worker->mutator = region_take(&region, sizeof *worker->mutator);
    struct material *material = &worker->material;
    *material = (struct material){.rng = &state->rng, .queue = worker->queue, .pool = worker->pool};
    struct words **lists[] = {&material->dictionary, &material->operands, &material->alphabet,
                              &material->strings, &material->fragments};
    for (size_t i = 0; i < LENGTH(lists); i++)
        *lists[i] = region_take(&region, sizeof(struct words));
    worker->input = take_input(&region, worker->settings.max_len);
    worker->trimmed = take_input(&region, worker->settings.max_len);
    worker->cut = take_input(&region, worker->settings.max_len);
    if (worker->roles & ROLE_SOLVE)
        worker->solver = solver_create(worker, &region);
    if (state->started)
        return;
    state->started = 1;
    state->rng.state = mix(worker->settings.seed, worker->index);
    /* A sanitizer's runtime would bury the target's few strings under its own. */
    if (worker->roles & (ROLE_EXPLORE | ROLE_SOLVE))
        words_add_program_strings(material->strings);
}

void worker_notify(void) {
    ssize_t written = write(NOTIFY_FD, "", 1);
    (void)written; /* a full pipe has woken the supervisor already */
}

/* The key's slot, or a free one; DEATH_KEYS if the table is full. */
static size_t death_slot(const struct deaths *deaths, uint64_t key) {
    for (size_t step = 0; step < DEATH_KEYS; step++) {
        size_t slot = (key + step) % DEATH_KEYS;
        if (deaths->table[slot].count == 0 || deaths->table[slot].key == key)
            return slot;
    }
    return DEATH_KEYS;
}

bool deaths_contain(const struct deaths *deaths, uint64_t key) {
    size_t slot = death_slot(deaths, key);
    return slot < DEATH_KEYS && deaths->table[slot].count > 0;
}

uint64_t deaths_count(struct deaths *deaths, uint64_t key) {
    size_t slot = death_slot(deaths, key);
    if (slot == DEATH_KEYS)
        return 1;
    deaths->known += deaths->table[slot].count == 0;
    deaths->table[slot].key = key;
    return ++deaths->table[slot].count;
}

struct span worker_history(const struct worker *worker, uint64_t number) {
    const struct history_record *record = &worker->area->records[number % HISTORY_RECORDS];
    size_t offset = record->position & (worker->settings.history_bytes - 1);
    return (struct span){worker->area->history + offset, record->size};
}
