/* A target, as the configuration defines it. */
#pragma once

#include "base/error.h"

enum {
    TARGET_NAME_MAX_BYTES = 100,
    DEFAULT_TIMEOUT_SECONDS = 10,
    DEFAULT_RSS_LIMIT_MIB = 2048,
};

enum posture { POSTURE_REQUIRED, POSTURE_OPTIONAL, POSTURE_HELD };
enum sanitizer {
    SANITIZE_ADDRESS = 1,
    SANITIZE_UNDEFINED = 2,
    SANITIZE_THREAD = 4,
    SANITIZE_MEMORY = 8
};

/* `auto` falls back along these, from native to blind. Those after blind come with a kind. */
enum engine {
    ENGINE_AUTO,
    ENGINE_NATIVE,
    ENGINE_LIBFUZZER,
    ENGINE_AFL,
    ENGINE_HONGGFUZZ,
    ENGINE_BLIND,
    ENGINE_GO,
    ENGINE_ATHERIS,
    ENGINE_MODEL,
    ENGINE_JAZZER,
    ENGINE_JAZZER_JS,
    ENGINE_COUNT
};
#define ENGINE_BIT(engine) (1U << (engine))
enum builds { BUILDS_ALL, BUILDS_ONE };

/* Each of these ends in NULL. */
extern const char *const posture_names[], *const sanitizer_names[], *const engine_names[],
                                                                        *const mean_names[];

/* A limit of 0 is no limit. */
struct retention {
    uint64_t max_size, max_count;
    double max_age;
};

struct implementations {
    struct implementation {
        const char *name;
        struct strings command;
    } *items;
    size_t count, capacity;
};

struct metrics {
    struct metric {
        const char *name;
        double min, max; /* infinite where there is none */
    } *items;
    size_t count, capacity;
};

struct target {
    const char *name, *title, *reason;
    size_t line;
    size_t kind; /* an index into `target_kinds` */
    int posture, builds;
    unsigned engines; /* bits of `enum engine`; none for `auto` */
    struct strings tags,
        requires;
    double weight;

    /* These keys are declared by the kinds that use them. */
    const char *place; /* the file, folder or command that its kind's key names, if it is text */
    const char *binary, *toolchain, *compiler;
    struct strings sources, cflags, ldflags, command;
    struct strings program; /* the name and the arguments of one that has its own main */
    struct implementations implementations; /* the programs whose answers are compared */
    uint64_t episodes, steps;               /* the first is 0 for no limit */
    const void *own;                        /* the struct that its kind's `own_keys` fill */

    struct strings paths; /* more files whose change selects it */
    struct strings fallback;
    unsigned sanitizers;
    struct metrics metrics;
    struct strings must_reach;

    const char *dict;
    struct strings seeds, seed_generator, env, ignore_frames;
    struct strings pass_env; /* patterns for names of the caller's variables */
    struct strings writable; /* paths that its processes may change */
    struct suppressions {
        const char *address, *leak, *undefined, *thread;
    } suppressions;
    uint64_t max_len; /* 0 for the default */
    /* From its program's .options file. The harness counts on them, as libFuzzer keeps them. */
    bool cuts_seeds, only_ascii;
    uint64_t default_max_len; /* unless a seed is longer; 0 for our own */
    uint64_t rss_limit;
    double timeout, slow;
    bool value_profile, allow_constant, leaks;
    unsigned disable_means;
    struct retention retention;
};

struct targets {
    const struct target **items;
    size_t count, capacity;
};

/* NULL if none has that name. */
const struct target *targets_find(const struct targets *targets, const char *name);

bool target_name_is_valid(const char *name);

/* `text`, made fit to be a target's name. */
const char *target_name_from(struct arena *arena, const char *text);

/* Whether its inputs go to a main, in a file or on stdin, and not to a harness. */
static inline bool target_is_program(const struct target *target) {
    return target->program.count > 0;
}

/* The name of its program or test. */
static inline const char *target_binary(const struct target *target) {
    return target->binary              ? target->binary
           : target_is_program(target) ? target->program.items[0]
                                       : target->name;
}

/* Refuses `auto` beside another engine, and turns it into no bits. */
MUST_USE bool engines_check(unsigned *engines, struct error *error);
/* Reads names with commas between them. */
MUST_USE bool engines_parse(struct arena *arena, const char *text, unsigned *engines,
                            struct error *error);
const char *engines_text(struct arena *arena, unsigned engines);
