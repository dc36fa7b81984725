#include "kinds/c/product.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/build.h"
#include "build/cache.h"
#include "build/programs.h"
#include "build/variables.h"
#include "kinds/c/build.h"
#include "kinds/c/build_dir.h"
#include "kinds/c/companions.h"
#include "kinds/c/copies.h"
#include "kinds/c/edits.h"
#include "kinds/c/fuzzers.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASHED_MAX_BYTES = 1 << 26, BUILD_FILE_MAX_BYTES = 1 << 20 };

/* A file in a product: the manifest of the project's files that the script used. */
#define PROJECT_READS ".reads"
/* Another: the packages that it asked for. */
#define ASKED_PACKAGES ".asked"

struct snapshot {
    struct strings files;
    struct copies further;
    struct bytes listing; /* as kinds/c/edits.h describes it */
    struct digest digest;
};

static void add_file(struct buffer *summary, const char *path) {
    struct arena scratch = {0};
    struct stat status = {0};
    char link[PATH_MAX] = "";
    if (lstat(path, &status) == 0 && readlink(path, link, sizeof link - 1) > 0)
        buffer_add_text(summary, link);
    buffer_printf(summary, "%s %o %lld %lld.%ld %s\n",
                  digest_sha1(file_contents(&scratch, path, HASHED_MAX_BYTES)).hex,
                  status.st_mode & (S_IFMT | S_IXUSR), (long long)status.st_size,
                  status.st_size > HASHED_MAX_BYTES ? (long long)status.st_ctim.tv_sec : 0,
                  status.st_size > HASHED_MAX_BYTES ? status.st_ctim.tv_nsec : 0, path);
    arena_release(&scratch);
}

/* All files of the copy count, because a script can also go by their names and modes. Seeds count
 * only if the script reads them, so that a promoted finding is no reason to build again. */
static const struct snapshot *take_snapshot(struct builder *builder,
                                            const struct build_plan *plan) {
    struct arena *arena = &builder->project->arena;
    struct snapshot *snapshot = arena_take(arena, sizeof *snapshot);
    struct buffer summary = {0};
    snapshot->files = copies_project_files(builder->project);
    snapshot->further = copies_of_plan(arena, plan, snapshot->files);
    for (size_t i = 0; i < snapshot->files.count; i++)
        if (!path_is_within(SEEDS_FOLDER, snapshot->files.items[i]))
            add_file(&summary, snapshot->files.items[i]);
    for (size_t i = 0; i < snapshot->further.count; i++)
        if (!path_is_within(SEEDS_FOLDER, snapshot->further.items[i].from))
            add_file(&summary, snapshot->further.items[i].from);
    add_file(&summary, builder->toolchain.engine_library);
    snapshot->listing = arena_keep(arena, &summary);
    snapshot->digest = digest_sha1(snapshot->listing);
    return snapshot;
}

static const struct snapshot *snapshot_of(struct builder *builder, const struct build_plan *plan) {
    const char *key = arena_printf(&builder->project->arena, "snapshot %s",
                                   plan->copies.count ? plan->command : "");
    const struct snapshot *snapshot = builder_recall(builder, key);
    if (!snapshot)
        builder_remember(builder, key, snapshot = take_snapshot(builder, plan));
    return snapshot;
}

/* The files that a script used, by paths that still exist after its build directory is removed. */
struct sorted_reads {
    struct reads project; /* the originals of the copies */
    struct reads keyed;   /* what the snapshot does not cover */
};

