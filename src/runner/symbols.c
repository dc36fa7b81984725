#include "runner/symbols.h"

#include "base/files.h"
#include "base/text.h"
#include "build/copy_paths.h"
#include "runner/tracebacks.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_SCOPES = 64, MAX_NESTING = 128, MAX_MODULES = 64 };

void symbols_open(struct symbols *symbols, const char *root) {
    *symbols = (struct symbols){.root = root};
}

void symbols_close(struct symbols *symbols) {
    for (size_t i = 0; i < symbols->count; i++)
        dwfl_end(symbols->items[i].session);
    map_release(&symbols->cache);
    arena_release(&symbols->arena);
    *symbols = (struct symbols){0};
}

/* libdw's own search could ask a server. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static Dwfl_Module *module_at(struct symbols *symbols, const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    struct stat status;
    for (size_t i = 0; i < symbols->count; i++)
        if (strcmp(symbols->items[i].path, path) == 0)
            return symbols->items[i].module;
    /* The path comes from the target's output, and opening a pipe would block. */
    if (symbols->count == MAX_MODULES || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct module *entry = LIST_PUSH(&symbols->arena, symbols);
    *entry = (struct module){path, dwfl_begin(&callbacks), NULL};
    if (entry->session) {
        entry->module = dwfl_report_elf(entry->session, path, path, -1, 0, true);
        dwfl_report_end(entry->session, NULL, NULL);
    }
    return entry->module;
}

struct scopes {
    Dwarf_Die functions[MAX_SCOPES]; /* outermost first */
    size_t count;
};

/* libdw's search does not enter namespaces, where clang puts functions. */
static bool find_functions(Dwarf_Die *parent, Dwarf_Addr address, size_t depth,
                           struct scopes *scopes) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (function && scopes->count < MAX_SCOPES && dwarf_haspc(&die, address) > 0) {
            scopes->functions[scopes->count++] = die;
            find_functions(&die, address, depth + 1, scopes);
            return true;
        }
        if (find_functions(&die, address, depth + 1, scopes))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

/* Compilers spell template arguments in different ways. */
const char *symbol_bare_name(struct arena *arena, Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    if (!name)
        return "";
    if (text_starts(name, "{closure"))
        return "{closure}";
    return text_starts(name, "operator") && !text_starts(name, "operator()")
               ? arena_text(arena, name)
               : arena_copy(arena, bytes_until(bytes_of(name), "<"));
}

/* Rust numbers its impl blocks, so that a new one would rename the others. */
bool symbol_names_scope(const char *name) {
    return *name && !text_starts(name, "{impl") && strcmp(name, "_") != 0;
}

static const char *function_name(struct arena *arena, Dwarf_Die die, bool qualify) {
    Dwarf_Attribute link;
    Dwarf_Die *outer = NULL;
    const char *name = symbol_bare_name(arena, &die);
    for (int hops = 0; hops < 4 && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                    dwarf_attr(&die, DW_AT_specification, &link));
         hops++)
        dwarf_formref_die(&link, &die);
    int count = qualify ? dwarf_getscopes_die(&die, &outer) : 0;
    for (int i = 1; i < count - 1 && dwarf_tag(&outer[i]) != DW_TAG_subprogram; i++) {
        const char *scope = symbol_bare_name(arena, &outer[i]);
        name = symbol_names_scope(scope) ? arena_printf(arena, "%s::%s", scope, name) : name;
    }
    free(outer);
    return *name ? name : "??";
}

static bool has_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

static bool is_of_runtime(const char *file) {
    FOR_EACH_RUNTIME(runtime)
        if (runtime->library_sources && has_any(file, runtime->library_sources))
            return true;
    return false;
}

static bool is_standard_library(const char *file) {
    FOR_EACH_RUNTIME(runtime)
        if (file && runtime->standard_library && text_starts(file, runtime->standard_library))
            return true;
    return false;
}

bool frame_is_of_engine(const struct frame *frame) {
    FOR_EACH_RUNTIME(runtime)
        if (text_matches(frame->function, runtime->engine_functions))
            return true;
    return false;
}

