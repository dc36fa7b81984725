#include "coverage/binary.h"

#include "base/files.h"
#include "base/text.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum { STUB_BYTES = 16 };

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* The largest of an address's symbols comes first. */
static int by_symbol(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    return a->address != b->address ? compare(a->address, b->address) : compare(b->size, a->size);
}

static int by_symbol_address(const void *left, const void *right) {
    return compare(((const struct symbol *)left)->address, ((const struct symbol *)right)->address);
}

static int by_slot(const void *left, const void *right) {
    return compare(((const struct slot *)left)->address, ((const struct slot *)right)->address);
}

/* Ranges that overlap are equal, so that one address finds its range. */
static int by_range(const void *left, const void *right) {
    const struct unit_range *a = left, *b = right;
    return (a->low >= b->high) - (b->low >= a->high);
}

static void read_symbols(struct binary *binary, Elf_Data *data, size_t names) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(binary->elf, names, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && symbol.st_size &&
            (type == STT_FUNC || type == STT_OBJECT))
            *LIST_PUSH(&binary->arena, &binary->symbols) =
                (struct symbol){name, symbol.st_value, symbol.st_size, type == STT_OBJECT,
                                GELF_ST_BIND(symbol.st_info) == STB_GLOBAL};
    }
}

static void read_slots(struct binary *binary, Elf_Data *data, size_t table) {
    Elf_Scn *section = elf_getscn(binary->elf, table);
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Shdr header = {0};
    GElf_Rela entry;
    gelf_getshdr(section, &header);
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        GElf_Sym symbol = {0};
        gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol);
        struct slot *slot = LIST_PUSH(&binary->arena, &binary->slots);
        *slot = (struct slot){entry.r_offset, symbol.st_value + (uint64_t)entry.r_addend};
        if (symbol.st_name && symbol.st_shndx == SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
            slot->import.name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
    }
}

static void read_libraries(struct binary *binary, Elf_Data *data, size_t names) {
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            strings_add(&binary->arena, &binary->libraries,
                        elf_strptr(binary->elf, names, entry.d_un.d_val));
}

static void read_sections(struct binary *binary) {
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(binary->elf, &names);
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(binary->elf, names, header.sh_name);
        if (header.sh_type == SHT_SYMTAB)
            read_symbols(binary, elf_getdata(section, NULL), header.sh_link);
        if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            read_slots(binary, elf_getdata(section, NULL), header.sh_link);
        if (header.sh_type == SHT_DYNAMIC)
            read_libraries(binary, elf_getdata(section, NULL), header.sh_link);
        if (name && strcmp(name, "__sancov_cntrs") == 0) {
            binary->counters = header.sh_addr;
            binary->counter_count = header.sh_size;
        }
    }
}

static void read_segments(struct binary *binary) {
    GElf_Phdr header;
    size_t size = 0;
    const char *file = elf_rawfile(binary->elf, &size);
    for (int i = 0; file && gelf_getphdr(binary->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && header.p_offset <= size &&
            header.p_filesz <= size - header.p_offset)
            *LIST_PUSH(&binary->arena, &binary->segments) =
                (struct segment){header.p_vaddr, {file + header.p_offset, header.p_filesz}};
}

static void read_units(struct binary *binary) {
    struct arena *arena = &binary->arena;
    Dwarf_Attribute attribute;
    Dwarf_Die die;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(binary->dwarf, at, &at, NULL, NULL, &die, NULL) == 0;) {
        const char *folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute)),
                   *name = dwarf_diename(&die);
        Dwarf_Addr base, low, high;
        if (!name)
            continue;
        folder = folder ? folder : "/";
        /* Code that the linker has dropped lies at no address of the program. */
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &low, &high)) > 0;)
            if (low > 1 && low < high)
                *LIST_PUSH(arena, &binary->ranges) =
                    (struct unit_range){low, high, binary->units.count};
        *LIST_PUSH(arena, &binary->units) =
            (struct unit){die, folder, path_absolute(arena, path_join(arena, folder, name)),
                          dwarf_srclang(&die) == DW_LANG_Mips_Assembler};
    }
}

#define FIND(list, key, order)                                                                     \
    ((list).count ? bsearch(key, (list).items, (list).count, sizeof *(list).items, order) : NULL)

