/* The hooks here run inside the harness's calls, so they avoid what a sanitizer intercepts. */
#include "engine/feedback/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak dlsym

enum { LATE_EDGES = 1 << 21 }; /* room for the modules that inputs open */

struct module {
    const char *name;
    uint64_t key, bias, low, high;
    bool opened;
};

static struct {
    size_t linked;
    struct counters early; /* announced before `modules_attach` */
    struct counters *counters;
    struct module_table *table;
    uint8_t *parked; /* by edge, the counters of modules that were unloaded */
    unsigned long long loads_noted;
} all;

static size_t text_size(const volatile char *text) {
    size_t size = 0;
    while (text[size])
        size++;
    return size;
}

static struct span build_id_among(const uint8_t *notes, const ElfW(Phdr) * segment) {
    size_t unit = larger(segment->p_align, 4);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t body = (at + sizeof *note + note->n_namesz + unit - 1) / unit * unit;
        at = (body + note->n_descsz + unit - 1) / unit * unit;
        if (note->n_type == NT_GNU_BUILD_ID && at <= segment->p_memsz)
            return (struct span){notes + body, note->n_descsz};
    }
    return (struct span){0};
}

static struct module describe(const struct dl_phdr_info *info, size_t index) {
    struct module module = {info->dlpi_name, .bias = info->dlpi_addr, .low = UINT64_MAX,
                            .opened = index >= all.linked};
    struct span identity = {(const uint8_t *)module.name, text_size(module.name)};
    for (const ElfW(Phdr) *one = info->dlpi_phdr; one < info->dlpi_phdr + info->dlpi_phnum; one++) {
        uintptr_t start = info->dlpi_addr + one->p_vaddr;
        struct span id =
            one->p_type == PT_NOTE ? build_id_among((const uint8_t *)start, one) : (struct span){0};
        identity = id.size ? id : identity;
        if (one->p_type == PT_LOAD) {
            module.low = smaller(module.low, start);
            module.high = larger(module.high, start + one->p_memsz);
        }
    }
    module.key = hash_span(identity);
    return module;
}

static bool holds(const struct module *module, const void *address) {
    return (uintptr_t)address >= module->low && (uintptr_t)address < module->high;
}

struct search {
    const void *address;
    size_t index;
    struct module module;
};

static int match_address(struct dl_phdr_info *info, size_t size, void *data) {
    struct search *search = data;
    (void)size;
    search->module = describe(info, search->index++);
    return holds(&search->module, search->address);
}

/* It has no name if the address is not in a shared library. */
static struct module module_at(const void *address) {
    struct search search = {address};
    return dl_iterate_phdr(match_address, &search) && search.index > 1 ? search.module
                                                                       : (struct module){0};
}

static void copy_absolute_path(volatile char *path, const char *name) {
    long size = *name == '/' ? 0 : syscall(SYS_getcwd, path, MODULE_PATH_BYTES);
    size_t at = size > 0 ? (size_t)size : 0;
    if (at)
        path[at - 1] = '/';
    while (*name && at + 1 < MODULE_PATH_BYTES)
        path[at++] = *name++;
}

/* With a `count` of 0, any record of the module will do. NULL if there is no room for a new one. */
static struct module_record *record_of(const struct module *module, size_t count) {
    struct module_table *table = all.table;
    for (size_t i = 0; i < smaller(table->count, MAX_MODULES); i++)
        if (table->items[i].key == module->key && (!count || table->items[i].count == count))
            return &table->items[i];
    if (table->count >= MAX_MODULES ||
        table->edge_limit + counters_rounded(count) > table->edge_capacity)
        return NULL;
    struct module_record *record = &table->items[table->count];
    record->key = module->key;
    record->first = table->edge_limit;
    record->count = (uint32_t)count;
    copy_absolute_path(record->path, module->name);
    table->edge_limit += (uint32_t)counters_rounded(count);
    table->count++;
    return record;
}

/* What the running input has counted so far moves with the block. */
static void move_block(struct counter_block *block, uint8_t *to) {
    for (size_t i = 0; i < block->count; i++) {
        if (!block->counters[i])
            continue;
        to[i] += block->counters[i];
        block->counters[i] = 0;
    }
    block->counters = to;
}

