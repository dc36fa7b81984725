/* Disassembling a whole program takes seconds. So its bytes are only searched for what could be
 * addresses, and a function is disassembled where that turns up a call which matters. */
#include "coverage/partition.h"

#include "base/files.h"
#include "base/text.h"
#include "coverage/blocks.h"
#include "coverage/kind_measuring.h"
#include "coverage/origins.h"
#include "runner/libraries.h"

enum {
    TABLE_MAX_BYTES = 4096,
    BLOCK_MAX_BYTES = 256, /* after its counter; cold code of other blocks may follow the last */
    /* Fewer accesses may all be of the kinds that UBSan has no check for. */
    ACCESSES_FOR_UNDEFINED = 8,
};

/* A compilation unit. Those without debug information are pooled as the harness and the rest. */
struct file {
    const char *path;
    enum file_origin origin;
    struct counter_list counters;
    size_t checked_accesses;
    bool has_sanitizer, has_undefined, follows_pointers, calls_dlopen;
};

/* A function with counters. */
struct routine {
    const struct symbol *symbol;
    struct bytes code;
    struct file *file;
    struct {
        struct increment {
            uint64_t address;
            uint32_t counter;
        } *items;
        size_t count, capacity;
    } increments;
    bool has_calls_that_matter;
};

struct partition {
    struct arena *arena, scratch; /* for the result; for the rest */
    const struct build *build;
    const struct kind_measuring *kind;
    struct binary binary;
    struct origins origins;
    const char *harness, *sanitizer;
    struct file *files;
    struct {
        struct routine *items;
        size_t count, capacity;
    } routines;
    struct symbol_role {
        bool instrumented, known;
        struct callee callee;
        bool is_sanitizer, is_check, is_undefined, is_dlopen;
    } *roles; /* of each symbol, and then of each slot's import */
    struct parts parts;
};

static struct part *add_part(struct partition *all, enum part_kind kind, const char *name,
                             const char *place) {
    struct part *part = LIST_PUSH(all->arena, &all->parts);
    *part = (struct part){kind, arena_printf(all->arena, "%s", name),
                          place ? arena_printf(all->arena, "%s", place) : NULL};
    return part;
}

static void add_counters(struct partition *all, struct part *part, struct counter_list counters) {
    for (size_t i = 0; i < counters.count; i++)
        *LIST_PUSH(all->arena, &part->before) = counters.items[i];
}

static int64_t number_at(struct bytes code, size_t at) {
    int32_t number;
    memcpy(&number, code.data + at, sizeof number);
    return number;
}

static uint64_t relative_at(const struct routine *routine, size_t at) {
    return routine->symbol->address + at + sizeof(int32_t) + (uint64_t)number_at(routine->code, at);
}

static bool selects_relative_operand(uint8_t byte) {
    return (byte & 0xc7) == 0x05;
}

/* The opcodes are those of inc, add, mov and movzx on a byte. add has one more byte to come. */
static void find_increments(struct partition *all, struct routine *routine) {
    static const uint8_t opcodes[] = {0xfe, 0x80, 0x88, 0x8a, 0xb6};
    const uint8_t *code = (const uint8_t *)routine->code.data;
    for (size_t at = 2; at + sizeof(int32_t) <= routine->code.size; at++) {
        if (!selects_relative_operand(code[at - 1]) ||
            !memchr(opcodes, code[at - 2], sizeof opcodes))
            continue;
        uint64_t counter = relative_at(routine, at) + (code[at - 2] == 0x80) - all->binary.counters;
        if (counter < all->binary.counter_count)
            *LIST_PUSH(&all->scratch, &routine->increments) =
                (struct increment){routine->symbol->address + at - 2, (uint32_t)counter};
    }
}

static struct file *file_of(const struct partition *all, const struct symbol *function) {
    size_t unit = binary_unit_at(&all->binary, function->address);
    /* A compiler that builds everything writes main itself. */
    bool is_entry = text_starts(function->name, "LLVMFuzzer") ||
                    (all->kind->compiled_as_one && strcmp(function->name, "main") == 0);
    return &all->files[unit +
                       (unit == all->binary.units.count && function->is_global && !is_entry)];
}