static struct sorted_reads sort_reads(struct arena *arena, const struct build_dir *build_dir,
                                      struct reads all) {
    struct reads none = {.complete = all.complete, .started_ns = all.started_ns};
    struct sorted_reads sorted = {none, none};
    for (const struct read *read = all.items; read < LIST_END(&all); read++) {
        bool inside = path_is_within(build_dir->folder, read->path);
        const char *real = inside ? path_real(arena, read->path) : read->path;
        const char *original = build_dir_original(arena, build_dir, real);
        const char *spelt = build_dir_original(arena, build_dir, path_absolute(arena, read->path));
        if (spelt)
            *LIST_PUSH(arena, &sorted.project) =
                (struct read){path_absolute(arena, spelt), read->use};
        if (!path_is_within(build_dir->folder, real))
            *LIST_PUSH(arena, &sorted.keyed) = (struct read){real, read->use};
        if (!original)
            continue;
        struct read own = {path_absolute(arena, original), read->use};
        *LIST_PUSH(arena, &sorted.project) = own;
        if (path_is_within(SEEDS_FOLDER, original))
            *LIST_PUSH(arena, &sorted.keyed) = own;
        /* A script that asks git depends on the commit, and every move of HEAD is logged. */
        if (strcmp(original, ".git/HEAD") == 0)
            *LIST_PUSH(arena, &sorted.keyed) =
                (struct read){path_absolute(arena, ".git/logs/HEAD"), USE_TESTED};
    }
    reads_deduplicate(&sorted.project);
    reads_deduplicate(&sorted.keyed);
    return sorted;
}

/* A script or a Makefile may fail for want of a variable without printing its name. */
static void name_withheld(struct arena *arena, struct build *build, struct strings given,
                          const struct reads *project, struct bytes output) {
    struct arena scratch = {0};
    struct strings names = {0};
    variables_withheld(arena, given, output, &names);
    if (names.count)
        return;
    variables_withheld(arena, given, bytes_of(build->target->place), &names);
    for (const struct read *read = project->items; read < LIST_END(project); read++)
        if (read->use == USE_READ && !is_code(read->path))
            variables_withheld(arena, given,
                               file_contents(&scratch, read->path, BUILD_FILE_MAX_BYTES), &names);
    build->blocker.fix = variables_fix(arena, names, build->blocker.fix);
    arena_release(&scratch);
}

static bool store(struct builder *builder, struct cache *cache, const struct cache_slot *slot,
                  const struct build_plan *plan, struct sorted_reads reads, struct product *product,
                  struct error *error) {
    struct digest digest;
    bool settled;
    /* The copy may have been taken from files that changed after the snapshot. */
    reads.keyed.complete &= strcmp(take_snapshot(builder, plan)->digest.hex, slot->version) == 0;
    return manifest_write(&cache->states, path_join(cache->arena, slot->partial, PROJECT_READS),
                          &reads.project, &digest, &settled, error) &&
           cache_commit(cache, slot, reads.keyed, &product->folder, error);
}

/* What the build did not get is the likeliest cause of a failure. */
static void name_shortfall(struct arena *arena, const struct build_plan *plan, struct bytes asked,
                           struct blocker *blocker) {
    const char *shortfall = plan_shortfall(arena, plan, asked);
    if (bytes_contain(bytes_of(blocker->output), "Permission denied"))
        blocker->fix = arena_printf(arena,
                                    "a build may write only in its own directory and in the paths "
                                    "under `writable`; otherwise %s",
                                    blocker->fix);
    if (shortfall)
        blocker->fix = arena_printf(arena, "%s; otherwise %s", shortfall, blocker->fix);
}

/* The copy is gone by the time that the user reads of it. */
static void name_from_root(struct arena *arena, const char *copy, struct product *product,
                           struct blocker *blocker) {
    const char *prefix = arena_printf(arena, "%s/", copy);
    product->output = text_relocate(arena, product->output, prefix, "");
    blocker_shorten_paths(arena, blocker, prefix);
}