bool frame_is_own(const struct frame *frame) {
    static const char *const libraries[] = {
        "/libc.so",   "/libc-",    "/libm.so", "/libpthread",      "/libstdc++", "/libc++",
        "/libgcc_s",  "/ld-linux", "/libasan", "/libubsan",        "/libtsan",   "/libclang_rt",
        "linux-vdso", "<unknown",  "<null>",   "/trace-faults.so", NULL};
    static const char *const sources[] = {
        "/include/c++/",    "-linux-gnu/bits/",      "/usr/include/bits/", "/lib/gcc/",
        "/lib/clang/",      "/compiler-rt/",         "/libsanitizer/",     "/libstdc++-v3/",
        "fuzzgate-engine/", "/FuzzedDataProvider.h", "/fuzzgate.h",        NULL};
    static const char *const names[] = {"__sanitizer", "__asan",    "__lsan", "__ubsan",   "__tsan",
                                        "__msan",      "__interce", "__cxx",  "__gnu_cxx", "_ZSt",
                                        "_ZNSt",       "_ZNKSt",    "_Zn",    "_Zd",       "_ZL",
                                        "_ZN6fuzzer",  NULL};
    const char *name = frame->function;
    if (has_any(frame->module, libraries) || text_starts(name, "__wrap_") ||
        strstr(name, "MemcmpInterceptorCommon") || frame_is_of_engine(frame))
        return false;
    if (frame->file)
        return !has_any(frame->file, sources) && !is_of_runtime(frame->file);
    /* A sanitizer's stand-in for a function of libc has that function's name. */
    return strcmp(name, "??") != 0 && (name[0] != '_' || name[1] == 'Z') && !has_any(name, names) &&
           !text_starts(name, "Memcmp") && !dlsym(RTLD_DEFAULT, name);
}

static unsigned number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? (unsigned)value : 0;
}

static const char *source_path(struct symbols *symbols, Dwarf_Die *unit, const char *file) {
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *in_engine = file ? strstr(file, "fuzzgate-engine/") : NULL;
    if (!file || in_engine)
        return arena_text(&symbols->arena, in_engine);
    const char *path =
        path_absolute(&symbols->arena, path_join(&symbols->arena, folder ? folder : ".", file));
    return build_dir_source_path(path_relative(symbols->root, path));
}

static void add_source_frames(struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr address,
                              const char *module, struct frames *frames) {
    struct scopes scopes = {0};
    Dwarf_Files *files = NULL;
    Dwarf_Attribute attribute;
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0, language = dwarf_srclang(unit);
    bool plain_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
                   language == DW_LANG_C;
    if (row)
        dwarf_lineno(row, &line);
    dwarf_getsrcfiles(unit, &files, NULL);
    find_functions(unit, address, 0, &scopes);
    while (scopes.count) {
        Dwarf_Die *die = &scopes.functions[--scopes.count];
        const char *path = source_path(symbols, unit, file);
        /* Finding a name's scopes means reading the unit, and a standard library's are large. */
        bool qualify = !plain_c && !is_standard_library(path);
        *LIST_PUSH(&symbols->arena, frames) = (struct frame){
            .function = function_name(&symbols->arena, *die, qualify),
            .file = path,
            .module = module,
            .line = (unsigned)line,
            .never_returns = dwarf_attr_integrate(die, DW_AT_noreturn, &attribute) != NULL};
        file = files ? dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL) : NULL;
        line = (int)number_of(die, DW_AT_call_line);
    }
}

static struct frames look_up(struct symbols *symbols, const char *path, uint64_t offset) {
    struct frames frames = {0};
    Dwfl_Module *module = module_at(symbols, path);
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
    Dwarf_Die unit;
    /* clang writes no table from addresses to units. */
    for (Dwarf_CU *at = NULL;
         dwarf && !frames.count && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (dwarf_haspc(&unit, offset - bias) > 0)
            add_source_frames(symbols, &unit, offset - bias, path, &frames);
    if (!frames.count) {
        const char *name = module ? dwfl_module_addrname(module, offset) : NULL;
        *LIST_PUSH(&symbols->arena, &frames) = (struct frame){
            .function =
                name ? arena_copy(&symbols->arena, bytes_until(bytes_of(name), "@.")) : "??",
            .module = path};
    }
    for (size_t i = 0; i < frames.count; i++)
        frames.items[i].own = frame_is_own(&frames.items[i]);
    return frames;
}

struct frames symbols_lookup(struct symbols *symbols, const char *module, uint64_t offset) {
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "%" PRIx64 " %s", offset, module);
    struct frames *frames = map_get(&symbols->cache, key.data);
    if (!frames) {
        frames = arena_take(&symbols->arena, sizeof *frames);
        *frames = look_up(symbols, arena_text(&symbols->arena, module), offset);
        map_put(&symbols->cache, key.data, frames);
    }
    return *frames;
}
