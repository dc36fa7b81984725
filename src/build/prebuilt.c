/* Programs that were built elsewhere, and run as they are. */
#include "build/kind.h"

#include "base/files.h"
#include "engine/protocol.h"

enum engine engine_of_program(const char *path) {
    static const struct {
        const char *mark;
        enum engine engine;
    } marks[] = {{WORKER_VARIABLE, ENGINE_NATIVE},
                 {"ERROR: libFuzzer: ", ENGINE_LIBFUZZER},
                 {"__AFL_SHM_ID", ENGINE_AFL},
                 {"_LIBHFUZZ_PERSISTENT_BINARY_SIGNATURE_", ENGINE_HONGGFUZZ}};
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (file_mentions(path, marks[i].mark))
            return marks[i].engine;
    return ENGINE_BLIND;
}

void prebuilt_adopt(struct builder *builder, struct build *build, const char *path) {
    static const char *const reasons[ENGINE_COUNT] = {
        [ENGINE_LIBFUZZER] = "its program is linked with libFuzzer",
        [ENGINE_AFL] = "its program is built for AFL++",
        [ENGINE_HONGGFUZZ] = "its program is built for honggfuzz",
        [ENGINE_BLIND] = "its program has no engine linked in"};
    enum engine engine = engine_of_program(path);
    struct target *target = build_amend(builder, build);
    target->builds = BUILDS_ONE;
    target->sanitizers = file_mentions(path, "__asan_init")   ? SANITIZE_ADDRESS
                         : file_mentions(path, "__msan_init") ? SANITIZE_MEMORY
                                                              : 0;
    build->prebuilt = path;
    build->possible = ENGINE_BIT(engine) | ENGINE_BIT(ENGINE_BLIND);
    build->engine_reason = reasons[engine];
    if (!target->sanitizers)
        build->note = "its program has no sanitizer, so it shows only the defects that crash";
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const char *binary = build->target->binary;
    const char *path = program_find(arena, path_absolute(arena, binary));
    if (path)
        prebuilt_adopt(builder, build, path);
    else
        build->obstacle =
            (struct obstacle){arena_printf(arena, "%s is missing, or is not executable", binary),
                              "build it first, or name the script that builds it under `build`"};
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    for (size_t i = 0; i < count; i++) {
        if (builds[i]->variants[0].engine == ENGINE_NATIVE)
            builds[i]->variants[0].binary = builds[i]->prebuilt;
        if (!companions_read(builder, builds[i], builds[i]->prebuilt, error))
            return false;
    }
    return true;
}

const struct build_kind prebuilt_kind = {.prepare = prepare, .make_all = make_all};