static bool run_script(struct builder *builder, struct build *build, const struct variant *variant,
                       const struct build_plan *plan, struct cache *cache,
                       const struct cache_slot *slot, struct product *product,
                       struct error *error) {
    struct arena *arena = &builder->project->arena, scratch = {0};
    const struct snapshot *snapshot = snapshot_of(builder, plan);
    struct build_dir build_dir;
    struct recorder recorder;
    struct stat status = {0};
    bool ok = build_dir_open(&build_dir, builder, build, variant, plan, error) &&
              copies_make(builder->project->root, build_dir.folder, plan, snapshot->files,
                          snapshot->further, error) &&
              recorder_start(&recorder, arena, builder->toolchain.support_folder,
                             &build_dir.launch.environment, error) &&
              build_dir_confine(&build_dir, arena, build->target,
                                path_folder(arena, recorder.library), error);
    if (ok) {
        stat(build_dir.out, &status);
        product->output = build_run(builder, build, build_dir.launch, plan->fix);
        struct bytes log = plan->keep ? recorder_log(&recorder, &scratch) : (struct bytes){0};
        struct sorted_reads reads =
            sort_reads(&scratch, &build_dir, recorder_finish(&recorder, &scratch, NULL));
        struct bytes asked = file_contents(
            &scratch, path_join(arena, build_dir.folder, BUILD_DIR_ASKED), BUILD_FILE_MAX_BYTES);
        if (build->blocker.output) {
            name_withheld(arena, build, build_dir.launch.environment, &reads.project,
                          product->output);
            name_shortfall(arena, plan, asked, &build->blocker);
            name_from_root(arena, build_dir.launch.folder, product, &build->blocker);
        }
        ok = build->blocker.reason ||
             ((plan->keep
                   ? plan->keep(build_dir.launch.folder, build_dir.out, log, slot->partial, error)
                   : fuzzers_collect(arena, &build_dir, status.st_mtim, slot->partial, error)) &&
              file_replace_lazily(path_join(arena, slot->partial, ASKED_PACKAGES), asked, error) &&
              store(builder, cache, slot, plan, reads, product, error) &&
              (!plan->keep || edits_note(arena, slot, snapshot->listing, error)));
    }
    product->blocker = build->blocker;
    product->ran = true;
    path_remove(slot->partial);
    build_dir_close(&build_dir);
    arena_release(&scratch);
    return ok;
}

static bool produce(struct builder *builder, struct cache *cache, struct build *build,
                    const struct variant *variant, const struct build_plan *plan,
                    const struct product **result, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings key = {0}, variables = {0};
    STRINGS_ADD(arena, &key, build_dir_script(arena, plan), plan->project, builder->project->root,
                variant->compiler->identity, builder->toolchain.own_path,
                engine_names[variant->engine]);
    variant_feedback_flags(&builder->toolchain, variant, variant->compiler, &key);
    variant_code_flags(arena, variant, variant->compiler, &key);
    variant_engine_flags(arena, variant, "", &key);
    variant_link_flags(arena, variant, variant->compiler, &key);
    build_dir_variables(arena, build, variant, &variables);
    variables_for_build(arena, build->target, &variables);
    struct digest environment = variables_digest(variables);
    /* CMake and others derive from PATH where to look for libraries. */
    STRINGS_ADD(arena, &key, environment.hex, environment_value(variables, "PATH"));
    const struct snapshot *snapshot = snapshot_of(builder, plan);
    struct cache_slot slot =
        cache_slot(cache, strings_join(arena, key, "\n"), snapshot->digest.hex);
    if (!(*result = builder_recall(builder, slot.folder))) {
        struct product *product = arena_take(arena, sizeof *product);
        *product =
            (struct product){cache_lookup(cache, &slot), slot.manifest, .version = slot.version};
        if (!product->folder)
            product->folder = edits_look_back(cache, slot, snapshot->listing, &product->edited);
        builder_remember(builder, slot.folder, *result = product);
        if (!product->folder &&
            !run_script(builder, build, variant, plan, cache, &slot, product, error))
            return false;
    }
    build->blocker = (*result)->blocker;
    build->commands_run += (*result)->ran;
    if ((*result)->folder)
        STRINGS_ADD(arena, &build->manifests, (*result)->manifest,
                    path_join(arena, (*result)->folder, PROJECT_READS));
    return true;
}

bool product_make(struct builder *builder, struct build *build, const struct variant *variant,
                  const struct build_plan *plan, const struct product **result,
                  struct error *error) {
    struct cache cache;
    cache_open(&cache, &builder->project->arena, builder->project->cache);
    bool ok = produce(builder, &cache, build, variant, plan, result, error);
    cache_close(&cache);
    return ok;
}

