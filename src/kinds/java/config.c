#include "kinds/java/config.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "config/seed_files.h"

static const char *const build_files[] = {
    "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", NULL};

static struct java_harnesses harnesses_of(struct arena *arena, const char *path) {
    return java_harnesses_in(arena, path, file_contents(arena, path, SEARCHED_MAX_BYTES));
}

static const char *full_name(struct arena *arena, const struct java_harness *harness) {
    return arena_printf(arena, "%s.%s", harness->simple_name, harness->method);
}

bool java_harness_of(struct arena *arena, const struct target *target, struct java_harness *harness,
                     struct error *error) {
    if (!target_need_path(target, target->place, error))
        return false;
    if (!java_is_source(target->place))
        return error_refuse(error, "give `java` the source file of the harness",
                            "'%s' is no .java or .kt file", target->place);
    struct java_harnesses all = harnesses_of(arena, target->place);
    struct strings names = {0};
    size_t matches = 0;
    FOR_EACH(one, all) {
        const char *name = full_name(arena, one), *wish = target_binary(target);
        strings_add(arena, &names, name);
        if ((all.count == 1 && !target->binary) || strcmp(wish, one->method) == 0 ||
            strcmp(wish, name) == 0) {
            *harness = *one;
            matches++;
        }
    }
    if (!all.count)
        return error_refuse(error, "add one, or correct `java`",
                            "%s has no method " JAVA_ENTRY_POINT ", and none with @FuzzTest",
                            target->place);
    if (matches == 1)
        return true;
    error_usage(error, "%s has %s fuzz test called %s", target->place,
                matches ? "more than one" : "no", target_binary(target));
    return error_hint(error, "set `binary` to one of %s", name_a_few(arena, names));
}

static bool check_place(struct arena *arena, const struct target *target, struct error *error) {
    return java_harness_of(arena, target, &(struct java_harness){0}, error);
}

/* The resources of src/test/java are in src/test/resources, and likewise for other sets. */
static const char *resource_folder(struct arena *arena, const char *source) {
    for (const char *at = source; (at = strstr(at, "src/")); at++) {
        const char *language = strchr(at + strlen("src/"), '/');
        if ((at == source || at[-1] == '/') && language &&
            (text_starts(language, "/java/") || text_starts(language, "/kotlin/")))
            return arena_printf(arena, "%.*s/resources", (int)(language - source), source);
    }
    return "src/test/resources";
}

const char *java_class_inputs(struct arena *arena, const struct target *target,
                              const struct java_harness *harness) {
    struct bytes text = file_contents(arena, target->place, SEARCHED_MAX_BYTES);
    const char *source =
        path_relative(path_absolute(arena, "."), path_absolute(arena, target->place));
    return arena_printf(arena, "%s/%s%sInputs", resource_folder(arena, source),
                        java_package_folder(arena, text), harness->simple_name);
}

static const char *seed_folder(struct arena *arena, const struct target *target) {
    struct java_harness harness = {0};
    return java_harness_of(arena, target, &harness, &(struct error){0}) && harness.is_junit
               ? path_join(arena, java_class_inputs(arena, target, &harness), harness.method)
               : path_join(arena, SEEDS_FOLDER, target->name);
}

static bool has_build_file(struct arena *arena, const char *folder) {
    for (const char *const *name = build_files; *name; name++)
        if (path_exists(path_join(arena, folder, *name)))
            return true;
    return false;
}

bool java_is_output(struct arena *arena, const char *path) {
    for (const char *name = path, *end; (end = strchr(name, '/')); name = end + 1)
        if ((text_starts(name, "target/") || text_starts(name, "build/") ||
             text_starts(name, ".gradle/")) &&
            has_build_file(arena, arena_printf(arena, "./%.*s", (int)(name - path), path)))
            return true;
    return false;
}

static void examine_file(struct search *search, const char *path) {
    struct arena *arena = search->arena;
    if (!java_is_source(path) ||
        !(file_mentions(path, JAVA_ENTRY_POINT) || file_mentions(path, "FuzzTest")) ||
        java_is_output(arena, path))
        return;
    struct java_harnesses all = harnesses_of(arena, path);
    FOR_EACH(one, all) {
        size_t namesakes = 0;
        FOR_EACH(other, all)
            namesakes += strcmp(other->method, one->method) == 0;
        const char *binary = namesakes > 1                    ? full_name(arena, one)
                             : one->is_junit || all.count > 1 ? one->method
                                                              : NULL;
        if (!one->is_disabled)
            search_add(search, (struct harness){.place = path, .binary = binary});
    }
}

static size_t language_score(struct strings files) {
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < files.count; i++)
        if (java_is_source(files.items[i]))
            return has_build_file(&arena, ".") ? SIZE_MAX : 0;
    return 0;
}

#define FIRST_HARNESS "src/test/java/FirstFuzzer.java"

static bool scaffold(struct search *search, struct error *error) {
    search_add(search, (struct harness){.place = FIRST_HARNESS});
    return scaffold_file(search, FIRST_HARNESS,
                         "public class FirstFuzzer {\n"
                         "    public static void " JAVA_ENTRY_POINT "(byte[] data) {\n"
                         "        // Pass the input to the code under test, as in "
                         "Parser.parse(data).\n"
                         "    }\n"
                         "}\n",
                         error);
}

static const char *identity(struct arena *arena, const struct target *target) {
    struct java_harness harness = {0};
    return java_harness_of(arena, target, &harness, &(struct error){0})
               ? path_join(arena, target->place, full_name(arena, &harness))
               : identity_of_binary(arena, target);
}

static const struct kind_discovery java_discovery = {examine_file, .language_score = language_score,
                                                     .scaffold = scaffold};

const struct kind_setup java_setup = {
    .key = PLACE_KEY("java"),
    .keys =
        (const struct key[]){KEY(target, binary, KEY_TEXT), KEY(target, toolchain, KEY_TEXT), {0}},
    .unused_keys = (const char *const[]){"metrics", "must_reach", NULL},
    .code_endings = (const char *const[]){".java", ".kt", NULL},
    .build_files = build_files,
    .builds_program = true,
    .discovery = &java_discovery,
    .check_place = check_place,
    .seed_folder = seed_folder,
    .compare = note_replaced_place,
    .identity = identity,
};
