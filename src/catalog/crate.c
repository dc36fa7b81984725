#include "catalog/crate.h"

#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <sys/stat.h>

enum { METADATA_SECONDS = 120, METADATA_MAX_BYTES = 1 << 26 };

static bool same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void add_binaries(struct arena *arena, const json_t *package, struct crate *crate) {
    const json_t *target, *feature;
    JSON_EACH(target, json_object_get(package, "targets")) {
        const char *kind = json_string_value(json_array_get(json_object_get(target, "kind"), 0));
        if (!kind || strcmp(kind, "bin") != 0)
            continue;
        struct crate_binary *binary = LIST_PUSH(arena, crate);
        binary->name = arena_printf(arena, "%s", json_text(target, "name"));
        binary->source = arena_printf(arena, "%s", json_text(target, "src_path"));
        JSON_EACH(feature, json_object_get(target, "required-features"))
            strings_add(arena, &binary->required_features,
                        arena_printf(arena, "%s", json_string_value(feature)));
    }
}

bool crate_read(struct arena *arena, const char *manifest, const char *toolchain,
                struct crate *crate, struct error *error) {
    *crate = (struct crate){.folder = path_folder(arena, path_absolute(arena, manifest))};
    struct launch launch = {.folder = crate->folder};
    struct task task = {.most = METADATA_MAX_BYTES};
    STRINGS_ADD(arena, &launch.argv, "cargo", "metadata", "--quiet", "--color=never", "--no-deps",
                "--format-version=1");
    if (toolchain)
        strings_add(arena, &launch.environment,
                    arena_printf(arena, "RUSTUP_TOOLCHAIN=%s", toolchain));
    environment_inherit(arena, &launch.environment);
    bool ok = task_run(&task, launch, now() + METADATA_SECONDS, error);
    const char *start = strstr(buffer_text(&task.output), "{\"packages\"");
    json_t *metadata = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL, *package;
    if (ok && !metadata) {
        struct bytes said = bytes_until(bytes_trim(buffer_view(&task.output)), "\n");
        error_usage(error, "cargo cannot read %s: %.*s", manifest, (int)said.size, said.data);
        ok = error_hint(error, "`cargo metadata` in that folder says more");
    }
    JSON_EACH(package, json_object_get(metadata, "packages"))
        if (same_file(json_text(package, "manifest_path"), manifest))
            add_binaries(arena, package, crate);
    json_decref(metadata);
    buffer_release(&task.output);
    return ok;
}