/* A script may link an engine of its own choice, whatever it is told. */
static void meet_other_engine(struct builder *builder, struct build *build, const char *program) {
    if (target_is_program(build->target)) {
        build->blocker = (struct blocker){"its program was not linked by fuzzgate's compiler",
                                          "let the build compile and link it with $CC and $CXX"};
        return;
    }
    enum engine engine = engine_of_program(program);
    build->blocker = (struct blocker){"its build does not link $LIB_FUZZING_ENGINE",
                                      "add that to the command that links the fuzzer"};
    build->try_again = !build->prebuilt;
    if (engine == ENGINE_LIBFUZZER &&
        toolchain_has_libfuzzer(&builder->toolchain, build->compiler)) {
        build->possible = ENGINE_BIT(ENGINE_LIBFUZZER) | ENGINE_BIT(ENGINE_BLIND);
        build->engine_reason = "its build links libFuzzer, and not $LIB_FUZZING_ENGINE";
    } else {
        prebuilt_adopt(builder, build, program);
    }
}

static bool make_one(struct builder *builder, struct cache *cache, struct build *build,
                     struct variant *variant, const struct build_plan *plan, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *name = target_binary(build->target);
    const struct product *product;
    if (build->prebuilt) {
        variant->binary = build->prebuilt;
        return true;
    }
    if (!produce(builder, cache, build, variant, plan, &product, error))
        return false;
    if (build->blocker.reason) {
        c_fall_back_on_link_error(builder, build, variant, product->output);
        return true;
    }
    const char *program = path_join(arena, product->folder, name);
    struct strings made =
        path_exists(program) ? (struct strings){0} : fuzzers_in(arena, product->folder);
    if (!path_exists(program))
        build->blocker = (struct blocker){
            arena_printf(arena, "its build made no %s", name),
            made.count
                ? arena_printf(arena, "set `binary` to one of: %s", strings_join(arena, made, ", "))
                : "link the fuzzer with $LIB_FUZZING_ENGINE, and write it to $OUT"};
    else if (engine_of_program(program) != variant->engine)
        meet_other_engine(builder, build, program);
    else
        variant->binary = program;
    return true;
}

static const char *shortfall_of(struct arena *arena, const struct build_plan *plan,
                                const char *folder) {
    return plan_shortfall(
        arena, plan,
        file_contents(arena, path_join(arena, folder, ASKED_PACKAGES), BUILD_FILE_MAX_BYTES));
}

/* The companions come last: they change the target, and so would change its later builds' keys. */
bool product_make_all(struct builder *builder, struct build *const *builds, size_t count,
                      plan_maker *plan_of, struct error *error) {
    struct cache cache;
    bool ok = true;
    cache_open(&cache, &builder->project->arena, builder->project->cache);
    for (size_t i = 0; ok && i < count; i++) {
        struct build *build = builds[i];
        if (build->blocker.reason)
            continue;
        struct build_plan plan = plan_of(builder, build);
        for (size_t slot = 0; ok && slot < BUILD_SLOTS; slot++)
            ok = !build_slot(build, slot) ||
                 make_one(builder, &cache, build, build_slot(build, slot), &plan, error);
        ok = ok &&
             (build->blocker.reason ||
              companions_read(builder, build, build->variants[0].binary, plan.for_oss_fuzz, error));
    }
    cache_close(&cache);
    return ok;
}

bool product_list_programs(struct builder *builder, const struct target *target,
                           plan_maker *plan_of, struct program_list *list, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct product *product;
    struct build build;
    build_prepare(builder, target, &build);
    *list = (struct program_list){.blocker = build.blocker};
    if (build.blocker.reason)
        return true;
    struct build_plan plan = plan_of(builder, &build);
    builder->deadline = now() + builder->limit;
    bool ok = product_make(builder, &build, build.variants, &plan, &product, error);
    list->blocker = build.blocker;
    if (ok && !build.blocker.reason) {
        list->names = fuzzers_in(arena, product->folder);
        list->shortfall = shortfall_of(arena, &plan, product->folder);
    }
    return ok;
}
