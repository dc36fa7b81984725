#include "kinds/rust/frameworks.h"

#include "base/files.h"
#include "base/text.h"
#include "kinds/rust/outline.h"

#define TEXTS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }

enum { LIBFUZZER, HONGGFUZZ, AFL, BOLERO };

/* Where a source can be built for several, the first is taken. bolero is built for its AFL engine,
 * which starts no thread and does not shrink inputs by itself. */
static const struct framework frameworks[] = {
    [LIBFUZZER] = {"libfuzzer-sys", "fuzz_target!", TEXTS("no_main", "fuzz_target"),
                   .input_folders = TEXTS("corpus/*")},
    [HONGGFUZZ] = {"honggfuzz", "honggfuzz", TEXTS("fuzz!", "fuzz("), .has_own_loop = true,
                   TEXTS("hfuzz_input/*/input", "hfuzz_workspace/*/input")},
    [AFL] = {"afl", "afl", TEXTS("fuzz!", "fuzz(", "fuzz_nohook!", "fuzz_with_reset"),
             .has_own_loop = true, TEXTS("in")},
    [BOLERO] = {"bolero", "bolero", TEXTS("check!"), "fuzzing_afl", .has_own_loop = true},
};

bool manifest_may_fuzz(const char *manifest) {
    for (size_t i = 0; i < LENGTH(frameworks); i++)
        if (file_mentions(manifest, frameworks[i].package))
            return true;
    return file_mentions(manifest, "cargo-fuzz");
}

/* Without any of the libraries, another crate may pass on the macro of libfuzzer-sys. */
static const struct framework *framework_of(const struct crate *crate, const char *source) {
    const struct framework *first = NULL;
    for (const struct framework *one = frameworks; one < frameworks + LENGTH(frameworks); one++) {
        if (!crate_dependency(crate, one->package))
            continue;
        if (file_mentions(source, one->mention))
            return one;
        first = first ? first : one;
    }
    return first ? first : &frameworks[LIBFUZZER];
}

static bool calls_framework(const struct framework *framework, const char *source) {
    for (const char *const *call = framework->calls; *call; call++)
        if (file_mentions(source, *call))
            return true;
    return false;
}

static void add_bolero_harnesses(struct arena *arena, const struct crate_unit *unit,
                                 struct rust_harnesses *all) {
    struct outline outline = outline_of_unit(arena, unit->source);
    FOR_EACH(function, outline) {
        if (!function->checks)
            continue;
        struct rust_harness harness = {unit->name, unit, NULL, function->file, &frameworks[BOLERO]};
        if (function->is_test) {
            harness.test = function->path;
            harness.binary = arena_printf(arena, "%s::%s", unit->name, function->path);
        }
        if (function->is_test ||
            (unit->kind != UNIT_LIBRARY && strcmp(function->path, "main") == 0))
            *LIST_PUSH(arena, all) = harness;
    }
}

struct rust_harnesses harnesses_of_crate(struct arena *arena, const struct crate *crate) {
    struct rust_harnesses all = {0};
    FOR_EACH(unit, *crate) {
        const struct framework *framework = framework_of(crate, unit->source);
        if (framework != &frameworks[BOLERO] && unit->kind == UNIT_PROGRAM &&
            calls_framework(framework, unit->source))
            *LIST_PUSH(arena, &all) =
                (struct rust_harness){unit->name, unit, NULL, unit->source, framework};
        else if (crate_dependency(crate, frameworks[BOLERO].package))
            add_bolero_harnesses(arena, unit, &all);
    }
    return all;
}

struct rust_harness harness_named(struct arena *arena, const struct crate *crate,
                                  const char *binary) {
    struct rust_harnesses all = harnesses_of_crate(arena, crate);
    struct bytes name = bytes_until(bytes_of(binary), ":");
    const char *test = bytes_after(bytes_of(binary), "::").data;
    FOR_EACH(harness, all)
        if (strcmp(harness->binary, binary) == 0)
            return *harness;
    FOR_EACH(unit, *crate)
        if (bytes_equal(name, bytes_of(unit->name)) && (test || unit->kind != UNIT_LIBRARY))
            return (struct rust_harness){binary, unit, test, unit->source,
                                         test ? &frameworks[BOLERO]
                                              : framework_of(crate, unit->source)};
    return (struct rust_harness){0};
}

/* A source that serves several tools has a main for each, behind a feature that it names. */
void harness_add_features(struct arena *arena, const struct crate *crate,
                          const struct rust_harness *harness, struct strings *features) {
    const struct crate_dependency *library = crate_dependency(crate, harness->framework->package);
    strings_extend(arena, features, harness->unit->required_features);
    if (!library || !library->features.count)
        return;
    const char *chosen = library->features.items[0];
    FOR_EACH(feature, library->features) {
        if (strings_contain(*features, *feature))
            return;
        if (file_mentions(harness->source, arena_printf(arena, "\"%s\"", *feature)))
            chosen = *feature;
    }
    strings_add(arena, features, chosen);
}

/* bolero names a test's folder after its path, without the word that marks it as a test. */
static const char *bolero_folder(struct arena *arena, const struct rust_harness *harness) {
    const char *beside = path_folder(arena, harness->source);
    if (!harness->test)
        return beside;
    struct strings parts = bytes_split(arena, bytes_of(harness->test), ":");
    const size_t mark_size = strlen("test_");
    const char *name = parts.count ? parts.items[--parts.count] : "";
    name += text_starts(name, "test_") || text_starts(name, "fuzz_") ? mark_size : 0;
    size_t cut = text_ends(name, "_test") || text_ends(name, "_fuzz") ? mark_size : 0;
    strings_add(arena, &parts, arena_copy(arena, (struct bytes){name, strlen(name) - cut}));
    return arena_printf(arena, "%s/__fuzz__/%s", beside, strings_join(arena, parts, "__"));
}

void harness_add_folders(struct arena *arena, const struct crate *crate,
                         const struct rust_harness *harness, struct strings *corpus,
                         struct strings *crashes) {
    if (harness->framework == &frameworks[BOLERO]) {
        const char *folder = bolero_folder(arena, harness);
        strings_add(arena, corpus, path_join(arena, folder, "corpus"));
        strings_add(arena, crashes, path_join(arena, folder, "crashes"));
        return;
    }
    for (const char *const *folder = harness->framework->input_folders; *folder; folder++) {
        struct bytes after = bytes_after(bytes_of(*folder), "*");
        STRINGS_PRINTF(arena, corpus, "%s/%s%s%s", crate->folder,
                       arena_copy(arena, bytes_until(bytes_of(*folder), "*")),
                       after.data ? harness->unit->name : "", or_empty(after.data));
    }
}
