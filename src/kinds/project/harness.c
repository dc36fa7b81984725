#include "kinds/project/harness.h"

#include "base/files.h"
#include "base/text.h"
#include "config/yaml_text.h"
#include "kinds/project/diagnose.h"

enum { MAX_ADDED_FOLDERS = 16, MAX_NESTING = 32 };

/* A harness may be written in a newer dialect than its library, or for the installed headers. Each
 * attempt keeps less of the library's own setting than the one before. */
static const struct attempt {
    bool keeps_dialect; /* the standard, and the headers that are read first */
    bool keeps_shadows; /* the project's folders may stand in for the system's headers */
    bool is_lenient;    /* a function need not be declared, and C++ is as new as can be */
} attempts[] = {
    {true, true, false}, {false, true, false}, {false, false, false}, {false, false, true}};

static void add_flags(struct arena *arena, struct strings flags, bool keeps_dialect,
                      bool keeps_shadows, struct strings *all) {
    /* Code that is compiled without one of these would disagree with the library about its types.
     */
    static const char *const binding[] = {
        "-[DUIm]*",    "-is*",     "-iquote*",  "-idirafter*", "-Wp,*",  "-pthread", "-fshort-*",
        "-f*signed-*", "-fpack-*", "-fopenmp*", "--sysroot=*", "-fms-*", NULL};
    FOR_EACH(flag, flags) {
        if (!keeps_shadows && text_starts(*flag, "-I"))
            STRINGS_ADD(arena, all, arena_printf(arena, "-iquote%s", flag_path(*flag)),
                        arena_printf(arena, "-idirafter%s", flag_path(*flag)));
        else if (keeps_dialect || text_matches(*flag, binding))
            strings_add_once(arena, all, *flag);
    }
}

static struct strings flags_for(const struct planner *planner, enum language language,
                                const struct unit *model, const struct attempt *attempt) {
    struct arena *arena = planner->arena;
    const struct graph *graph = planner->graph;
    struct strings flags = {0};
    bool cxx = language == LANGUAGE_CXX;
    if (model)
        add_flags(arena, model->flags, attempt->keeps_dialect && model->language == language,
                  attempt->keeps_shadows, &flags);
    add_flags(arena, cxx ? graph->cxx_flags : graph->c_flags, attempt->keeps_dialect,
              attempt->keeps_shadows, &flags);
    add_flags(arena, cxx ? graph->c_flags : graph->cxx_flags, false, attempt->keeps_shadows,
              &flags);
    /* An undeclared function that returns a pointer would crash the harness. */
    if (!cxx)
        STRINGS_ADD(arena, &flags, "-Werror=int-conversion",
                    attempt->is_lenient ? "-Wno-error=implicit-function-declaration"
                                        : "-Werror=implicit-function-declaration");
    else if (attempt->is_lenient)
        strings_add(arena, &flags, "-std=gnu++20");
    return flags;
}

/* The names after its #include lines. */
static struct strings includes_of(struct arena *arena, const char *path) {
    struct strings names = {0};
    struct bytes text = bytes_without_bom(file_contents(arena, path, SOURCE_MAX_BYTES));
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct bytes name = bytes_trim(bytes_after(line, "include"));
        if (bytes_start(bytes_trim(line), "#") &&
            (bytes_start(name, "\"") || bytes_start(name, "<")))
            strings_add(arena, &names,
                        arena_copy(arena, bytes_until((struct bytes){name.data + 1, name.size - 1},
                                                      "\">")));
    }
    return names;
}

/* The project's folder that has the header: its own code's before a test's, then the nearest to
 * `near`, then the shortest. */
static const char *folder_with(const struct planner *planner, const char *header,
                               const char *near) {
    const struct graph *graph = planner->graph;
    const char *best = NULL, *from = path_relative(graph->root, near);
    long best_score = 0;
    FOR_EACH(file, graph->files) {
        size_t size = strlen(*file) - strlen(header);
        if (!text_ends(*file, header) || (size && (*file)[size - 1] != '/'))
            continue;
        long score = (source_is_auxiliary(*file) || source_is_vendored(*file) ? 0 : 1L << 24) +
                     (long)(text_shared_start(*file, from) << 12) - (long)size;
        if (!best || score > best_score) {
            best = arena_printf(planner->arena, "%s/%.*s", graph->root, (int)size, *file);
            best_score = score;
        }
    }
    return best ? path_absolute(planner->arena, best) : NULL;
}

static bool is_found_with(struct arena *arena, struct strings flags, const char *header) {
    FOR_EACH(flag, flags)
        if (flag_path(*flag) && path_exists(path_join(arena, flag_path(*flag), header)))
            return true;
    return false;
}

/* Whether the build compiles from or searches that folder, or it is meant for a library's users. */
static bool is_in_use(const struct planner *planner, const char *folder) {
    FOR_EACH(unit, planner->graph->units) {
        if (!(*unit)->source || !unit_is_product(planner->graph, *unit))
            continue;
        if (strcmp(path_folder(planner->arena, (*unit)->source), folder) == 0)
            return true;
        FOR_EACH(flag, (*unit)->flags)
            if (flag_path(*flag) && strcmp(flag_path(*flag), folder) == 0)
                return true;
    }
    return strcmp(path_name(folder), "include") == 0 || strcmp(folder, planner->graph->root) == 0;
}

