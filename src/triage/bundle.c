#include "triage/bundle.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "corpus/archive.h"
#include "runner/kind_running.h"
#include "runner/probe.h"
#include "runner/recipe.h"

/* The text of share/reproduce_main.c, which the build embeds. */
extern const char reproduce_main_text[];

struct bundle {
    struct arena arena;
    struct parcel parcel;
    const char *prefix; /* an archive unpacks into one folder */
    struct buffer sums;
    struct error *error;
    bool ok; /* once it is false, nothing more is written */
};

static void add(struct bundle *bundle, const char *name, struct bytes contents) {
    const char *path = arena_printf(&bundle->arena, "%s%s", bundle->prefix, name);
    bundle->ok = bundle->ok &&
                 parcel_add(&bundle->parcel, path, contents, text_ends(name, ".sh"), bundle->error);
    buffer_printf(&bundle->sums, "%s  %s\n", digest_sha256(contents).hex, name);
}

static void add_if_there(struct bundle *bundle, const char *name, const char *folder,
                         const char *file) {
    SCOPED(buffer) contents = {0};
    const char *path = path_join(&bundle->arena, folder, file);
    if (bundle->ok && path_exists(path) &&
        (bundle->ok = file_read(path, FINDING_MAX_BYTES, &contents, bundle->error)))
        add(bundle, name, buffer_view(&contents));
}

static void add_support(struct bundle *bundle, const char *folder, const char *name) {
    struct strings paths = {0};
    bundle->ok = bundle->ok && folder_files(&bundle->arena, path_join(&bundle->arena, folder, name),
                                            &paths, bundle->error);
    FOR_EACH(path, paths)
        add_if_there(bundle, path_relative(folder, *path), folder, *path);
}

static void add_manifest(struct bundle *bundle, const struct finding_store *store,
                         const struct build *build, const struct variant *variant,
                         const json_t *finding) {
    struct strings cflags = {0}, ldflags = {0};
    SCOPED(buffer) source = {0}, text = {0};
    json_t *sources = json_object();
    if (running_of(build->target)->bundle_flags)
        running_of(build->target)->bundle_flags(&bundle->arena, build, variant, &cflags, &ldflags);
    FOR_EACH(path, build->sources) {
        bundle->ok = bundle->ok && file_read(*path, SOURCE_MAX_BYTES, &source, bundle->error);
        json_put_text(sources, *path, digest_sha256(buffer_view(&source)).hex);
    }
    json_auto_t *manifest =
        json_pack("{s:s, s:O, s:s*, s:o*, s:s, s:o, s:o, s:o}", "schema", "fuzzgate.bundle/1",
                  "finding", finding, "commit", store->commit, "dirty",
                  store->commit ? json_boolean(store->dirty) : NULL, "kind",
                  kind_of(build->target)->name, "cflags", json_from_strings(cflags), "ldflags",
                  json_from_strings(ldflags), "source_sha256", sources);
    json_put_text(manifest, "compiler", build->compiler->version);
    json_write(&text, manifest);
    add(bundle, "manifest.json", buffer_view(&text));
}

bool bundle_write(struct finding_store *store, const struct builder *builder,
                  const struct build *build, const json_t *document, struct bytes report,
                  const char *path, struct error *error) {
    struct bundle bundle = {.error = error};
    struct arena *arena = &bundle.arena;
    SCOPED(buffer) input = {0}, script = {0};
    const struct finding *finding = finding_from_json(arena, document);
    const struct variant *variant = &build->variants[build_variant_named(build, finding->build)];
    const char *support = running_of(build->target)->bundle_file,
               *headers = builder->toolchain.include_folder,
               *files = finding_store_file(arena, store, finding->crash.id, "");
    bundle.prefix =
        is_archive_name(path) ? arena_printf(arena, "finding-%s/", finding->crash.id) : "";
    bundle.ok = finding_store_load_input(store, finding, &input, error) &&
                parcel_open(&bundle.parcel, path, error);
    struct sequence sequence = sequence_decode(arena, buffer_view(&input));
    recipe_write(&script, arena, store->project, build, variant, &sequence,
                 finding->class == CLASS_SLOW);
    for (size_t i = 0; !sequence_is_single(&sequence) && i < sequence.count; i++)
        add(&bundle, arena_printf(arena, "sequence/%06zu", i), sequence.items[i]);
    add(&bundle, "report.txt", report);
    add(&bundle, "input", buffer_view(&input));
    add_if_there(&bundle, "original", files, "original");
    add_if_there(&bundle, "log", files, "log");
    add_manifest(&bundle, store, build, variant, document);
    add(&bundle, "reproduce.sh", buffer_view(&script));
    if (finding->details.requests)
        add(&bundle, "requests.sh", bytes_of(finding->details.requests));
    if (target_is_program(build->target)) {
        add_if_there(&bundle, AFL_MACROS_FILE, builder->toolchain.support_folder, AFL_MACROS_FILE);
        add_if_there(&bundle, AFL_RUNTIME_FILE, builder->toolchain.support_folder,
                     AFL_RUNTIME_FILE);
    } else {
        add(&bundle, "reproduce_main.c", bytes_of(reproduce_main_text));
    }
    add_if_there(&bundle, "include/fuzzer/FuzzedDataProvider.h", headers,
                 "fuzzer/FuzzedDataProvider.h");
    add_if_there(&bundle, "include/fuzzgate.h", headers, "fuzzgate.h");
    if (support)
        add_support(&bundle, builder->toolchain.support_folder, support);
    add(&bundle, "SHA256SUMS", buffer_view(&bundle.sums));
    buffer_release(&bundle.sums);
    bool ok = parcel_close(&bundle.parcel, bundle.ok, error);
    arena_release(arena);
    return ok;
}
