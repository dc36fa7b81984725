/* The builds that a target gets, and the flags that make each. */
#pragma once

#include "build/toolchain.h"
#include "config/config.h"

enum { MAX_VARIANTS = 5 };

/* Files of the support folder, for programs that use the macros of AFL++. */
#define AFL_MACROS_FILE "afl_macros.h"
#define AFL_RUNTIME_FILE "afl.c"

/* Shows the library's compares to a tracing build that has no sanitizer. */
#define WRAP_COMPARES                                                                              \
    "-Wl,--wrap=memcmp,--wrap=bcmp,--wrap=strcmp,--wrap=strncmp,--wrap=strcasecmp,"                \
    "--wrap=strncasecmp,--wrap=strstr,--wrap=strcasestr,--wrap=memmem,--wrap=__isoc99_sscanf,"     \
    "--wrap=__isoc23_sscanf"

struct variant {
    const char *name;                /* fast, trace, its first sanitizer, or another engine */
    unsigned roles;                  /* the engine's `enum role` */
    unsigned sanitizers;             /* `enum sanitizer` */
    const char *binary;              /* once it is built */
    enum engine engine;              /* the one that is linked into it */
    struct strings arguments;        /* that always follow the binary */
    const struct compiler *compiler; /* of C and C++ */
    bool for_coverage;               /* unoptimised, with a counter on every edge */
    bool has_main;                   /* the target is a program, whose main the engine calls */
    struct bytes focus;              /* a `struct focus_map` of the change, or empty */
};

/* The sanitized ones come first: inputs are probed in this order. Returns how many. */
size_t variants_for(const struct target *target, struct variant variants[MAX_VARIANTS]);

/* The binary and its arguments. */
struct strings variant_command(struct arena *arena, const struct variant *variant);

/* The words that start its compiler. */
void variant_compiler_words(struct toolchain *toolchain, const struct variant *variant,
                            struct strings *words);
void variant_sanitizer_flags(struct arena *arena, const struct variant *variant,
                             struct strings *flags);

/* The flags that decide how the code behaves, which a build without fuzzgate needs too. */
void variant_code_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags);
/* The flags that let the engine see it. */
void variant_feedback_flags(const struct toolchain *toolchain, const struct variant *variant,
                            const struct compiler *compiler, struct strings *flags);
/* What links the engine, from `library` if it is ours. */
void variant_engine_flags(struct arena *arena, const struct variant *variant, const char *library,
                          struct strings *flags);
/* What lets a plugin call the hooks in the program that opens it. */
void variant_export_flags(struct arena *arena, struct strings *flags);
/* For the link of a shared library. */
void variant_library_flags(struct arena *arena, const struct variant *variant,
                           struct strings *flags);
void variant_link_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags);