/* "json-c" is the name of libjson-c.so, and "libpng" that of libpng16.a. */
static bool names_project(const struct planner *planner, const char *name) {
    enum { MIN_NAME_BYTES = 3 };
    name += text_starts(name, "lib") ? strlen("lib") : 0;
    bool found = strcasestr(path_name(planner->builder->project->root), name);
    FOR_EACH(artifact, planner->graph->artifacts)
        found |=
            (*artifact)->kind != OUTPUT_PROGRAM && strcasestr(path_name((*artifact)->path), name);
    return found && strlen(name) >= MIN_NAME_BYTES;
}

/* A harness may include <name/x.h> as it is installed, where the tree has only x.h. A header of
 * that name then leads to the other. */
static void forward_header(struct planner *planner, const char *header, const char *near,
                           struct strings *flags) {
    struct arena *arena = planner->arena;
    const char *slash = strchr(header, '/'),
               *forwarded = path_join(arena, planner->graph->root, FORWARDED_FOLDER);
    if (!slash || !planner->graph->copy || strstr(header, "..") ||
        !names_project(planner,
                       arena_copy(arena, (struct bytes){header, (size_t)(slash - header)})))
        return;
    const char *folder = folder_with(planner, slash + 1, near),
               *path = path_join(arena, forwarded, header);
    if (!folder)
        return;
    const char *text = arena_printf(arena, "#include \"%s/%s\"\n", folder, slash + 1);
    planner->is_broken =
        planner->is_broken ||
        (!path_exists(path) && !file_replace_lazily(path, bytes_of(text), planner->error));
    strings_add_once(arena, flags, arena_printf(arena, "-I%s", forwarded));
}

/* Without these, an installed version of the project would supply its headers, and no error. */
static void add_own_headers(struct planner *planner, const char *path, struct strings *flags) {
    static const char *const standard[] = {
        "std*.h",   "string*.h", "assert.h", "ctype.h",   "errno.h",  "fcntl.h",  "float.h",
        "getopt.h", "limits.h",  "locale.h", "math.h",    "time.h",   "unistd.h", "inttypes.h",
        "signal.h", "memory.h",  "sys/*",    "pthread.h", "setjmp.h", "wchar.h",  NULL};
    struct arena *arena = planner->arena;
    struct strings headers = includes_of(arena, path);
    FOR_EACH(header, headers) {
        if (!strchr(*header, '.') || text_matches(*header, standard) ||
            is_found_with(arena, *flags, *header))
            continue;
        const char *folder = folder_with(planner, *header, path);
        if (folder && is_in_use(planner, folder))
            strings_add_once(arena, flags, arena_printf(arena, "-I%s", folder));
        else if (!folder)
            forward_header(planner, *header, path, flags);
    }
}

static const char *first_name(struct arena *arena, struct bytes text) {
    char *name = arena_copy(arena, text);
    name += strspn(name, " \t(");
    name[strspn(name, NAME_CHARACTERS)] = '\0';
    return name;
}

/* What follows -D to make the first term of a condition true: NAME, or NAME=VALUE. */
static const char *definition_for(struct arena *arena, struct bytes test) {
    const char *name = first_name(arena, test);
    struct bytes rest = bytes_trim(bytes_after(test, name));
    return *name && (bytes_start(rest, "==") || bytes_start(rest, ">="))
               ? arena_printf(arena, "%s=%s", name,
                              first_name(arena, (struct bytes){rest.data + 2, rest.size - 2}))
               : name;
}

/* The macros without which the preprocessor would skip the harness's entry point. */
static struct strings guards_of(struct arena *arena, const char *path) {
    struct {
        const char *macro;
        bool is_needed;
    } open[MAX_NESTING];
    struct strings flags = {0};
    size_t depth = 0;
    struct bytes text = bytes_without_bom(file_contents(arena, path, SOURCE_MAX_BYTES));
    for (struct bytes line; bytes_next_line(&text, &line);) {
        bool is_directive = bytes_start(line = bytes_trim(line), "#");
        const char *word = is_directive ? first_name(arena, bytes_after(line, "#")) : "";
        bool is_opening = text_starts(word, "if") && depth < MAX_NESTING;
        if (is_opening || (depth && strcmp(word, "elif") == 0)) {
            struct bytes test =
                bytes_after(line, bytes_contain(line, "defined") ? "defined" : word);
            depth += is_opening;
            open[depth - 1].macro = definition_for(arena, test);
            open[depth - 1].is_needed = strcmp(word, "ifndef") != 0 && !bytes_contain(line, "!");
        } else if (depth && strcmp(word, "else") == 0) {
            open[depth - 1].is_needed ^= true;
        } else if (depth && strcmp(word, "endif") == 0) {
            depth--;
        }
        for (size_t i = 0; i < depth && !is_directive && bytes_contain(line, HARNESS_ENTRY); i++)
            if (open[i].is_needed && *open[i].macro >= 'A' && !text_starts(open[i].macro, "__"))
                strings_add_once(arena, &flags, arena_printf(arena, "-D%s", open[i].macro));
    }
    return flags;
}