bool binary_open(struct binary *binary, const char *path) {
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    *binary = (struct binary){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    binary->elf = binary->fd >= 0 ? elf_begin(binary->fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    if (!binary->elf || !gelf_getehdr(binary->elf, &header) || header.e_machine != EM_X86_64)
        return false;
    binary->fixed = header.e_type == ET_EXEC;
    read_sections(binary);
    read_segments(binary);
    if ((binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL)))
        read_units(binary);
    LIST_SORT(binary->symbols, by_symbol);
    LIST_SORT(binary->slots, by_slot);
    LIST_SORT(binary->ranges, by_range);
    return true;
}

void binary_close(struct binary *binary) {
    dwarf_end(binary->dwarf);
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
    arena_release(&binary->arena);
}

struct bytes binary_bytes(const struct binary *binary, uint64_t address, uint64_t size) {
    FOR_EACH(one, binary->segments)
        if (address - one->address < one->contents.size &&
            size <= one->contents.size - (address - one->address))
            return (struct bytes){one->contents.data + (address - one->address), size};
    return (struct bytes){0};
}

const struct symbol *binary_symbol_at(const struct binary *binary, uint64_t address) {
    const struct symbol *symbol =
        FIND(binary->symbols, &(struct symbol){.address = address}, by_symbol_address);
    while (symbol && symbol > binary->symbols.items && symbol[-1].address == address)
        symbol--;
    return symbol;
}

static const struct symbol *function_at(const struct binary *binary, uint64_t address) {
    const struct symbol *symbol = binary_symbol_at(binary, address);
    return symbol && !symbol->is_data ? symbol : NULL;
}

static const struct symbol *in_slot(const struct binary *binary, uint64_t address) {
    const struct slot *slot = FIND(binary->slots, &(struct slot){address}, by_slot);
    return !slot ? NULL : slot->import.name ? &slot->import : function_at(binary, slot->value);
}

/* A stub jumps through its slot: an optional `endbr64`, an optional `bnd`, and `jmp *slot(%rip)`.
 */
static const struct symbol *behind_stub(const struct binary *binary, uint64_t address) {
    struct bytes stub = binary_bytes(binary, address, STUB_BYTES / 2);
    int32_t distance;
    if (bytes_start(stub, "\xf3\x0f\x1e\xfa"))
        stub = binary_bytes(binary, address += 4, STUB_BYTES / 2);
    size_t prefix = bytes_start(stub, "\xf2");
    if (!stub.size || memcmp(stub.data + prefix, "\xff\x25", 2) != 0)
        return NULL;
    memcpy(&distance, stub.data + prefix + 2, sizeof distance);
    return in_slot(binary, address + prefix + 2 + sizeof distance + (uint64_t)(int64_t)distance);
}

const struct symbol *binary_function_for(const struct binary *binary, uint64_t address) {
    if (!binary_bytes(binary, address, 1).size)
        return NULL;
    const struct symbol *function = function_at(binary, address);
    function = function ? function : behind_stub(binary, address);
    return function ? function : in_slot(binary, address);
}

const struct symbol *binary_pointee(const struct binary *binary, uint64_t address) {
    const struct symbol *function = in_slot(binary, address);
    uint64_t word = 0;
    struct bytes bytes = binary_bytes(binary, address, sizeof word);
    if (function || !bytes.size)
        return function;
    memcpy(&word, bytes.data, sizeof word);
    return binary_function_for(binary, word);
}

static bool name_starts(const char *name, const char *start) {
    return text_starts(name, start) ||
           (text_starts(name, "__wrap_") && text_starts(name + strlen("__wrap_"), start));
}

bool binary_name_starts(const struct binary *binary, const struct symbol *symbol,
                        const char *start) {
    if (!symbol->address)
        return name_starts(symbol->name, start);
    for (const struct symbol *alias = symbol;
         alias < LIST_END(&binary->symbols) && alias->address == symbol->address; alias++)
        if (name_starts(alias->name, start))
            return true;
    return false;
}

size_t binary_unit_at(const struct binary *binary, uint64_t address) {
    struct unit_range key = {address, address + 1};
    const struct unit_range *range = FIND(binary->ranges, &key, by_range);
    return range ? range->unit : binary->units.count;
}

static bool exports(Elf *elf, const char *name) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                             ? elf_getdata(section, NULL)
                             : NULL;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *own = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF && own && strcmp(own, name) == 0)
                return true;
        }
    }
    return false;
}

bool library_defines(const char *path, const char *name) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t count = 0;
    const Elf_Arsym *index = elf_kind(elf) == ELF_K_AR ? elf_getarsym(elf, &count) : NULL;
    bool defines = elf_kind(elf) == ELF_K_ELF && exports(elf, name);
    for (size_t i = 0; index && i < count && !defines; i++)
        defines = index[i].as_name && strcmp(index[i].as_name, name) == 0;
    elf_end(elf);
    close(fd);
    return defines;
}
