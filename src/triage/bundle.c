#include "triage/bundle.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "build/sources.h"
#include "corpus/archive.h"
#include "corpus/sequence.h"
#include "triage/recipe.h"

/* The text of share/reproduce_main.c, which the build embeds. */
extern const char reproduce_main_text[];

struct bundle {
    struct arena arena;
    struct parcel parcel;
    const char *prefix; /* an archive unpacks into one folder */
    struct buffer sums;
};

static bool add(struct bundle *bundle, const char *name, struct bytes contents,
                struct error *error) {
    buffer_printf(&bundle->sums, "%s  %s\n", digest_sha256(contents).hex, name);
    return parcel_add(&bundle->parcel, arena_printf(&bundle->arena, "%s%s", bundle->prefix, name),
                      contents, text_ends(name, ".sh"), error);
}

static bool add_if_there(struct bundle *bundle, const char *name, const char *path,
                         struct error *error) {
    struct buffer contents = {0};
    bool ok = !path_exists(path) || (file_read(path, FINDING_MAX_BYTES, &contents, error) &&
                                     add(bundle, name, buffer_view(&contents), error));
    buffer_release(&contents);
    return ok;
}

static bool add_facts(struct bundle *bundle, const struct ledger *ledger, const struct build *build,
                      const struct variant *variant, const json_t *finding, struct error *error) {
    struct arena *arena = &bundle->arena;
    struct strings cflags = {0}, ldflags = {0};
    struct buffer text = {0};
    json_t *facts = json_pack("{s:s, s:O}", "schema", "fuzzgate.bundle/1", "finding", finding),
           *sources = json_object();
    bool ok = true;
    if (build->target->kind == KIND_SOURCES || build->target->kind == KIND_BUILD) {
        variant_code_flags(arena, variant, variant->compiler, &cflags);
        strings_extend(arena, &cflags, build->target->cflags);
        build_link_words(arena, build, variant, &ldflags);
    }
    for (size_t i = 0; ok && i < build->sources.count; i++) {
        ok = file_read(build->sources.items[i], SOURCE_MAX_BYTES, &text, error);
        json_put_text(sources, build->sources.items[i], digest_sha256(buffer_view(&text)).hex);
    }
    json_put_text(facts, "commit", ledger->commit);
    if (ledger->commit)
        json_object_set_new(facts, "dirty", json_boolean(ledger->dirty));
    json_put_text(facts, "kind", kind_names[build->target->kind]);
    json_put_text(facts, "compiler", build->compiler->version);
    json_object_set_new(facts, "cflags", json_from_strings(cflags));
    json_object_set_new(facts, "ldflags", json_from_strings(ldflags));
    json_object_set_new(facts, "source_sha256", sources);
    buffer_truncate(&text, 0);
    json_write(&text, facts);
    ok = ok && add(bundle, "manifest.json", buffer_view(&text), error);
    json_decref(facts);
    buffer_release(&text);
    return ok;
}

bool bundle_write(struct ledger *ledger, const struct builder *builder, const struct build *build,
                  const json_t *finding, struct bytes report, const char *path,
                  struct error *error) {
    static const char provider[] = "fuzzer/FuzzedDataProvider.h",
                      package[] = "cmake/fuzzgate-config.cmake";
    struct bundle bundle = {0};
    struct arena *arena = &bundle.arena;
    struct buffer input = {0}, script = {0};
    const char *id = json_text(finding, "id");
    const struct variant *variant = build->variants;
    for (size_t i = 0; i < build->variant_count; i++)
        variant =
            json_text_is(finding, "build", build->variants[i].name) ? &build->variants[i] : variant;
    bundle.prefix = is_archive_name(path) ? arena_printf(arena, "finding-%s/", id) : "";
    bool ok = ledger_read_input(ledger, finding, &input, error) &&
              parcel_open(&bundle.parcel, path, error);
    struct sequence sequence = sequence_decode(arena, buffer_view(&input));
    recipe_write(&script, arena, ledger->project, build, variant, &sequence,
                 json_text_is(finding, "class", "slow"));
    for (size_t i = 0; ok && !sequence_is_single(&sequence) && i < sequence.count; i++)
        ok = add(&bundle, arena_printf(arena, "sequence/%06zu", i), sequence.items[i], error);
    ok = ok && add(&bundle, "report.txt", report, error) &&
         add(&bundle, "input", buffer_view(&input), error) &&
         add_if_there(&bundle, "original", ledger_path(ledger, id, "original"), error) &&
         add_if_there(&bundle, "log", ledger_path(ledger, id, "log"), error) &&
         add_facts(&bundle, ledger, build, variant, finding, error) &&
         add(&bundle, "reproduce.sh", buffer_view(&script), error) &&
         add(&bundle, "reproduce_main.c", bytes_of(reproduce_main_text), error) &&
         add_if_there(&bundle, path_join(arena, "include", provider),
                      path_join(arena, builder->toolchain.include_folder, provider), error) &&
         add_if_there(&bundle, "include/fuzzgate.h",
                      path_join(arena, builder->toolchain.include_folder, "fuzzgate.h"), error) &&
         (build->target->kind != KIND_BUILD ||
          add_if_there(&bundle, package,
                       path_join(arena, builder->toolchain.support_folder, package), error)) &&
         parcel_add(&bundle.parcel, arena_printf(arena, "%sSHA256SUMS", bundle.prefix),
                    buffer_view(&bundle.sums), false, error);
    ok = parcel_close(&bundle.parcel, ok, error);
    buffer_release(&bundle.sums);
    buffer_release(&input);
    buffer_release(&script);
    arena_release(arena);
    return ok;
}