/* Adds the project's folders for the headers that the compiler misses, one by one. */
static struct unit *compile(struct planner *planner, const char *path, enum language language,
                            struct strings flags) {
    struct arena *arena = planner->arena;
    struct unit *unit = arena_take(arena, sizeof *unit);
    add_own_headers(planner, path, &flags);
    for (size_t added = 0; added < MAX_ADDED_FOLDERS && !planner_is_stopped(planner); added++) {
        *unit = (struct unit){path, language, flags, .is_guess = true};
        planner_load_one(planner, unit);
        const char *header = unit->failure ? diagnose_header(arena, bytes_of(unit->failure)) : NULL;
        const char *folder = header ? folder_with(planner, header, path) : NULL;
        if (!folder ||
            !strings_add_once(arena, &flags, arena_printf(arena, "-idirafter%s", folder)))
            break;
    }
    return unit;
}

/* Where no attempt succeeds, the first one's error is the least confused. */
static struct unit *compile_like(struct planner *planner, const char *path, enum language language,
                                 const struct unit *model, struct strings more) {
    struct unit *first = NULL;
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        struct strings flags = flags_for(planner, language, model, &attempts[i]);
        strings_extend(planner->arena, &flags, more);
        struct unit *unit = compile(planner, path, language, flags);
        if (unit->object || planner_is_stopped(planner))
            return unit;
        first = first ? first : unit;
    }
    return first;
}

/* The unit whose file the harness includes; else the one that defines most of what it calls, once
 * that is known; else one whose header it includes; else any of a library. */
static const struct unit *model_for(struct planner *planner, const char *path,
                                    const struct unit *compiled) {
    struct arena *arena = planner->arena;
    struct strings includes = includes_of(arena, path);
    const struct unit *best = NULL;
    size_t best_score = 0;
    SCOPED(map) called = {0};
    for (size_t i = 0; compiled && i < compiled->symbols.undefined.count; i++)
        map_add(&called, compiled->symbols.undefined.items[i]);
    struct units own = graph_product_units(arena, planner->graph);
    if (compiled)
        planner_load(planner, own);
    FOR_EACH(each, planner->graph->units) {
        const struct unit *unit = *each;
        if (!unit->source || unit->language == LANGUAGE_ASSEMBLY)
            continue;
        size_t score = 1 + 2 * unit->is_in_library + 4 * unit_is_product(planner->graph, unit);
        FOR_EACH(name, includes)
            score += strcmp(path_name(*name), path_name(unit->source)) == 0 ? 1 << 24
                     : strcmp(path_stem(arena, *name), path_stem(arena, unit->source)) == 0 ? 4
                                                                                            : 0;
        FOR_EACH(symbol, unit->symbols.strong)
            score += unit_is_product(planner->graph, unit) && map_has(&called, *symbol) ? 64 : 0;
        if (score > best_score)
            best = unit, best_score = score;
    }
    return best;
}

struct unit *harness_compile(struct planner *planner, const char *path, struct unit *own) {
    struct arena *arena = planner->arena;
    enum language language = own ? own->language : source_language(path);
    struct strings guards = {0};
    if (own)
        planner_load_one(planner, own);
    if (own && unit_is_harness(own))
        return own;
    const struct unit *model = own ? own : model_for(planner, path, NULL);
    struct unit *unit = compile_like(planner, path, language, model, guards);
    if (!unit_is_harness(unit) && (guards = guards_of(arena, path)).count) {
        struct unit *guarded = compile_like(planner, path, language, model, guards);
        unit = guarded->object || unit->object ? guarded : unit;
    }
    const struct unit *callee = unit->object && !own ? model_for(planner, path, unit) : model;
    if (callee != model) {
        struct unit *again = compile_like(planner, path, language, callee, guards);
        unit = again->object ? again : unit;
    }
    if (planner_is_stopped(planner))
        return NULL;
    if (unit_is_harness(unit))
        return unit;
    planner->is_harness_faulty = unit->failure && planner->graph->units.count &&
                                 !diagnose_header(arena, bytes_of(unit->failure));
    planner->build->blocker =
        unit->failure
            ? diagnose_step(arena, bytes_of(unit->failure), false)
            : (struct blocker){
                  arena_printf(arena, "%s defines no " HARNESS_ENTRY " once it is compiled",
                               path_relative(planner->graph->root, path)),
                  "in C++ declare it extern \"C\"; if a macro turns it on, add that to `cflags`"};
    return NULL;
}

struct unit *harness_compile_helper(struct planner *planner, const char *path,
                                    const struct unit *harness) {
    return compile_like(planner, path, source_language(path), harness, (struct strings){0});
}
