/* The builds that a target gets, and the flags that make each. */
#ifndef FUZZGATE_BUILD_VARIANTS_H
#define FUZZGATE_BUILD_VARIANTS_H

#include "build/toolchain.h"
#include "catalog/config.h"

enum { MAX_VARIANTS = 5 };

struct variant {
    const char *name;    /* fast, trace, or its first sanitizer */
    unsigned roles;      /* the engine's `enum role` */
    unsigned sanitizers; /* `enum sanitizer` */
    const char *binary;  /* once it is built */
};

/* The sanitized ones come first: inputs are probed in this order. Returns how many. */
size_t variants_for(const struct target *target, struct variant variants[MAX_VARIANTS]);

/* The flags that decide how the code behaves, which a build without fuzzgate needs too. */
void variant_code_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags);
/* The flags that let the engine see it. */
void variant_feedback_flags(const struct toolchain *toolchain, const struct variant *variant,
                            const struct compiler *compiler, struct strings *flags);
void variant_link_flags(struct arena *arena, const struct variant *variant,
                        const struct compiler *compiler, struct strings *flags);

#endif
