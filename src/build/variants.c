#include "build/variants.h"

#include "base/files.h"
#include "base/text.h"
#include "build/rewrite.h"
#include "engine/protocol.h"
#include "engine/wrapped.h"

#define WRAP_UBSAN_CHECK(name) ",--wrap=__ubsan_handle_" #name
#define WRAP_ASAN_SIZE(size)                                                                       \
    ",--wrap=__asan_report_load" #size "_noabort,--wrap=__asan_report_store" #size "_noabort"
#define WRAP_FUNCTION(name) ",--wrap=" #name

size_t variants_for(const struct target *target, struct variant variants[MAX_VARIANTS]) {
    size_t count = 0;
    /* These three exclude each other. Undefined behaviour is checked along with the first. */
    unsigned rider = target->sanitizers & SANITIZE_UNDEFINED;
    for (size_t i = 0; sanitizer_names[i]; i++) {
        unsigned bit = 1U << i;
        if (target->sanitizers & bit && (bit != SANITIZE_UNDEFINED || target->sanitizers == bit)) {
            variants[count++] = (struct variant){sanitizer_names[i], ROLE_VERIFY, bit | rider,
                                                 .engine = ENGINE_NATIVE};
            rider = 0;
        }
    }
    /* Without sanitizers, the language's own checks are all there is. */
    if (!count || target->builds != BUILDS_ONE) {
        unsigned roles = count ? ROLE_EXPLORE : ROLE_EXPLORE | ROLE_VERIFY;
        variants[count++] = (struct variant){"fast", roles, .engine = ENGINE_NATIVE};
    }
    if (target->builds == BUILDS_ONE)
        variants[0].roles |= ROLE_EXPLORE | ROLE_SOLVE;
    else
        variants[count++] = (struct variant){"trace", ROLE_SOLVE, .engine = ENGINE_NATIVE};
    for (size_t i = 0; i < count; i++)
        variants[i].has_main = target_is_program(target);
    return count;
}

struct strings variant_command(struct arena *arena, const struct variant *variant) {
    struct strings words = {0};
    strings_add(arena, &words, variant->binary);
    strings_extend(arena, &words, variant->arguments);
    return words;
}

void variant_compiler_words(struct toolchain *toolchain, const struct variant *variant,
                            struct strings *words) {
    struct arena *arena = toolchain->arena;
    const struct compiler *clang;
    struct error ignored;
    /* AFL++ passes a wide compare only once that is split into bytes. */
    if (variant->engine == ENGINE_AFL)
        STRINGS_ADD(arena, words, "env", "AFL_QUIET=1", "AFL_LLVM_LAF_TRANSFORM_COMPARES=1",
                    "AFL_LLVM_LAF_SPLIT_COMPARES=1", "AFL_LLVM_LAF_SPLIT_SWITCHES=1");
    if (variant->engine == ENGINE_HONGGFUZZ &&
        toolchain_choose(toolchain, "clang", variant->sanitizers, &clang, &ignored))
        STRINGS_ADD(arena, words, "env", arena_printf(arena, "HFUZZ_CC_PATH=%s", clang->path));
    strings_add(arena, words, variant->compiler->path);
}

void variant_sanitizer_flags(struct arena *arena, const struct variant *variant,
                             struct strings *flags) {
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (variant->sanitizers >> i & 1)
            strings_add(arena, flags, arena_printf(arena, "-fsanitize=%s", sanitizer_names[i]));
}

void variant_code_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags) {
    /* gcc drops a fault whose result is unused even at -O1, where clang is told not to. */
    const char *level = variant->roles == ROLE_EXPLORE ? "-O2" : compiler->clang ? "-O1" : "-Og";
    if (variant->for_coverage)
        strings_add(arena, flags, "-fno-jump-tables");
    STRINGS_ADD(arena, flags, "-g", variant->for_coverage ? "-O0" : level,
                "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION", "-U_FORTIFY_SOURCE");
    /* Two calls of abort must keep two addresses, or two defects would look like one; two cases
     * or conditions must keep two edges. */
    if (compiler->clang)
        STRINGS_ADD(arena, flags, "-mllvm", "-enable-tail-merge=false", "-mllvm",
                    "-sink-common-insts=false", "-mllvm", "-switch-to-lookup=false", "-mllvm",
                    "-simplifycfg-branch-fold-threshold=0");
    else
        STRINGS_ADD(arena, flags, "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf",
                    "-fno-tree-switch-conversion", "-fno-ssa-phiopt");
    /* Calls of the library stay calls: compares are seen, and an unused allocation is still made.
     */
    if (variant->roles != ROLE_EXPLORE)
        STRINGS_ADD(arena, flags, "-fno-builtin", "-fno-optimize-sibling-calls");
    if (!variant->sanitizers)
        return;
    variant_sanitizer_flags(arena, variant, flags);
    STRINGS_ADD(arena, flags, "-fno-omit-frame-pointer");
    /* The sanitizers' options still end the process at a report, unless the engine takes over. */
    if (variant->engine == ENGINE_NATIVE)
        strings_add(arena, flags, "-fsanitize-recover=all");
    /* That check would fire before ASan, and call a heap overflow undefined behaviour. */
    if (variant->sanitizers & SANITIZE_ADDRESS)
        STRINGS_ADD(arena, flags, "-fno-sanitize=object-size");
}

static void clang_feedback(struct arena *arena, const struct variant *variant,
                           struct strings *flags) {
    /* This also tells the optimiser to leave branches as branches. */
    STRINGS_ADD(arena, flags, "-fsanitize=fuzzer-no-link",
                "-fno-sanitize-coverage=indirect-calls,pc-table,stack-depth");
    strings_add(arena, flags,
                variant->roles & ROLE_SOLVE ? "-fsanitize-coverage=trace-div,trace-gep,no-prune"
                                            : "-fno-sanitize-coverage=trace-cmp");
    if (variant->for_coverage)
        strings_add(arena, flags, "-fsanitize-coverage=no-prune");
}

