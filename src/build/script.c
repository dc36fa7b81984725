/* Targets that the project's own build makes. It runs once for each variant, on a fresh copy. */
#include "build/script.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/cache.h"
#include "build/kind.h"
#include "build/workshop.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HASHED_MAX_BYTES = 1 << 26 };

struct snapshot {
    struct strings files;
    struct digest digest;
};

/* What a run of the script came to. */
struct product {
    const char *folder;
    struct obstacle obstacle;
    struct bytes output;
    bool ran;
};

static void add_file(struct buffer *summary, const char *path) {
    struct arena scratch = {0};
    struct stat status = {0};
    lstat(path, &status);
    buffer_printf(summary, "%s %o %lld %lld %s\n",
                  digest_sha1(file_contents(&scratch, path, HASHED_MAX_BYTES)).hex,
                  status.st_mode & (S_IFMT | S_IXUSR), (long long)status.st_size,
                  status.st_size > HASHED_MAX_BYTES ? (long long)status.st_mtime : 0, path);
    arena_release(&scratch);
}

/* A script can read any file, so all count; but a promoted finding is no reason to build again. */
static const struct snapshot *snapshot_of(struct builder *builder) {
    const struct snapshot *known = builder_recall(builder, "snapshot");
    if (known)
        return known;
    struct snapshot *snapshot = arena_take(&builder->project->arena, sizeof *snapshot);
    struct buffer summary = {0};
    snapshot->files = workshop_files(builder->project);
    for (size_t i = 0; i < snapshot->files.count; i++)
        if (!text_starts(snapshot->files.items[i], "fuzz/seeds/"))
            add_file(&summary, snapshot->files.items[i]);
    add_file(&summary, builder->toolchain.engine_library);
    snapshot->digest = digest_sha1(buffer_view(&summary));
    buffer_release(&summary);
    builder_remember(builder, "snapshot", snapshot);
    return snapshot;
}

static bool is_fuzzer(const char *path) {
    return access(path, X_OK) == 0 && !strstr(path_name(path), ".so") &&
           file_mentions(path, "\177ELF") && engine_of_program(path) != ENGINE_BLIND &&
           file_mentions(path, "LLVMFuzzerTestOneInput");
}

/* A plain Make, CMake or Meson build leaves its programs where it made them. Those that were in the
 * checkout before are not its work. */
