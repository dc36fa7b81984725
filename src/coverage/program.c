#include "coverage/program.h"

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "build/workshop.h"
#include "triage/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NESTING = 128 };

struct reader {
    struct program *program;
    struct arena scratch;
    const char *root;
    json_t *indexes; /* of files, by their path */
    json_t *scopes;  /* of declarations, by their offset */
};

static uint32_t file_index(struct reader *reader, const char *folder, const char *name) {
    const char *absolute = path_absolute(
        &reader->scratch, path_join(&reader->scratch, folder ? folder : ".", name ? name : "/"));
    const char *path = workshop_source_path(path_relative(reader->root, absolute));
    const json_t *known = json_object_get(reader->indexes, path);
    if (known)
        return (uint32_t)json_integer_value(known);
    struct program *program = reader->program;
    uint32_t index = path[0] == '/' || text_starts(path, ".fuzzgate/") ||
                             !path_exists(path_join(&reader->scratch, reader->root, path))
                         ? NO_FILE
                         : (uint32_t)program->files.count;
    if (index != NO_FILE)
        strings_add(&program->arena, &program->files, arena_copy(&program->arena, bytes_of(path)));
    json_object_set_new_nocheck(reader->indexes, path, json_integer(index));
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
            json_object_set_new_nocheck(reader->scopes, offset_key(reader, die),
                                        json_string_nocheck(scope));
        return;
    }
    for (int hops = 0; hops < 4 && (dwarf_attr(&origin, DW_AT_abstract_origin, &link) ||
                                    dwarf_attr(&origin, DW_AT_specification, &link));
         hops++)
        if (dwarf_formref_die(&link, &origin) &&
            json_object_get(reader->scopes, offset_key(reader, &origin)))
            scope = json_text(reader->scopes, offset_key(reader, &origin));
    if (program_code(program, low, high).size)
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

static void find_counters(struct program *program) {
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf_getshdrstrndx(program->elf, &names) == 0 &&
                                  (section = elf_nextscn(program->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(program->elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, "__sancov_cntrs") == 0) {
            program->counters = header.sh_addr;
            program->counter_count = header.sh_size;
        }
    }
}

/* Inline functions of C++ are listed by every unit that has them. */
static void sort_tables(struct program *program) {
    struct function *functions = program->functions.items;
    size_t kept = 0;
    if (!program->rows.count || !program->functions.count)
        return;
    qsort(program->rows.items, program->rows.count, sizeof *program->rows.items, by_address);
    qsort(functions, program->functions.count, sizeof *functions, by_start);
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
    GElf_Ehdr header;
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    elf_version(EV_CURRENT);
    *program = (struct program){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    program->elf = program->fd >= 0 ? elf_begin(program->fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    if (!program->elf || !gelf_getehdr(program->elf, &header) || header.e_machine != EM_X86_64) {
        if (!program->elf && program->fd >= 0)
            close(program->fd);
        return error_set(error, "coverage is read only from programs for x86-64");
    }
    program->fixed = header.e_type == ET_EXEC;
    find_counters(program);
    struct reader reader = {program, .root = root, .indexes = json_object(),
                            .scopes = json_object()};
    Dwarf *dwarf = dwarf_begin_elf(program->elf, DWARF_C_READ, NULL);
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute)),
                   *name = dwarf_diename(&unit);
        if (!name || strstr(name, "fuzzgate-engine/"))
            continue;
        if (read_rows(&reader, &unit, folder) || (all_units && program->fixed))
            read_functions(&reader, &unit, "", 0);
        arena_release(&reader.scratch);
        json_object_clear(reader.scopes);
    }
    dwarf_end(dwarf);
    json_decref(reader.indexes);
    json_decref(reader.scopes);
    sort_tables(program);
    return program->rows.count ||
           error_set(error, "its program has no debug information for a file of the project");
}

void program_close(struct program *program) {
    if (program->elf) {
        elf_end(program->elf);
        close(program->fd);
    }
    arena_release(&program->arena);
    *program = (struct program){0};
}

struct bytes program_code(const struct program *program, uint64_t low, uint64_t high) {
    GElf_Phdr segment;
    size_t size = 0;
    const char *file = elf_rawfile(program->elf, &size);
    for (int i = 0; file && gelf_getphdr(program->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && low && low >= segment.p_vaddr &&
            high >= low && high - segment.p_vaddr <= segment.p_filesz &&
            segment.p_offset + segment.p_filesz <= size)
            return (struct bytes){file + segment.p_offset + (low - segment.p_vaddr), high - low};
    return (struct bytes){0};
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
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));) {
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
