#include "build/survey.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/units.h"
#include "build/variants.h"
#include "os/process.h"

#include <stdlib.h>

enum { TRY_SECONDS = 30, STARTS = 4 };

static bool succeeds(struct launch launch) {
    SCOPED(task) task = {0};
    return task_run(&task, launch, now() + TRY_SECONDS, &(struct error){0}) &&
           task_succeeded(&task);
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

static void add_result(struct arena *arena, struct compiler_report *report, const char *name,
                       const char *fix) {
    *LIST_PUSH(arena, report) = (struct sanitizer_report){name, fix};
    report->usable &= !fix || (strcmp(name, "address") != 0 && strcmp(name, "undefined") != 0);
}

static void try_sanitizer(struct toolchain *toolchain, const char *name, size_t index,
                          const char *folder, struct compiler_report *report) {
    struct arena *arena = toolchain->arena;
    const char *program = path_join(arena, folder, "empty");
    const struct compiler *compiler;
    struct launch launch = {0};
    struct error error;
    if (!toolchain_choose(toolchain, name, 1U << index, &compiler, &error)) {
        add_result(arena, report, sanitizer_names[index], arena_printf(arena, "%s", error.hint));
        return;
    }
    STRINGS_ADD(arena, &launch.argv, compiler->path, path_join(arena, folder, "empty.c"), "-o",
                program);
    variant_link_flags(arena, &(struct variant){.sanitizers = 1U << index}, compiler, &launch.argv);
    environment_for_build(arena, (struct strings){0}, &launch.environment);
    bool works = succeeds(launch) && starts(arena, program, "ASAN_OPTIONS=detect_leaks=0");
    add_result(arena, report, sanitizer_names[index],
               works ? NULL : "its programs do not start here: use clang 17 or later");
    if (works && 1U << index == SANITIZE_ADDRESS)
        add_result(arena, report, "leak",
                   starts(arena, program, "ASAN_OPTIONS=detect_leaks=1")
                       ? NULL
                       : "it needs ptrace: allow that, and run outside a debugger");
}

bool survey_compilers(struct toolchain *toolchain, const char *name,
                      struct compiler_reports *reports, struct error *error) {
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
        if (!toolchain_choose(toolchain, *candidate, 0, &compiler, &(struct error){0}) ||
            strings_contain(versions, compiler->version))
            continue;
        strings_add(arena, &versions, compiler->version);
        struct compiler_report report = {compiler, .usable = true};
        for (size_t i = 0; sanitizer_names[i]; i++)
            try_sanitizer(toolchain, compiler->name, i, folder, &report);
        *LIST_PUSH(arena, reports) = report;
    }
    path_remove(folder);
    return ok;
}