static bool collect(struct arena *arena, const struct workshop *workshop, double started,
                    const char *to, struct error *error) {
    struct strings made = {0}, others = {0};
    struct stat status;
    bool ok = folder_make(to, error) && folder_files(arena, workshop->out, &made, error),
         any = false;
    for (size_t i = 0; ok && i < made.count; i++) {
        const char *real = realpath(made.items[i], NULL);
        any |= is_fuzzer(made.items[i]);
        ok = file_copy(real ? real : made.items[i],
                       path_join(arena, to, path_relative(workshop->out, made.items[i])), error);
        free((void *)real);
    }
    ok = ok && (any || folder_files(arena, workshop->folder, &others, error));
    for (size_t i = 0; ok && i < others.count; i++)
        if (lstat(others.items[i], &status) == 0 && S_ISREG(status.st_mode) &&
            (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9 >= started &&
            !strstr(others.items[i], "/CMakeFiles/") && is_fuzzer(others.items[i]))
            ok =
                file_copy(others.items[i], path_join(arena, to, path_name(others.items[i])), error);
    return ok;
}

static void remove_stale(struct arena *arena, const char *slot) {
    struct strings names = {0};
    struct stat status;
    bool listed = folder_names(arena, slot, &names, &(struct error){0});
    for (size_t i = 0; listed && i < names.count; i++) {
        const char *path = path_join(arena, slot, names.items[i]);
        if (stat(path, &status) == 0 && status.st_mtime < time(NULL) - STALE_SECONDS)
            path_remove(path);
    }
}

static bool run_script(struct builder *builder, struct build *build, const struct variant *variant,
                       struct product *product, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *partial = arena_printf(arena, "%s.%d", product->folder, (int)getpid());
    struct workshop workshop;
    struct stat status = {0};
    bool ok = workshop_open(&workshop, builder, build, variant, snapshot_of(builder)->files, error);
    if (ok) {
        stat(workshop.out, &status);
        product->output =
            build_run(builder, build, workshop.launch,
                      "mend the build; it runs on a copy of the files that git does not ignore, "
                      "with $CC, $CXX, $CFLAGS, $LIB_FUZZING_ENGINE and $OUT");
    }
    product->obstacle = build->obstacle;
    product->ran = true;
    remove_stale(arena, path_folder(arena, product->folder));
    ok = ok && (product->obstacle.reason ||
                (collect(arena, &workshop,
                         (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9,
                         partial, error) &&
                 (rename(partial, product->folder) == 0 || path_exists(product->folder) ||
                  error_system(error, "write", product->folder))));
    path_remove(partial);
    if (workshop.folder)
        path_remove(workshop.folder);
    return ok;
}

static bool produce(struct builder *builder, struct build *build, const struct variant *variant,
                    const struct product **result, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings key = {0};
    STRINGS_ADD(arena, &key, build->target->build, variant->compiler->identity,
                builder->toolchain.own_path, engine_names[variant->engine]);
    variant_feedback_flags(&builder->toolchain, variant, variant->compiler, &key);
    variant_code_flags(arena, variant, variant->compiler, &key);
    workshop_variables(arena, build, variant, &key);
    strings_extend(arena, &key, build->target->env);
    const char *folder =
        arena_printf(arena, "%s/%.16s", builder_folder(builder, strings_join(arena, key, "\n")),
                     snapshot_of(builder)->digest.hex);
    if (!(*result = builder_recall(builder, folder))) {
        struct product *product = arena_take(arena, sizeof *product);
        product->folder = folder;
        builder_remember(builder, folder, *result = product);
        /* Its time says when it was last used. */
        if (utimensat(AT_FDCWD, folder, NULL, 0) != 0 && !path_exists(folder) &&
            !run_script(builder, build, variant, product, error))
            return false;
    }
    build->obstacle = (*result)->obstacle;
    build->commands_run += (*result)->ran;
    return true;
}

static struct strings fuzzers_in(struct arena *arena, const char *folder) {
    struct strings paths = {0}, names = {0};
    bool listed = folder_files(arena, folder, &paths, &(struct error){0});
    for (size_t i = 0; listed && i < paths.count; i++)
        if (is_fuzzer(paths.items[i]))
            strings_add(arena, &names, path_relative(folder, paths.items[i]));
    return names;
}

/* A script may link an engine of its own choice, whatever it is told. */
static void meet_other_engine(struct builder *builder, struct build *build, const char *program) {
    enum engine engine = engine_of_program(program);
    build->obstacle = (struct obstacle){"its build does not link $LIB_FUZZING_ENGINE",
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

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *name = target_binary(build->target);
    const struct product *product;
    if (build->prebuilt) {
        variant->binary = build->prebuilt;
        return true;
    }
    if (!produce(builder, build, variant, &product, error))
        return false;
    if (build->obstacle.reason) {
        build_doubt_engine(builder, build, variant, product->output);
        return true;
    }
    const char *program = path_join(arena, product->folder, name);
    struct strings made =
        path_exists(program) ? (struct strings){0} : fuzzers_in(arena, product->folder);
    if (!path_exists(program))
        build->obstacle = (struct obstacle){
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

/* The companions come last: they change the target, and so would change its later builds' keys. */
static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    for (size_t i = 0; i < count; i++) {
        struct build *build = builds[i];
        for (size_t slot = 0; slot < BUILD_SLOTS; slot++)
            if (build_slot(build, slot) &&
                !make_one(builder, build, build_slot(build, slot), error))
                return false;
        if (!build->obstacle.reason &&
            !companions_read(builder, build, build->variants[0].binary, error))
            return false;
    }
    return true;
}

bool script_survey(struct builder *builder, const struct target *target, struct strings *names,
                   struct obstacle *obstacle, struct error *error) {
    struct build build;
    const struct product *product = NULL;
    build_prepare(builder, target, &build);
    builder->deadline = now() + builder->limit;
    bool ok = build.obstacle.reason || produce(builder, &build, build.variants, &product, error);
    *obstacle = build.obstacle;
    *names = ok && product && !obstacle->reason
                 ? fuzzers_in(&builder->project->arena, product->folder)
                 : (struct strings){0};
    return ok;
}

const struct build_kind script_kind = {C_ENGINES, .prepare = prepare_compiler,
                                       .make_all = make_all};