void variant_feedback_flags(const struct toolchain *toolchain, const struct variant *variant,
                            const struct compiler *compiler, struct strings *flags) {
    struct arena *arena = toolchain->arena;
    /* The compilers of AFL++ and honggfuzz add their own. */
    if (variant->engine == ENGINE_LIBFUZZER)
        strings_add(arena, flags, "-fsanitize=fuzzer-no-link");
    if (variant->engine != ENGINE_NATIVE)
        return;
    if (variant->has_main)
        STRINGS_ADD(arena, flags, "-include",
                    path_join(arena, toolchain->support_folder, AFL_MACROS_FILE));
    if (compiler->clang) {
        clang_feedback(arena, variant, flags);
        return;
    }
    strings_add(arena, flags,
                variant->roles & ROLE_SOLVE ? "-fsanitize-coverage=trace-pc,trace-cmp"
                                            : "-fsanitize-coverage=trace-pc");
    /* gcc splits this option at commas. Without it the calls stay calls, which is only slower. */
    if (!strchr(toolchain->own_path, ','))
        STRINGS_ADD(
            arena, flags, "-wrapper",
            arena_printf(arena, "%s,%s", toolchain->own_path,
                         variant->for_coverage ? REWRITE_BRANCHES_COMMAND : REWRITE_GCC_COMMAND));
}

/* The runtimes define these hooks weakly and come first in the link, so ours need --defsym. */
static void report_hook_flags(struct arena *arena, unsigned sanitizers, struct strings *flags) {
    if (sanitizers)
        strings_add(arena, flags,
                    "-Wl,--defsym=__sanitizer_report_error_summary=fuzzgate_on_summary,"
                    "--defsym=__sanitizer_on_print=fuzzgate_on_print");
    if (sanitizers & SANITIZE_UNDEFINED)
        strings_add(arena, flags,
                    "-Wl" WRAPPED_UBSAN_CHECKS(WRAP_UBSAN_CHECK)
                        WRAPPED_CLANG_CHECKS(WRAP_UBSAN_CHECK));
    if (sanitizers & SANITIZE_ADDRESS)
        strings_add(arena, flags,
                    "-Wl" WRAPPED_ASAN_SIZES(WRAP_ASAN_SIZE) WRAPPED_ASAN_FUNCTIONS(WRAP_FUNCTION));
}

void variant_export_flags(struct arena *arena, struct strings *flags) {
    static const char *const patterns[] = {"__sanitizer_*", "__sancov_*", "__?san_*",
                                           "__ubsan_*",     "__wrap_*",   "fuzzgate_check_log"};
    for (size_t i = 0; i < LENGTH(patterns); i++)
        strings_add(arena, flags,
                    arena_printf(arena, "-Wl,--export-dynamic-symbol=%s", patterns[i]));
}

/* The program's link takes the wrappers that only a plugin calls by their names. */
static void wrap_flags(struct arena *arena, const struct variant *variant, bool is_program,
                       struct strings *flags) {
    strings_add(arena, flags, "-Wl,--wrap=_exit,--wrap=_Exit");
    if (!variant->has_main)
        strings_add(arena, flags, "-Wl" WRAPPED_SIGNAL_FUNCTIONS(WRAP_FUNCTION));
    if (variant->roles == ROLE_SOLVE)
        STRINGS_ADD(arena, flags, WRAP_COMPARES,
                    is_program ? "-Wl,--undefined=__wrap_memcmp,--undefined=__wrap_bcmp,"
                                 "--undefined=__wrap___isoc99_sscanf"
                               : NULL);
}

void variant_library_flags(struct arena *arena, const struct variant *variant,
                           struct strings *flags) {
    /* The program defines the hooks of the sanitizers and the engine, so -z defs cannot hold. */
    STRINGS_ADD(arena, flags, "-Wl,--unresolved-symbols=ignore-all,--build-id");
    if (variant->engine == ENGINE_NATIVE)
        wrap_flags(arena, variant, false, flags);
}

void variant_engine_flags(struct arena *arena, const struct variant *variant, const char *library,
                          struct strings *flags) {
    if (variant->engine == ENGINE_NATIVE) {
        report_hook_flags(arena, variant->sanitizers, flags);
        wrap_flags(arena, variant, true, flags);
        variant_export_flags(arena, flags);
    }
    if (variant->has_main)
        strings_add(arena, flags, "-Wl,--wrap=main,--undefined=LLVMFuzzerRunDriver");
    /* With the engine asked for by name, a main among the sources that does not call
     * LLVMFuzzerRunDriver is an error, and not a program that never fuzzes. */
    if (variant->engine == ENGINE_NATIVE)
        STRINGS_ADD(arena, flags, "-Wl,--undefined=fuzzgate_main", library);
    else if (variant->engine != ENGINE_HONGGFUZZ)
        strings_add(arena, flags, "-fsanitize=fuzzer");
}

void variant_link_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags) {
    variant_sanitizer_flags(arena, variant, flags);
    /* As shared libraries, gcc's runtimes each read their own options and keep their own state. */
    if (!compiler->clang && variant->sanitizers)
        STRINGS_ADD(arena, flags, "-static-libasan", "-static-libubsan", "-static-libtsan");
    /* Older runtimes fail on a program that the kernel has placed at a random address. */
    STRINGS_ADD(arena, flags, "-no-pie", "-pthread", "-lm");
}
