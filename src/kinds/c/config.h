/* The keys that the kinds share which fuzzgate compiles with a C compiler. */
#pragma once

#include "config/kind_setup.h"

#define C_KEYS                                                                                     \
    KEY(target, cflags, KEY_WORDS), KEY(target, ldflags, KEY_WORDS),                               \
        KEY(target, compiler, KEY_TEXT), KEY(target, program, KEY_WORDS)

/* Its flags and its compiler, to stand after other keys on a line of YAML. */
const char *c_keys_text(struct arena *arena, const struct target *target);

/* A `complete` callback: refuses the flags that fuzzgate chooses itself. */
MUST_USE bool c_check_flags(struct arena *arena, struct target *target, struct targets all,
                            struct error *error);
