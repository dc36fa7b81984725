#include "kinds/c/build.h"

#include "base/files.h"
#include "base/text.h"
#include "build/programs.h"

void prepare_compiler(struct builder *builder, struct build *build) {
    const struct target *target = build->target;
    const char *name = builder->project->compiler ? builder->project->compiler : target->compiler;
    const struct compiler *compiler;
    struct error error;
    if (toolchain_choose(&builder->toolchain, name, target->sanitizers, &compiler, &error))
        build->compiler = compiler;
    else
        build->blocker = blocker_of_error(&builder->project->arena, &error, true);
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

void c_fall_back_on_link_error(struct builder *builder, struct build *build,
                               const struct variant *variant, struct bytes output) {
    static const char *const engines_own[] = {"LLVMFuzzerRunDriver", "LLVMFuzzerMutate", "fuzzer::",
                                              "__sanitizer_cov",     "__afl_",           "HF_ITER"};
    for (struct bytes line; bytes_next_line(&output, &line);)
        for (size_t i = 0; i < LENGTH(engines_own); i++) {
            struct bytes symbol = bytes_contain(line, "undefined reference")
                                      ? bytes_after(line, "undefined reference")
                                      : bytes_after(line, "multiple definition");
            if (!bytes_contain(symbol, engines_own[i]))
                continue;
            if (variant->engine == ENGINE_NATIVE)
                build->engine_reason =
                    arena_printf(&builder->project->arena,
                                 "it does not link with the native engine (%s)", engines_own[i]);
            build->possible &= ~(ENGINE_BIT(variant->engine) | ENGINE_BIT(ENGINE_BLIND));
            build->try_again = true;
            return;
        }
}

void c_check_sanitizers(struct arena *arena, struct build *build) {
    static const char *const marks[] = {"__asan_init", "__ubsan_handle_", "__tsan_func_entry",
                                        "__msan_init"};
    for (size_t slot = 0; !build->prebuilt && slot < BUILD_SLOTS; slot++) {
        const struct variant *variant = build_variant(build, slot);
        if (!variant->binary || !variant->sanitizers)
            continue;
        /* A program may have no call to UBSan, so another sanitizer's symbol is preferred. */
        unsigned others = variant->sanitizers & ~(unsigned)SANITIZE_UNDEFINED;
        int index = __builtin_ctz(others ? others : variant->sanitizers);
        if (!file_mentions(variant->binary, marks[index]))
            build->blocker = (struct blocker){
                arena_printf(arena, "its build has no %s sanitizer in it", sanitizer_names[index]),
                "make the compiler or the build script pass on the -fsanitize flags that it is "
                "given"};
    }
}

/* A standard applies to its own language alone. The other flags here would keep the engine from
 * seeing the code, or its source lines. */
static bool is_dropped(const char *flag, enum language language) {
    if (text_starts(flag, "-std="))
        return (strstr(flag, "++") != NULL) != (language == LANGUAGE_CXX);
    return text_starts(flag, "-flto") || strcmp(flag, "-pipe") == 0 || strcmp(flag, "-g0") == 0 ||
           strcmp(flag, "-s") == 0;
}

/* The engine continues after a known finding, because the same input may hold another. */
static bool stops_engine(const struct variant *variant, const char *flag) {
    return variant->engine == ENGINE_NATIVE && text_starts(flag, "-fno-sanitize-recover");
}

static void add_user_flags(struct arena *arena, const struct variant *variant, struct strings flags,
                           enum language language, struct strings *words) {
    for (size_t i = 0; i < flags.count; i++)
        if (!is_dropped(flags.items[i], language) && !stops_engine(variant, flags.items[i]))
            strings_add(arena, words, flags.items[i]);
}

void build_compile_words(struct arena *arena, const struct build *build,
                         const struct variant *variant, const struct c_unit *unit,
                         struct strings *words) {
    enum language language = unit->language;
    strings_extend(arena, words, unit->flags);
    /* Assembly gets no instrumentation, and its name tells whether it is preprocessed. */
    if (language == LANGUAGE_ASSEMBLY) {
        add_user_flags(arena, variant, build->target->cflags, language, words);
        strings_add(arena, words, "-g");
        return;
    }
    variant_code_flags(arena, variant, variant->compiler, words);
    add_user_flags(arena, variant, build->target->cflags, language, words);
    if (variant->for_coverage)
        strings_add(arena, words, "-O0");
    STRINGS_ADD(arena, words, KEEP_ASSERTIONS, "-x", language == LANGUAGE_CXX ? "c++" : "c");
}

static bool has_cxx(const struct c_program *parts) {
    FOR_EACH(unit, *parts)
        if (unit->language == LANGUAGE_CXX)
            return true;
    FOR_EACH(plugin, parts->plugins)
        if (has_cxx(&plugin->parts))
            return true;
    return false;
}

void build_link_words(struct arena *arena, const struct build *build, const struct variant *variant,
                      struct strings *words) {
    const struct c_program *parts = build->parts ? build->parts : &(struct c_program){0};
    /* A plugin calls into the program, and into libraries that the program itself may not use. */
    if (parts->plugins.count)
        STRINGS_ADD(arena, words, "-rdynamic", "-Wl,--no-as-needed", WRAP_DLOPEN);
    /* gcc links only as much of UBSan's runtime as the program calls. */
    if (parts->plugins.count && !variant->compiler->clang &&
        variant->sanitizers & SANITIZE_UNDEFINED)
        STRINGS_ADD(arena, words, "-Wl,--undefined=__ubsan_handle_add_overflow",
                    has_cxx(parts) ? "-Wl,--undefined=__ubsan_handle_dynamic_type_cache_miss"
                                   : NULL);
    strings_extend(arena, words, parts->libraries);
    add_user_flags(arena, variant, build->target->ldflags, LANGUAGE_C, words);
    for (size_t i = 0; i < build->target->cflags.count; i++) {
        const char *flag = build->target->cflags.items[i];
        if (text_starts(flag, "-fsanitize=") || text_starts(flag, "-stdlib=") ||
            text_starts(flag, "-fopenmp"))
            strings_add(arena, words, flag);
    }
    if (has_cxx(parts))
        strings_add(arena, words, variant->compiler->clang ? "--driver-mode=g++" : "-lstdc++");
    variant_link_flags(arena, variant, variant->compiler, words);
}