static void find_routines(struct partition *all) {
    const struct binary *binary = &all->binary;
    for (size_t i = 0; i < binary->symbols.count; i++) {
        const struct symbol *symbol = &binary->symbols.items[i];
        if (symbol->is_data || (i && symbol[-1].address == symbol->address))
            continue;
        struct routine routine = {symbol, binary_bytes(binary, symbol->address, symbol->size),
                                  file_of(all, symbol)};
        find_increments(all, &routine);
        for (size_t k = 0; k < routine.increments.count; k++)
            *LIST_PUSH(&all->scratch, &routine.file->counters) =
                routine.increments.items[k].counter;
        if (!(all->roles[i].instrumented = routine.increments.count > 0))
            continue;
        *LIST_PUSH(&all->scratch, &all->routines) = routine;
        if (!routine.file->path)
            routine.file->path = arena_printf(&all->scratch, "the file of %s", symbol->name);
    }
}

/* Empty if it is not known. */
static const char *path_of_function(const struct partition *all, const char *name) {
    const struct binary *binary = &all->binary;
    for (const struct symbol *one = binary->symbols.items; one < LIST_END(&binary->symbols); one++)
        if (strcmp(one->name, name) == 0 && file_of(all, one)->path)
            return file_of(all, one)->path;
    return "";
}

static void find_files(struct partition *all) {
    const struct binary *binary = &all->binary;
    size_t count = binary->units.count;
    all->files = arena_take(&all->scratch, (count + 2) * sizeof *all->files);
    /* Rust's units are named "source/@/hash". */
    for (size_t i = 0; i < count; i++) {
        char *path = arena_copy(&all->scratch, bytes_of(binary->units.items[i].path)),
             *mark = strstr(path, "/@/");
        if (mark)
            *mark = '\0';
        all->files[i].path = origins_path(&all->origins, "/", path);
    }
    const char *harness = all->harness;
    if (!harness && all->kind->harness_file)
        harness = all->kind->harness_file(&all->scratch, all->build);
    all->harness = harness ? harness : "";
    if (!*all->harness)
        all->harness = path_of_function(all, "LLVMFuzzerTestOneInput");
    if (!*all->harness && !target_is_program(all->build->target))
        all->harness = path_of_function(all, "main"); /* which calls LLVMFuzzerRunDriver */
    for (size_t i = 0; i < count; i++)
        all->files[i].origin = origin_of_file(all->harness, all->files[i].path);
    all->files[count].origin = FILE_HARNESS;
    all->files[count + 1].origin = FILE_PROJECT;
}

static const struct symbol_role *role_of(struct partition *all, const struct symbol *function) {
    const struct binary *binary = &all->binary;
    const char *prefix = all->origins.sanitizer_prefix;
    struct symbol_role *role =
        &all->roles[function->address
                        ? (size_t)(function - binary->symbols.items)
                        : binary->symbols.count +
                              (size_t)((const char *)function - (const char *)binary->slots.items) /
                                  sizeof(struct slot)];
    if (role->known || role->instrumented)
        return role;
    role->known = true;
    role->is_sanitizer = prefix && binary_name_starts(binary, function, prefix);
    role->is_check = binary_name_starts(binary, function, "__asan_report_");
    role->is_undefined = binary_name_starts(binary, function, "__ubsan_");
    role->is_dlopen = binary_name_starts(binary, function, "dlopen");
    /* A function without counters in a file that has some was exempted by its author. */
    size_t unit = binary_unit_at(binary, function->address);
    if (unit == binary->units.count || !all->files[unit].counters.count)
        role->callee = origins_of_callee(&all->origins, function);
    return role;
}

/* The project's own code may call another's library: it has then been seen itself. */
static bool matters(const struct routine *caller, const struct symbol_role *role) {
    return role->callee.origin != CALLEE_HARMLESS &&
           (caller->file->origin != FILE_PROJECT || role->callee.origin == CALLEE_UNINSTRUMENTED ||
            role->callee.origin == CALLEE_UNSANITIZED);
}

