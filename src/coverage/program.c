#include "coverage/program.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "build/copy_paths.h"
#include "engine/basics.h"
#include "engine/pool.h"
#include "runner/symbols.h"

#include <dwarf.h>
#include <gelf.h>

enum { MAX_NESTING = 128 };

struct reader {
    struct program *program;
    struct arena scratch;
    const char *root;
    struct map indexes; /* of files, by their path */
    struct map scopes;  /* of declarations, by their offset */
};

static uint32_t file_index(struct reader *reader, const char *folder, const char *name) {
    const char *absolute =
        path_absolute(&reader->scratch, path_join(&reader->scratch, folder, name ? name : "/"));
    const char *path = build_dir_source_path(path_relative(reader->root, absolute));
    if (map_has(&reader->indexes, path))
        return (uint32_t)map_number(&reader->indexes, path);
    struct program *program = reader->program;
    uint32_t index = path[0] == '/' || text_starts(path, ".fuzzgate/") ||
                             !path_exists(path_join(&reader->scratch, reader->root, path))
                         ? NO_FILE
                         : (uint32_t)program->files.count;
    if (index != NO_FILE)
        strings_add(&program->arena, &program->files, arena_text(&program->arena, path));
    map_put_number(&reader->indexes, path, index);
    return index;
}

/* False if the unit has no file of the project. */
static bool read_rows(struct reader *reader, Dwarf_Die *unit, const char *folder) {
    struct program *program = reader->program;
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    size_t file_count, line_count;
    if (dwarf_getsrcfiles(unit, &files, &file_count) != 0 ||
        dwarf_getsrclines(unit, &lines, &line_count) != 0)
        return false;
    uint32_t *indexes = arena_take(&reader->scratch, (file_count + 1) * sizeof *indexes);
    bool own = false;
    for (size_t i = 0; i < file_count; i++)
        own |= (indexes[i] = file_index(reader, folder, dwarf_filesrc(files, i, NULL, NULL))) !=
               NO_FILE;
    for (size_t i = 0; own && i < line_count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address = 0;
        size_t file = 0;
        int number = 0;
        bool end = false;
        dwarf_lineaddr(line, &address);
        dwarf_lineno(line, &number);
        dwarf_lineendsequence(line, &end);
        bool placed =
            !end && number > 0 && dwarf_line_file(line, &files, &file) == 0 && file < file_count;
        *LIST_PUSH(&program->arena, &program->rows) =
            (struct row){address,
                         {placed ? indexes[file] : NO_FILE, (uint32_t)number},
                         end ? 0 : (uint32_t)i + 1};
    }
    return own;
}

static const char *offset_key(struct reader *reader, Dwarf_Die *die) {
    return arena_printf(&reader->scratch, "%llx", (unsigned long long)dwarf_dieoffset(die));
}

/* A definition outside its class or namespace points to a declaration inside. */
static void add_function(struct reader *reader, Dwarf_Die *die, const char *scope) {
    struct program *program = reader->program;
    Dwarf_Attribute link;
    Dwarf_Die origin = *die;
    Dwarf_Addr low, high;
    if (dwarf_lowpc(die, &low) != 0 || dwarf_highpc(die, &high) != 0) {
        if (*scope)
            map_put(&reader->scopes, offset_key(reader, die), scope);
        return;
    }
    for (int hops = 0; hops < 4 && (dwarf_attr(&origin, DW_AT_abstract_origin, &link) ||
                                    dwarf_attr(&origin, DW_AT_specification, &link));
         hops++)
        if (dwarf_formref_die(&link, &origin) &&
            map_has(&reader->scopes, offset_key(reader, &origin)))
            scope = map_get(&reader->scopes, offset_key(reader, &origin));
    if (low && binary_bytes(&program->binary, low, high - low).size)
        *LIST_PUSH(&program->arena, &program->functions) = (struct function){
            arena_printf(&program->arena, "%s%s", scope, symbol_bare_name(&reader->scratch, die)),
            low, high};
}

static void read_functions(struct reader *reader, Dwarf_Die *parent, const char *scope,
                           size_t depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_function(reader, &die, scope);
        if (!dwarf_haschildren(&die) || tag == DW_TAG_inlined_subroutine)
            continue;
        const char *name = symbol_bare_name(&reader->scratch, &die);
        read_functions(reader, &die,
                       symbol_names_scope(name)
                           ? arena_printf(&reader->scratch, "%s%s::", scope, name)
                           : scope,
                       depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static int by_address(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return a->address != b->address ? (a->address < b->address ? -1 : 1)
                                    : (a->order > b->order) - (a->order < b->order);
}

static int by_start(const void *left, const void *right) {
    const struct function *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

/* Inline functions of C++ are listed by every unit that has them. */
static void sort_tables(struct program *program) {
    struct function *functions = program->functions.items;
    size_t kept = 0;
    LIST_SORT(program->rows, by_address);
    LIST_SORT(program->functions, by_start);
    for (size_t i = 0; i < program->functions.count; i++)
        if (!kept || functions[i].low != functions[kept - 1].low) {
            functions[kept] = functions[i];
            functions[kept].start = program_place(program, functions[kept].low);
            kept++;
        }
    program->functions.count = kept;
}

bool program_open(struct program *program, const char *path, const char *root, bool all_units,
                  struct error *error) {
    *program = (struct program){0};
    if (!binary_open(&program->binary, path))
        return error_set(error, "coverage is read only from programs for x86-64");
    program->counter_count = smaller(program->binary.counter_count, POOL_SLOTS);
    struct reader reader = {program, .root = root};
    FOR_EACH(unit, program->binary.units) {
        if (strstr(unit->path, "fuzzgate-engine/"))
            continue;
        if (read_rows(&reader, &unit->die, unit->folder) || (all_units && program->binary.fixed))
            read_functions(&reader, &unit->die, "", 0);
        arena_release(&reader.scratch);
        map_release(&reader.scopes);
    }
    map_release(&reader.indexes);
    sort_tables(program);
    return program->rows.count ||
           error_set(error, "its program has no debug information for a file of the project");
}

void program_close(struct program *program) {
    if (program->binary.fd)
        binary_close(&program->binary);
    arena_release(&program->arena);
    *program = (struct program){0};
}

struct place program_place(const struct program *program, uint64_t address) {
    size_t low = 0, high = program->rows.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (program->rows.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? program->rows.items[low - 1].place : (struct place){NO_FILE, 0};
}

struct function *program_function(const struct program *program, uint64_t address) {
    return program->functions.count
               ? bsearch(&(struct function){.low = address}, program->functions.items,
                         program->functions.count, sizeof(struct function), by_start)
               : NULL;
}

void program_mark_pointed_to(struct program *program) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->binary.elf, section));) {
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (!gelf_getshdr(section, &header) ||
            (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC || !data || !data->d_buf)
            continue;
        for (uint64_t at = 0, word; at + sizeof word <= data->d_size; at += sizeof word) {
            memcpy(&word, (const char *)data->d_buf + at, sizeof word);
            struct function *function = program_function(program, word);
            if (function)
                function->reachable = true;
        }
    }
}
