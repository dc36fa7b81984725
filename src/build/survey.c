#include "build/survey.h"

#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "build/variants.h"

#include <stdlib.h>

enum { TRY_SECONDS = 30, STARTS = 4 };

static bool succeeds(struct launch launch) {
    struct task task = {0};
    struct error ignored;
    bool ok = task_run(&task, launch, now() + TRY_SECONDS, &ignored) && task_succeeded(&task);
    buffer_release(&task.output);
    return ok;
}

static bool starts(struct arena *arena, const char *program, const char *options) {
    struct launch launch = {.for_target = true};
    strings_add(arena, &launch.argv, program);
    strings_add(arena, &launch.environment, options);
    for (int i = 0; i < STARTS; i++)
        if (succeeds(launch))
            return true;
    return false;
}

static json_t *verdict(const char *name, const char *fix) {
    json_t *item = json_pack("{s:s, s:b}", "name", name, "works", !fix);
    json_put_text(item, "fix", fix);
    return item;
}

static void try_sanitizer(struct toolchain *toolchain, const char *name, size_t index,
                          const char *folder, json_t *results) {
    struct arena *arena = toolchain->arena;
    const char *program = path_join(arena, folder, "empty");
    const struct compiler *compiler;
    struct launch launch = {0};
    struct error error;
    if (!toolchain_choose(toolchain, name, 1U << index, &compiler, &error)) {
        json_array_append_new(results, verdict(sanitizer_names[index], error.hint));
        return;
    }
    STRINGS_ADD(arena, &launch.argv, compiler->path, path_join(arena, folder, "empty.c"), "-o",
                program);
    variant_link_flags(arena, &(struct variant){.sanitizers = 1U << index}, compiler, &launch.argv);
    bool works = succeeds(launch) && starts(arena, program, "ASAN_OPTIONS=detect_leaks=0");
    json_array_append_new(
        results, verdict(sanitizer_names[index],
                         works ? NULL : "its programs do not start here: use clang 17 or later"));
    if (works && 1U << index == SANITIZE_ADDRESS)
        json_array_append_new(
            results,
            verdict("leak", starts(arena, program, "ASAN_OPTIONS=detect_leaks=1")
                                ? NULL
                                : "it needs ptrace: allow that, and run outside a debugger"));
}

bool survey_compilers(struct toolchain *toolchain, const char *name, json_t *compilers,
                      struct error *error) {
    struct arena *arena = toolchain->arena;
    struct strings versions = {0};
    const char *folder;
    if (!folder_make_temporary(arena, &folder, error))
        return false;
    bool ok = file_replace_lazily(path_join(arena, folder, "empty.c"),
                                  bytes_of("int main(void) { return 0; }\n"), error);
    for (const char *const *candidate = name ? (const char *const[]){name, NULL}
                                             : compiler_candidates;
         ok && *candidate; candidate++) {
        const struct compiler *compiler;
        struct error ignored;
        if (!toolchain_choose(toolchain, *candidate, 0, &compiler, &ignored) ||
            strings_contain(versions, compiler->version))
            continue;
        strings_add(arena, &versions, compiler->version);
        json_t *item = json_object(), *results = json_array();
        json_put_text(item, "name", compiler->name);
        json_put_text(item, "version", compiler->version);
        json_put_text(item, "path", compiler->path);
        for (size_t i = 0; sanitizer_names[i]; i++)
            try_sanitizer(toolchain, compiler->name, i, folder, results);
        json_object_set_new(item, "sanitizers", results);
        json_array_append_new(compilers, item);
    }
    path_remove(folder);
    return ok;
}
