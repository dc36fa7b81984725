/* What decides how strict a gate is, and the ways in which one gate is weaker than another. The
 * comparison reads no files. */
#pragma once

#include "config/config.h"
#include "config/known.h"

struct target_strictness {
    const struct target *target;
    /* What `sources` names in the working tree. For the base, renames are followed. */
    struct strings sources;
    bool lost_sources;           /* a file that it named has been deleted */
    struct strings suppressions; /* the rules in its files of suppressions and its ignore lists */
    struct seed_blobs {
        struct seed_blob {
            const char *path, *blob; /* equal blobs have equal contents */
        } *items;
        size_t count, capacity;
    } seeds;
    uint64_t baseline_seed_lines, baseline_corpus_lines;
};

struct strictness {
    struct config config; /* its targets are not looked at */
    struct known known;
    struct target_strictness *items;
    size_t count, capacity;
};

/* One sentence for each way in which `after` is weaker. Targets that lose the same share one. */
struct strings strictness_lost(struct arena *arena, const struct strictness *before,
                               const struct strictness *after);

/* The options in the sanitizers' variables of `env`, as name=value. */
struct strings target_sanitizer_options(struct arena *arena, const struct target *target);
/* The words of its flags, of its build command, and of variables such as CFLAGS in `env`. */
struct strings target_flag_words(struct arena *arena, const struct target *target);

/* What the target's keys lose, each as the rest of a sentence that starts with "the change". */
struct strings target_keys_lost(struct arena *arena, const struct target *before,
                                const struct target *after);
