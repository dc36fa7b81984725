#include "kinds/rust/crate.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"

#include <sys/stat.h>

enum { METADATA_SECONDS = 120, METADATA_MAX_BYTES = 1 << 26 };

void rust_variables(struct arena *arena, const char *toolchain, struct strings *variables) {
    if (toolchain)
        STRINGS_PRINTF(arena, variables, "RUSTUP_TOOLCHAIN=%s", toolchain);
    environment_for_build(arena, (struct strings){0}, variables);
}

static bool same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void add_units(struct arena *arena, const json_t *package, struct crate *crate) {
    const json_t *target;
    JSON_EACH(target, json_object_get(package, "targets")) {
        const char *kind =
            or_empty(json_string_value(json_array_get(json_object_get(target, "kind"), 0)));
        bool is_program = strcmp(kind, "bin") == 0, is_test = strcmp(kind, "test") == 0;
        if (is_program || is_test || text_ends(kind, "lib"))
            *LIST_PUSH(arena, crate) = (struct crate_unit){
                is_program ? UNIT_PROGRAM
                : is_test  ? UNIT_TEST
                           : UNIT_LIBRARY,
                arena_text(arena, json_text(target, "name")),
                arena_text(arena, json_text(target, "src_path")),
                json_strings(arena, json_object_get(target, "required-features"))};
    }
}

static struct strings features_enabling(struct arena *arena, json_t *features, const char *name) {
    struct strings enabling = {0};
    const char *feature;
    json_t *parts;
    json_object_foreach(features, feature, parts) {
        struct strings list = json_strings(arena, parts);
        if (strings_contain(list, name) ||
            strings_contain(list, arena_printf(arena, "dep:%s", name)))
            strings_add(arena, &enabling, arena_text(arena, feature));
    }
    return enabling;
}

static void add_dependencies(struct arena *arena, const json_t *package, struct crate *crate) {
    const json_t *entry;
    JSON_EACH(entry, json_object_get(package, "dependencies")) {
        struct crate_dependency *dependency = LIST_PUSH(arena, &crate->dependencies);
        const char *alias = json_text(entry, "rename");
        dependency->name = arena_text(arena, json_text(entry, "name"));
        if (json_is_true(json_object_get(entry, "optional")))
            dependency->features = features_enabling(arena, json_object_get(package, "features"),
                                                     *alias ? alias : dependency->name);
    }
}

bool crate_read(struct arena *arena, const char *manifest, const char *toolchain,
                struct crate *crate, struct error *error) {
    *crate = (struct crate){.folder = path_folder(arena, path_absolute(arena, manifest))};
    struct launch launch = {.folder = crate->folder};
    SCOPED(task) task = {.most = METADATA_MAX_BYTES, .verbatim = true};
    STRINGS_ADD(arena, &launch.argv, "cargo", "metadata", "--quiet", "--color=never", "--no-deps",
                "--format-version=1");
    rust_variables(arena, toolchain, &launch.environment);
    if (!task_run(&task, launch, now() + METADATA_SECONDS, error))
        return false;
    const char *start = strstr(buffer_text(&task.output), "{\"packages\"");
    json_auto_t *metadata = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const json_t *package;
    if (!metadata) {
        struct bytes said = bytes_until(bytes_trim(buffer_view(&task.output)), "\n");
        return error_refuse(error, "`cargo metadata` in that folder says more",
                            "cargo cannot read %s: %.*s", manifest, (int)said.size, said.data);
    }
    JSON_EACH(package, json_object_get(metadata, "packages"))
        if (same_file(json_text(package, "manifest_path"), manifest)) {
            crate->name = arena_text(arena, json_text(package, "name"));
            add_units(arena, package, crate);
            add_dependencies(arena, package, crate);
        }
    return true;
}

const struct crate_dependency *crate_dependency(const struct crate *crate, const char *name) {
    FOR_EACH(dependency, crate->dependencies)
        if (strcmp(dependency->name, name) == 0)
            return dependency;
    return NULL;
}

const char *cargo_manifest(struct arena *arena, const char *cargo) {
    return text_ends(cargo, ".toml") ? cargo : path_join(arena, cargo, "Cargo.toml");
}