/* The first function that matters in a table of pointers, such as a class's virtual functions. */
static const struct symbol *in_table(struct partition *all, const struct routine *caller,
                                     uint64_t address) {
    const struct symbol *table =
        caller->file->origin == FILE_HARNESS ? binary_symbol_at(&all->binary, address) : NULL;
    for (size_t at = 0; table && table->is_data && at < table->size && at < TABLE_MAX_BYTES;
         at += sizeof(uint64_t)) {
        const struct symbol *function = binary_pointee(&all->binary, address + at);
        if (function && matters(caller, role_of(all, function)))
            return function;
    }
    return NULL;
}

static void note_reference(struct partition *all, struct routine *caller, uint64_t address) {
    const struct symbol *function = binary_function_for(&all->binary, address);
    if (!function && !(function = in_table(all, caller, address)))
        return;
    const struct symbol_role *role = role_of(all, function);
    caller->file->has_sanitizer |= role->is_sanitizer;
    caller->file->has_undefined |= role->is_undefined;
    caller->file->calls_dlopen |= role->is_dlopen;
    caller->file->checked_accesses += role->is_check;
    caller->has_calls_that_matter |= matters(caller, role);
}

/* Looks behind the opcodes of call and jump, in relative operands, and at absolute addresses. */
static void find_references(struct partition *all, struct routine *routine) {
    const uint8_t *code = (const uint8_t *)routine->code.data;
    for (size_t at = 1; at + sizeof(int32_t) <= routine->code.size; at++) {
        if (code[at - 1] == 0xe8 || code[at - 1] == 0xe9 || selects_relative_operand(code[at - 1]))
            note_reference(all, routine, relative_at(routine, at));
        else if (routine->file->origin == FILE_HARNESS)
            note_reference(all, routine, (uint64_t)number_at(routine->code, at));
    }
}

/* A function whose address is only taken may never be called, so it weighs as a foreign one. */
static enum part_kind kind_of_call(const struct routine *caller, enum callee_origin origin,
                                   bool certain) {
    if (origin == CALLEE_INSTRUMENTED)
        return PART_PROJECT;
    if (origin != CALLEE_FOREIGN && certain)
        return origin == CALLEE_UNSANITIZED ? PART_UNSANITIZED : PART_UNINSTRUMENTED;
    return origin == CALLEE_FOREIGN && caller->file->origin == FILE_HELPER ? PART_INCLUDED
                                                                           : PART_FOREIGN;
}

static void add_calls(struct partition *all, const struct routine *routine) {
    SCOPED(arena) arena = {0};
    struct listing listing = listing_decode(&arena, routine->code, routine->symbol->address);
    struct blocks blocks =
        blocks_find(&arena, listing, all->binary.counters, all->binary.counter_count);
    FOR_EACH(one, listing) {
        const struct symbol *named = binary_function_for(&all->binary, one->operand),
                            *function = named ? named : in_table(all, routine, one->operand);
        const struct symbol_role *role = function ? role_of(all, function) : NULL;
        if (!role || !matters(routine, role))
            continue;
        enum part_kind kind = kind_of_call(routine, role->callee.origin, named && one->calls);
        blocks_add_counters(all->arena, blocks, one->node,
                            kind == PART_UNSANITIZED
                                ? add_part(all, kind, role->callee.place, all->sanitizer)
                                : add_part(all, kind, function->name, role->callee.place));
    }
}

/* MemorySanitizer often only copies shadow memory, and calls nothing. */
static void find_accesses(const struct routine *routine) {
    static const uint64_t memory_shadow = 0x500000000000;
    SCOPED(arena) arena = {0};
    struct listing listing = listing_decode(&arena, routine->code, routine->symbol->address);
    for (size_t i = 0; i < listing.count; i++) {
        routine->file->follows_pointers |= listing.items[i].follows_pointer;
        routine->file->has_sanitizer |= listing.items[i].operand == memory_shadow;
    }
}

