/* fuzzgate.yaml: the settings and the catalogue of targets. */
#ifndef FUZZGATE_CATALOG_CONFIG_H
#define FUZZGATE_CATALOG_CONFIG_H

#include "base/json.h"

enum {
    CONFIG_MAX_BYTES = 1 << 20,
    BOX_MAX_SECONDS = 3600,
    TARGET_NAME_MAX_BYTES = 100,
    DEFAULT_TIMEOUT_SECONDS = 10,
    DEFAULT_RSS_LIMIT_MIB = 4096,
    DEFAULT_EPISODE_STEPS = 40,
    MAX_AUDIT_WORKERS = 64,
};

enum posture { POSTURE_REQUIRED, POSTURE_OPTIONAL, POSTURE_HELD };
enum sanitizer {
    SANITIZE_ADDRESS = 1,
    SANITIZE_UNDEFINED = 2,
    SANITIZE_THREAD = 4,
    SANITIZE_MEMORY = 8
};
enum kind {
    KIND_SOURCES,
    KIND_BUILD,
    KIND_PREBUILT,
    KIND_CARGO,
    KIND_GO,
    KIND_PYTHON,
    KIND_COMMAND,
    KIND_MODEL
};
/* `auto` falls back along these, from native to blind. */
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
    ENGINE_COUNT
};
#define ENGINE_BIT(engine) (1U << (engine))
enum builds { BUILDS_ALL, BUILDS_ONE };
enum flaky { FLAKY_INCONCLUSIVE, FLAKY_WARN };

/* Each of these ends in NULL. */
extern const char *const posture_names[],
    *const sanitizer_names[], *const engine_names[], *const kind_names[], *const mean_names[];
extern const char box_too_long_hint[];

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
    enum kind kind;
    int posture, builds;
    unsigned engines; /* bits of `enum engine`; none for `auto` */
    struct strings tags,
        requires;
    double weight;

    struct strings sources, cflags, ldflags;
    const char *compiler;
    const char *build, *binary, *cargo, *go, *python, *model, *toolchain;
    struct strings paths; /* more files whose change selects it */
    struct strings features, command, fallback;
    bool default_features;
    unsigned sanitizers;

    struct strings compare; /* names of other targets */
    struct implementations
        implementations;      /* of a model; or a command and those that it is compared with */
    uint64_t episodes, steps; /* the first is 0 for no end */
    struct metrics metrics;
    struct strings must_reach;

    const char *dict;
    struct strings seeds, seed_generator, env, ignore_frames;
    struct suppressions {
        const char *address, *leak, *undefined, *thread;
    } suppressions;
    uint64_t max_len; /* 0 for the default */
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

struct routes {
    const char *memory, *undefined, *abort, *race, *leak, *hang, *oom, *slow, *check, *divergence,
        *pass, *inconclusive;
};

struct backend {
    struct strings command;
    const char *url, *model, *key_env;
};

struct audit_settings {
    struct backend backend;
    uint64_t workers, max_calls, max_tokens, reply_tokens;
    double timeout;
    const char *prompts; /* a folder of templates; may be NULL */
};

struct config {
    double time, build_time;
    int flaky;
    struct routes routes;
    struct audit_settings audit;
    const char *flow;
    struct strings ignore_paths;
    double max_slowdown, min_changed_coverage, max_coverage_loss; /* the first two are off at 0 */
    struct targets targets;                                       /* by name */
};

/* The settings of a project that has no file. */
struct config config_defaults(void);

MUST_USE bool config_parse(struct arena *arena, const char *path, struct bytes text,
                           struct config *config, struct error *error);

/* Who should look next at a run that ended in `outcome`: a class of finding, pass or inconclusive.
 */
const char *config_route(const struct config *config, const char *outcome);

bool target_name_is_valid(const char *name);

/* `text`, made fit to be a target's name. */
const char *target_name_from(struct arena *arena, const char *text);

/* The name of its program, or of its Go test. */
static inline const char *target_binary(const struct target *target) {
    return target->binary ? target->binary : target->name;
}

/* Whether its programs are made elsewhere, so that their sources are not known. */
static inline bool target_is_opaque(const struct target *target) {
    return target->kind == KIND_COMMAND || target->kind == KIND_PREBUILT ||
           target->kind == KIND_MODEL;
}

/* Reads names with commas between them. */
MUST_USE bool engines_parse(struct arena *arena, const char *text, unsigned *engines,
                            struct error *error);
const char *engines_text(struct arena *arena, unsigned engines);

/* New. */
json_t *config_json_schema(void);

#endif
