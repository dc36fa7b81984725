#include "build/variants.h"

#include "base/text.h"
#include "build/rewrite.h"
#include "engine/protocol.h"

size_t variants_for(const struct target *target, struct variant variants[MAX_VARIANTS]) {
    size_t count = 0;
    /* These three exclude each other. Undefined behaviour is checked along with the first. */
    unsigned rider = target->sanitizers & SANITIZE_UNDEFINED;
    for (size_t i = 0; sanitizer_names[i]; i++) {
        unsigned bit = 1U << i;
        if (target->sanitizers & bit && (bit != SANITIZE_UNDEFINED || target->sanitizers == bit)) {
            variants[count++] =
                (struct variant){sanitizer_names[i], ROLE_VERIFY, bit | rider, NULL};
            rider = 0;
        }
    }
    if (target->builds == BUILDS_ONE) {
        variants[0].roles |= ROLE_EXPLORE | ROLE_SOLVE;
        return count;
    }
    variants[count++] = (struct variant){"fast", ROLE_EXPLORE, 0, NULL};
    variants[count++] = (struct variant){"trace", ROLE_SOLVE, 0, NULL};
    return count;
}

static void add_sanitizers(struct arena *arena, const struct variant *variant,
                           struct strings *flags) {
    for (size_t i = 0; sanitizer_names[i]; i++)
        if (variant->sanitizers >> i & 1)
            strings_add(arena, flags, arena_printf(arena, "-fsanitize=%s", sanitizer_names[i]));
}

void variant_code_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags) {
    /* gcc drops a fault whose result is unused even at -O1, where clang is told not to. */
    const char *level = variant->roles == ROLE_EXPLORE ? "-O2" : compiler->clang ? "-O1" : "-Og";
    STRINGS_ADD(arena, flags, "-g", level, "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION",
                "-U_FORTIFY_SOURCE");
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
    add_sanitizers(arena, variant, flags);
    STRINGS_ADD(arena, flags, "-fno-omit-frame-pointer");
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
}

void variant_feedback_flags(const struct toolchain *toolchain, const struct variant *variant,
                            const struct compiler *compiler, struct strings *flags) {
    struct arena *arena = toolchain->arena;
    if (compiler->clang) {
        clang_feedback(arena, variant, flags);
        return;
    }
    strings_add(arena, flags,
                variant->roles & ROLE_SOLVE ? "-fsanitize-coverage=trace-pc,trace-cmp"
                                            : "-fsanitize-coverage=trace-pc");
    /* gcc splits this option at commas. Without it the calls stay calls, which is only slower. */
    if (!strchr(toolchain->own_path, ','))
        STRINGS_ADD(arena, flags, "-wrapper",
                    arena_printf(arena, "%s,%s", toolchain->own_path, REWRITE_GCC_COMMAND));
}

void variant_link_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags) {
    add_sanitizers(arena, variant, flags);
    if (variant->roles == ROLE_SOLVE)
        strings_add(arena, flags,
                    "-Wl,--wrap=memcmp,--wrap=bcmp,--wrap=strcmp,--wrap=strncmp,--wrap=strcasecmp,"
                    "--wrap=strncasecmp,--wrap=strstr,--wrap=strcasestr,--wrap=memmem");
    else if (variant->roles & ROLE_SOLVE)
        strings_add(arena, flags, "-Wl,--undefined=fuzzgate_text_hooks");
    /* As shared libraries, gcc's runtimes each read their own options and keep their own state. */
    if (!compiler->clang && variant->sanitizers)
        STRINGS_ADD(arena, flags, "-static-libasan", "-static-libubsan", "-static-libtsan");
    /* Older runtimes fail on a program that the kernel has placed at a random address. */
    STRINGS_ADD(arena, flags, "-no-pie", "-pthread", "-lm");
}