/* A file that calls no sanitizer may have nothing for one to check. */
static void add_files(struct partition *all) {
    unsigned promised = all->kind->compiled_as_one ? 0 : all->build->variants->sanitizers;
    struct file *end = all->files + all->binary.units.count + 2;
    bool any_undefined = !(promised & SANITIZE_UNDEFINED);
    for (struct routine *routine = all->routines.items;
         promised && all->sanitizer && routine < LIST_END(&all->routines); routine++)
        if (!routine->file->has_sanitizer && routine->file->origin != FILE_FOREIGN)
            find_accesses(routine);
    for (const struct file *file = all->files; file < end; file++)
        any_undefined |= file->origin == FILE_PROJECT && file->has_undefined;
    for (const struct file *file = all->files; file < end; file++) {
        if (file->follows_pointers && !file->has_sanitizer)
            add_counters(all, add_part(all, PART_UNSANITIZED, file->path, all->sanitizer),
                         file->counters);
        else if (file->origin == FILE_PROJECT && !any_undefined &&
                 file->checked_accesses >= ACCESSES_FOR_UNDEFINED)
            add_counters(all, add_part(all, PART_UNSANITIZED, file->path, "undefined"),
                         file->counters);
        else if (file->counters.count &&
                 (file->origin == FILE_PROJECT || file->origin == FILE_HELPER))
            add_counters(all,
                         add_part(all, file->origin == FILE_PROJECT ? PART_PROJECT : PART_HELPER,
                                  file->path, NULL),
                         file->counters);
    }
}

/* The addresses of a unit's lines that come from the project's files, in order. Rust inlines the
 * standard library so deeply that a crate may have no line of its own: `*any` then tells. */
static struct counter_list included_lines(struct partition *all, struct unit *unit, bool *any) {
    struct counter_list addresses = {0};
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    size_t file_count, line_count;
    if (dwarf_getsrcfiles(&unit->die, &files, &file_count) != 0 ||
        dwarf_getsrclines(&unit->die, &lines, &line_count) != 0)
        return addresses;
    bool *own = arena_take(&all->scratch, file_count + 1);
    for (size_t i = 0; i < file_count; i++) {
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        *any |= own[i] = name && is_code(name) &&
                         origin_of_file(all->harness, origins_path(&all->origins, unit->folder,
                                                                   name)) == FILE_PROJECT;
    }
    for (size_t i = 0, file; *any && i < line_count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        bool end = true;
        if (dwarf_lineendsequence(line, &end) == 0 && !end &&
            dwarf_line_file(line, &files, &file) == 0 && file < file_count && own[file] &&
            dwarf_lineaddr(line, &address) == 0)
            *LIST_PUSH(&all->scratch, &addresses) = (uint32_t)address;
    }
    return addresses;
}

/* Header-only libraries, and sources that the harness includes. */
static void add_included(struct partition *all, size_t unit) {
    const struct file *file = &all->files[unit];
    bool any = false;
    struct counter_list lines = included_lines(all, &all->binary.units.items[unit], &any);
    struct part *part = any ? add_part(all, PART_INCLUDED, file->path, NULL) : NULL;
    size_t next = 0;
    if (any && all->kind->compiled_as_one)
        add_counters(all, part, file->counters);
    for (const struct routine *routine = all->routines.items;
         any && routine < LIST_END(&all->routines); routine++)
        for (size_t i = 0; routine->file == file && i < routine->increments.count; i++) {
            const struct increment *one = &routine->increments.items[i];
            uint64_t end = i + 1 < routine->increments.count
                               ? one[1].address
                               : routine->symbol->address + routine->code.size;
            while (next < lines.count &&
                   lines.items[next] < (i ? one->address : routine->symbol->address))
                next++;
            if (next < lines.count && lines.items[next] < end &&
                lines.items[next] < one->address + BLOCK_MAX_BYTES)
                *LIST_PUSH(all->arena, &part->before) = one->counter;
        }
}

static void choose_sanitizer(struct partition *all) {
    static const char *const prefixes[] = {"__asan_", NULL, "__tsan_", "__msan_"};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (prefixes[i] && all->build->variants->sanitizers >> i & 1) {
            all->sanitizer = sanitizer_names[i];
            all->origins.sanitizer_prefix = prefixes[i];
        }
}

static void divide(struct partition *all) {
    const struct binary *binary = &all->binary;
    all->origins = (struct origins){&all->scratch, all->build, binary};
    all->roles = arena_take(&all->scratch,
                            (binary->symbols.count + binary->slots.count + 1) * sizeof *all->roles);
    choose_sanitizer(all);
    find_files(all);
    find_routines(all);
    FOR_EACH(routine, all->routines) {
        if (routine->file->origin != FILE_FOREIGN)
            find_references(all, routine);
        if (routine->has_calls_that_matter)
            add_calls(all, routine);
    }
    add_files(all);
}

