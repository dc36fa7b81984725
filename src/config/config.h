/* fuzzgate.yaml: the settings and the catalogue of targets. */
#pragma once

#include "base/json.h"
#include "config/kind.h"

enum { CONFIG_MAX_BYTES = 1 << 20, BOX_MAX_SECONDS = 3600, MAX_AUDIT_WORKERS = 64 };

enum flaky { FLAKY_INCONCLUSIVE, FLAKY_WARN };

extern const char box_too_long_hint[];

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

/* The value of `routes` for `outcome`: a class of finding, pass or inconclusive. */
const char *config_route(const struct config *config, const char *outcome);

/* New. */
json_t *config_json_schema(void);