static void add_module(uint8_t *start, size_t count) {
    struct counters *counters = all.counters;
    struct module module = module_at(start);
    struct module_record *record = module.name ? record_of(&module, count) : NULL;
    if (!record)
        return;
    record->closed = 0;
    for (size_t i = 0; i < counters->block_count; i++)
        if (counters->blocks[i].counters == all.parked + record->first) {
            move_block(&counters->blocks[i], start);
            return;
        }
    counters_add(counters, (struct counter_block){start, count, record->first});
}

/* Each instrumented module calls this from a constructor. */
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *stop) {
    if (start == stop)
        return;
    if (all.table)
        add_module(start, (size_t)(stop - start));
    else
        counters_add(&all.early, (struct counter_block){start, (size_t)(stop - start)});
}

static void note_unloading(const struct module *module) {
    for (size_t i = all.early.block_count; i-- > 0;)
        if (holds(module, all.early.blocks[i].counters))
            all.early.blocks[i] = all.early.blocks[--all.early.block_count];
    if (!all.table)
        return;
    for (size_t i = 0; i < all.counters->block_count; i++) {
        struct counter_block *block = &all.counters->blocks[i];
        if (holds(module, block->counters))
            move_block(block, all.parked + block->first);
    }
    struct module_record *record = record_of(module, 0);
    if (!record)
        return;
    record->bias = module->bias;
    record->low = module->low;
    record->high = module->high;
    record->closed = ++all.table->closings;
}

/* A shared library calls this as it is unloaded, whoever has called dlclose. The program's
 * definition takes the place of the C library's. */
__attribute__((weak)) void __cxa_finalize(void *handle) {
    static void (*real)(void *);
    if (!real && dlsym)
        real = (void (*)(void *))dlsym(RTLD_NEXT, "__cxa_finalize");
    if (real)
        real(handle);
    struct module module = module_at(handle);
    if (module.name && module.opened)
        note_unloading(&module);
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info, (void)size;
    ++*(size_t *)count;
    return 0;
}

void modules_note_linked(void) {
    dl_iterate_phdr(count_module, &all.linked);
}

static int note_if_opened(struct dl_phdr_info *info, size_t size, void *data) {
    size_t index = (*(size_t *)data)++;
    (void)size;
    if (index == 0 && info->dlpi_adds == all.loads_noted)
        return 1;
    all.loads_noted = info->dlpi_adds;
    if (index >= all.linked) {
        struct module module = describe(info, index);
        record_of(&module, 0);
    }
    return 0;
}

void modules_note_opened(void) {
    dl_iterate_phdr(note_if_opened, &(size_t){0});
}

void modules_add_absent(void) {
    static size_t next;
    for (; next < smaller(all.table->count, MAX_MODULES); next++) {
        const struct module_record *record = &all.table->items[next];
        bool present = false;
        for (size_t i = 0; i < all.counters->block_count; i++)
            present |= all.counters->blocks[i].first == record->first;
        if (!present)
            counters_add(all.counters, (struct counter_block){all.parked + record->first,
                                                              record->count, record->first});
    }
}

void modules_attach(struct counters *counters, struct module_table *table) {
    /* A program may also announce counters that it keeps outside the compiler's section. */
    for (size_t i = 0; i < all.early.block_count; i++) {
        struct counter_block block = all.early.blocks[i];
        block.first = counters->edge_limit;
        if (!module_at(block.counters).name)
            counters_add(counters, block);
    }
    if (!table->edge_capacity) {
        table->edge_limit = (uint32_t)counters->edge_limit;
        table->edge_capacity = table->edge_limit + LATE_EDGES;
        for (size_t i = 0; i < all.early.block_count; i++)
            if (module_at(all.early.blocks[i].counters).name)
                table->edge_capacity += (uint32_t)counters_rounded(all.early.blocks[i].count);
    }
    all.parked = mmap(NULL, table->edge_capacity, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all.parked == MAP_FAILED)
        engine_fail("the system refused it memory");
    all.counters = counters;
    all.table = table;
    for (size_t i = 0; i < all.early.block_count; i++)
        add_module(all.early.blocks[i].counters, all.early.blocks[i].count);
    modules_note_opened();
}