/* A plugin that the build has made is the project's code, also if the harness fails to open it. The
 * part for others has no counters: it only keeps the question open until all inputs have run. */
static void add_plugins(struct partition *all) {
    struct strings built = all->build->variants->engine == ENGINE_NATIVE
                               ? origins_built_libraries(&all->origins)
                               : (struct strings){0};
    for (size_t i = 0; i < built.count; i++)
        add_part(all, PART_PROJECT, path_name(built.items[i]), NULL);
    add_part(all, PART_FOREIGN, "dlopen", NULL);
}

static void divide_program(struct partition *all, struct harness_facts *harness) {
    const struct binary *binary = &all->binary;
    divide(all);
    harness->path = arena_printf(all->arena, "%s", all->harness);
    for (const struct routine *one = all->routines.items; one < LIST_END(&all->routines); one++) {
        *LIST_PUSH(all->arena, &harness->entries) = one->increments.items[0].counter;
        harness->opens_plugins |= one->file->origin == FILE_HARNESS && one->file->calls_dlopen;
    }
    if (harness->opens_plugins)
        add_plugins(all);
    /* Without any other part, the harness is all there is, whatever it includes. */
    for (size_t i = 0; all->parts.count && i < binary->units.count; i++)
        if (all->files[i].counters.count &&
            (all->files[i].origin == FILE_HARNESS || all->files[i].origin == FILE_HELPER))
            add_included(all, i);
}

struct parts partition_program(struct arena *arena, const struct build *build,
                               struct harness_facts *harness, size_t *counter_count) {
    struct partition all = {arena, .build = build, .kind = kind_of(build->target)->measuring};
    if (binary_open(&all.binary, build->variants->binary) && all.binary.counter_count &&
        all.binary.counter_count <= POOL_SLOTS)
        divide_program(&all, harness);
    *counter_count = harness->path ? all.binary.counter_count : 0;
    binary_close(&all.binary);
    arena_release(&all.scratch);
    return all.parts;
}

/* Nothing tells whether a plugin without coverage ran, so it is taken to have. */
static void add_blind_plugin(struct partition *all, const struct harness_facts *harness,
                             const char *path) {
    enum callee_origin origin = origins_of_plugin(all->arena, all->build, path);
    if (origin == CALLEE_UNINSTRUMENTED || (origin == CALLEE_FOREIGN && harness->opens_plugins))
        add_counters(all,
                     add_part(all, origin == CALLEE_FOREIGN ? PART_FOREIGN : PART_UNINSTRUMENTED,
                              path_name(path), NULL),
                     harness->entries);
}

static void renumber(struct counter_list *counters, uint32_t first) {
    for (size_t i = 0; i < counters->count; i++)
        counters->items[i] += first;
}

static void divide_library(struct partition *all, const struct loaded_library *library,
                           uint32_t first) {
    if (binary_open(&all->binary, library->path) &&
        all->binary.counter_count == library->counter_count)
        divide(all);
    /* It is stripped, or its file is gone. */
    if (!all->routines.count) {
        struct part *part = add_part(all, PART_PROJECT, path_name(library->path), NULL);
        for (uint32_t i = 0; i < library->counter_count; i++)
            *LIST_PUSH(all->arena, &part->before) = i;
    }
    for (struct part *part = all->parts.items; part < LIST_END(&all->parts); part++) {
        renumber(&part->before, first);
        renumber(&part->after, first);
    }
    binary_close(&all->binary);
}

void partition_library(struct arena *arena, const struct build *build,
                       const struct harness_facts *harness, const struct loaded_library *library,
                       uint32_t first, struct parts *parts) {
    struct partition all = {arena, .build = build, .kind = kind_of(build->target)->measuring,
                            .harness = harness->path};
    if (!library->counter_count)
        add_blind_plugin(&all, harness, library->path);
    else if (!path_is_system(library->path))
        divide_library(&all, library, first);
    for (size_t i = 0; i < all.parts.count; i++)
        *LIST_PUSH(arena, parts) = all.parts.items[i];
    arena_release(&all.scratch);
}
