#include "triage/bundle.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "corpus/archive.h"
#include "corpus/sequence.h"
#include "drivers/environment.h"

#include <inttypes.h>

/* The text of share/reproduce_main.c, which the build embeds. */
extern const char reproduce_main_text[];

struct bundle {
    struct arena arena;
    struct parcel parcel;
    const char *prefix; /* an archive unpacks into one folder */
    struct buffer sums;
};

static const char script_start[] = "#!/bin/sh\n"
                                   "# Builds the harness from a checkout of the project, and runs "
                                   "the input that shows the defect.\n"
                                   "# usage: reproduce.sh [CHECKOUT]\n"
                                   "# Exits with 1 if the defect shows, 0 if the input runs clean, "
                                   "and 2 if it could not be tried.\n"
                                   "# CC names another compiler.\n"
                                   "here=$(cd \"$(dirname \"$0\")\" && pwd) || exit 2\n"
                                   "work=$(mktemp -d) || exit 2\n"
                                   "trap 'rm -rf \"$work\"' EXIT\n";

static const char script_end[] = "status=$?\n"
                                 "if [ \"$status\" -eq 0 ]; then\n"
                                 "    echo 'The input ran clean.'\n"
                                 "    exit 0\n"
                                 "fi\n"
                                 "echo \"The defect is reproduced (status $status).\" >&2\n"
                                 "exit 1\n";

static const char *quoted(struct arena *arena, const char *word) {
    return shell_join(arena, (struct strings){&word, 1, 0});
}

static void write_build(struct buffer *script, struct arena *arena, const struct build *build,
                        const struct variant *variant) {
    struct strings words = {0};
    buffer_printf(script, "cc=%s\ncommand -v \"$cc\" >/dev/null || cc=%s\ncc=${CC:-$cc}\n",
                  quoted(arena, path_name(build->compiler->path)),
                  build->compiler->clang ? "clang" : "gcc");
    for (size_t i = 0; i < build->sources.count; i++) {
        words = (struct strings){0};
        build_compile_words(arena, build, variant, source_language(build->sources.items[i]),
                            &words);
        /* Without it, the optimiser may remove a fault that the fuzzed build had. */
        if (build->compiler->clang)
            STRINGS_ADD(arena, &words, "-fsanitize=fuzzer-no-link",
                        "-fno-sanitize-coverage=indirect-calls,pc-table,stack-depth,trace-cmp,"
                        "inline-8bit-counters");
        buffer_printf(
            script, "\"$cc\" %s -idirafter \"$here/include\" -c %s -o \"$work/%zu.o\" || exit 2\n",
            shell_join(arena, words), quoted(arena, build->sources.items[i]), i);
    }
    words = (struct strings){0};
    variant_code_flags(arena, variant, build->compiler, &words);
    buffer_printf(script,
                  "\"$cc\" %s -c \"$here/reproduce_main.c\" -o \"$work/main.o\" || exit 2\n",
                  shell_join(arena, words));
    words = (struct strings){0};
    build_link_words(arena, build, &(struct variant){.sanitizers = variant->sanitizers}, &words);
    buffer_printf(script, "\"$cc\" \"$work\"/*.o %s -o \"$work/reproduce\" || exit 2\n",
                  shell_join(arena, words));
}

static void write_script(struct buffer *script, struct arena *arena, const char *root,
                         const struct build *build, const struct variant *variant,
                         const struct sequence *sequence, bool slow) {
    const struct target *target = build->target;
    struct strings variables = {0};
    buffer_add_text(script, script_start);
    buffer_printf(script,
                  "if [ $# -gt 0 ]; then\n    cd \"$1\" || exit 2\nelif [ ! -e %s ]; then\n"
                  "    cd %s || { echo 'Name a checkout of the project, or run this in one.' >&2; "
                  "exit 2; }\nfi\n",
                  quoted(arena, build->sources.items[0]), quoted(arena, root));
    write_build(script, arena, build, variant);
    environment_of_target(arena, target, PURPOSE_READER, &variables);
    buffer_printf(
        script, "env %s \\\n    \"$work/reproduce\" %g %" PRIu64 " %" PRIu64 " %s\n%s",
        shell_join(arena, variables), slow && target->slow ? target->slow : target->timeout,
        target->rss_limit, sequence->rounds ? sequence->rounds : 1,
        sequence_is_single(sequence) ? "\"$here/input\"" : "\"$here\"/sequence/*", script_end);
}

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
    variant_code_flags(arena, variant, build->compiler, &cflags);
    strings_extend(arena, &cflags, build->target->cflags);
    build_link_words(arena, build, &(struct variant){.sanitizers = variant->sanitizers}, &ldflags);
    for (size_t i = 0; ok && i < build->sources.count; i++) {
        ok = file_read(build->sources.items[i], SOURCE_MAX_BYTES, &text, error);
        json_put_text(sources, build->sources.items[i], digest_sha256(buffer_view(&text)).hex);
    }
    json_put_text(facts, "commit", ledger->commit);
    if (ledger->commit)
        json_object_set_new(facts, "dirty", json_boolean(ledger->dirty));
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
    static const char provider[] = "fuzzer/FuzzedDataProvider.h";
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
    write_script(&script, arena, ledger->project->root, build, variant, &sequence,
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
         parcel_add(&bundle.parcel, arena_printf(arena, "%sSHA256SUMS", bundle.prefix),
                    buffer_view(&bundle.sums), false, error);
    ok = parcel_close(&bundle.parcel, ok, error);
    buffer_release(&bundle.sums);
    buffer_release(&input);
    buffer_release(&script);
    arena_release(arena);
    return ok;
}
