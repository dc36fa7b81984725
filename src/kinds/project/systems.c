#include "kinds/project/systems.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "config/yaml_text.h"

#include <fnmatch.h>

/* Takes the next name off `rest`, with the brackets, quotes and spaces before it. */
static const char *take_name(struct arena *arena, struct bytes *rest) {
    size_t start = 0, end;
    while (start < rest->size && rest->data[start] && strchr("(['\" \t\r\n", rest->data[start]))
        start++;
    for (end = start;
         end < rest->size && rest->data[end] && strchr(NAME_CHARACTERS "-", rest->data[end]);)
        end++;
    const char *name = arena_copy(arena, (struct bytes){rest->data + start, end - start});
    *rest = (struct bytes){rest->data + end, rest->size - end};
    return name;
}

static bool matches_any_case(const char *const *patterns, const char *name) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Projects wrap option() in commands of their own, whose first argument is still the name. */
static void read_cmake_options(struct arena *arena, struct bytes text, struct options *options) {
    for (struct bytes line; bytes_next_line(&text, &line);) {
        const char *command = take_name(arena, &line);
        const char *name = bytes_start(bytes_trim(line), "(") ? take_name(arena, &line) : "";
        if (strcasecmp(command, "include") == 0 && strcmp(name, "CTest") == 0)
            name = "BUILD_TESTING";
        else if (!strcasestr(command, "option") && !bytes_contain(line, "CACHE BOOL"))
            continue;
        if (*name && !matches_any_case((const char *[]){"*options", NULL}, command))
            *LIST_PUSH(arena, options) = (struct build_option){
                name, arena_printf(arena, "-D%s=ON", name), arena_printf(arena, "-D%s=OFF", name)};
    }
}

static void read_meson_options(struct arena *arena, struct bytes text, struct options *options) {
    while ((text = bytes_after(text, "option(")).data) {
        const char *name = take_name(arena, &text), *on = NULL, *off = NULL;
        struct bytes next = bytes_after(text, "option(");
        struct bytes rest = {text.data, text.size - next.size};
        if (bytes_contain(rest, "'boolean'"))
            on = "true", off = "false";
        else if (bytes_contain(rest, "'feature'"))
            on = "enabled", off = "disabled";
        else if (bytes_contain(rest, "'libfuzzer'"))
            on = "libfuzzer";
        if (*name && on)
            *LIST_PUSH(arena, options) =
                (struct build_option){name, arena_printf(arena, "-D%s=%s", name, on),
                                      off ? arena_printf(arena, "-D%s=%s", name, off) : NULL};
    }
}

static void read_autoconf_options(struct arena *arena, struct bytes text, struct options *options) {
    while ((text = bytes_after(text, "AC_ARG_ENABLE(")).data) {
        const char *name = take_name(arena, &text);
        if (*name)
            *LIST_PUSH(arena, options) =
                (struct build_option){name, arena_printf(arena, "--enable-%s", name),
                                      arena_printf(arena, "--disable-%s", name)};
    }
}

#define TEXTS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }
#define MAKE_MARKS TEXTS("*CC*", "*CXX*", "*clang*", "*[cg]++*", "*.o*", "*MAKE[)}]*", "*include *")

const struct build_system build_systems[] = {
    {"CMakeLists.txt", "cmake", true, TEXTS("project(*", "project *(*"),
     TEXTS("CMakeLists.txt", "*.cmake"), read_cmake_options},
    {"meson.build", "meson", true, TEXTS("project(*", "project *(*"),
     TEXTS("meson_options.txt", "meson.options"), read_meson_options},
    {"configure", "configure", false, NULL, TEXTS("configure.ac", "configure.in"),
     read_autoconf_options},
    {"configure.[ai][cn]", "autoreconf", false, NULL, TEXTS("configure.ac", "configure.in"),
     read_autoconf_options},

    {"GNUmakefile", "make", true, MAKE_MARKS},
    {"[Mm]akefile", "make", true, MAKE_MARKS},
    {"compile_commands.json"},
    {0},
};

const struct build_system *system_of(const char *path) {
    for (const struct build_system *system = build_systems; system->file; system++)
        if (fnmatch(system->file, path_name(path), 0) == 0)
            return system;
    return NULL;
}

bool system_builds_project(const struct build_system *system, const char *path) {
    SCOPED(arena) arena = {0};
    struct bytes text = bytes_without_bom(file_contents(&arena, path, SOURCE_MAX_BYTES));
    for (struct bytes line; system->marks && bytes_next_line(&text, &line);)
        if (matches_any_case(system->marks, arena_copy(&arena, bytes_trim(line))))
            return true;
    return !system->marks && text.size;
}

struct strings options_for_fuzzing(struct arena *arena, struct options options) {
    /* These choose another engine, or a main that only replays files, or mean something else. */
    const char *const *unfit =
        TEXTS("*afl*", "*hongg*", "*fuzzy*", "*fuzztest", "*main*", "*standalone*", "*disable*",
              "no[_-]*", "*[_-]no[_-]*", "*without*", "*skip*", "*proto*", "*corp*", "*run*");
    /* An option for OSS-Fuzz often only changes how the fuzzers of another option are linked. */
    const char *const *by_rank[] = {TEXTS("*fuzzers", "*fuzzer", "*fuzzing", "*fuzz"),
                                    TEXTS("*fuzz*")};
    struct strings chosen = {0};
    for (size_t rank = 0; rank < 2 * LENGTH(by_rank); rank++)
        FOR_EACH(option, options)
            if (!chosen.count && matches_any_case(by_rank[rank % LENGTH(by_rank)], option->name) &&
                !matches_any_case(unfit, option->name) &&
                (rank >= LENGTH(by_rank) || !matches_any_case(TEXTS("*oss*fuzz*"), option->name)))
                strings_add(arena, &chosen, option->on);
    return chosen;
}

struct strings options_without_extras(struct arena *arena, struct options options) {
    const char *const *extras =
        TEXTS("*test", "*tests", "*testing", "*example", "*examples", "*benchmark", "*benchmarks",
              "*doc", "*docs", "*documentation", "*manpages", "*demos", "*samples");
    const char *const *negated =
        TEXTS("*disable*", "no[_-]*", "*[_-]no[_-]*", "*without*", "*skip*");
    struct strings chosen = {0};
    FOR_EACH(option, options) {
        const char *argument = matches_any_case(negated, option->name) ? option->on : option->off;
        if (argument && matches_any_case(extras, option->name))
            strings_add_once(arena, &chosen, argument);
    }
    return chosen;
}

struct strings options_for_fuzzing_without_extras(struct arena *arena, struct options options) {
    struct strings chosen = options_for_fuzzing(arena, options);
    struct options others = {0};
    FOR_EACH(option, options)
        if (!strings_contain(chosen, option->on))
            *LIST_PUSH(arena, &others) = *option;
    strings_extend(arena, &chosen, options_without_extras(arena, others));
    return chosen;
}
