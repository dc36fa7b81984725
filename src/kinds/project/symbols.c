#include "kinds/project/symbols.h"

#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

static void add_table(struct arena *arena, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                      struct symbols *symbols) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        bool is_global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
        if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        strings_add(arena,
                    symbol.st_shndx == SHN_UNDEF                 ? &symbols->undefined
                    : is_global && symbol.st_shndx != SHN_COMMON ? &symbols->strong
                                                                 : &symbols->weak,
                    arena_copy(arena, bytes_of(name)));
    }
}

static void add_sections(struct arena *arena, Elf *elf, struct symbols *symbols) {
    GElf_Ehdr file;
    GElf_Shdr header;
    if (!gelf_getehdr(elf, &file))
        return;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        symbols->has_constructor |= header.sh_type == SHT_INIT_ARRAY;
        if (header.sh_type == (file.e_type == ET_DYN ? SHT_DYNSYM : SHT_SYMTAB))
            add_table(arena, elf, section, &header, symbols);
    }
}

struct symbols symbols_read(struct arena *arena, const char *path) {
    struct symbols symbols = {0};
    size_t count = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return symbols;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const Elf_Arsym *index = elf_kind(elf) == ELF_K_AR ? elf_getarsym(elf, &count) : NULL;
    for (size_t i = 0; index && i < count && index[i].as_name; i++)
        strings_add(arena, &symbols.strong, arena_copy(arena, bytes_of(index[i].as_name)));
    if (elf_kind(elf) == ELF_K_ELF)
        add_sections(arena, elf, &symbols);
    elf_end(elf);
    close(fd);
    return symbols;
}

bool symbol_is_engines(const char *name) {
    static const char *const starts[] = {"LLVMFuzzerMutate",
                                         "LLVMFuzzerRunDriver",
                                         "fuzzgate_",
                                         "__sanitizer_",
                                         "__asan_",
                                         "__lsan_",
                                         "__msan_",
                                         "__tsan_",
                                         "__afl_"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (text_starts(name, starts[i]))
            return true;
    return strcmp(name, "main") == 0;
}

const char *symbol_identifier(struct arena *arena, const char *name) {
    if (!text_starts(name, "_Z"))
        return name;
    const char *at = name + strcspn(name, "123456789"), *last = name;
    bool is_nested = memchr(name, 'N', (size_t)(at - name));
    while (isdigit((unsigned char)*at) && (is_nested || last == name)) {
        char *start;
        size_t size = strtoul(at, &start, 10);
        size = strnlen(start, size);
        last = arena_copy(arena, (struct bytes){start, size});
        at = start + size;
    }
    return last;
}
