#include "config/config.h"

#include "config/json_schema.h"
#include "config/target_keys.h"

#include <stdlib.h>

enum { CONFIG_VERSION = 1 };

const char box_too_long_hint[] =
    "a gate is for minutes; for longer, use `fuzzgate campaign start --time 8h`";

static const struct key route_keys[] = {
    KEY(routes, memory, KEY_TEXT),
    KEY(routes, undefined, KEY_TEXT),
    KEY(routes, abort, KEY_TEXT),
    KEY(routes, race, KEY_TEXT),
    KEY(routes, leak, KEY_TEXT),
    KEY(routes, hang, KEY_TEXT),
    KEY(routes, oom, KEY_TEXT),
    KEY(routes, slow, KEY_TEXT),
    KEY(routes, check, KEY_TEXT),
    KEY(routes, divergence, KEY_TEXT),
    KEY(routes, pass, KEY_TEXT),
    KEY(routes, inconclusive, KEY_TEXT),
    {0},
};

static const struct key backend_keys[] = {
    KEY(backend, command, KEY_COMMAND),
    KEY(backend, url, KEY_TEXT),
    KEY(backend, model, KEY_TEXT),
    KEY(backend, key_env, KEY_TEXT),
    {0},
};

static const struct key audit_keys[] = {
    KEY(audit_settings, backend, KEY_STRUCT, .keys = backend_keys),
    KEY(audit_settings, workers, KEY_COUNT, .most = MAX_AUDIT_WORKERS),
    KEY(audit_settings, max_calls, KEY_COUNT),
    KEY(audit_settings, max_tokens, KEY_COUNT),
    KEY(audit_settings, reply_tokens, KEY_COUNT, .most = 1e6),
    KEY(audit_settings, timeout, KEY_DURATION, .most = BOX_MAX_SECONDS),
    KEY(audit_settings, prompts, KEY_TEXT),
    {0},
};

struct file {
    struct config config; /* first, so that the two share offsets */
    struct target base;
    uint64_t version;
    const struct node *defaults, *targets;
};

static const struct key file_keys[] = {
    KEY(file, version, KEY_COUNT),
    KEY(config, time, KEY_DURATION, .most = BOX_MAX_SECONDS, .past_most = box_too_long_hint),
    KEY(config, build_time, KEY_DURATION),
    KEY(config, flaky, KEY_CHOICE, .choices = (const char *const[]){"inconclusive", "warn", NULL}),
    KEY(config, routes, KEY_STRUCT, .keys = route_keys),
    {"retention", KEY_STRUCT, offsetof(struct file, base.retention), .keys = retention_keys},
    {"ignore_frames", KEY_LIST, offsetof(struct file, base.ignore_frames), .most = 0},
    KEY(config, flow, KEY_TEXT),
    KEY(config, ignore_paths, KEY_LIST),
    KEY(config, max_slowdown, KEY_FACTOR),
    KEY(config, min_changed_coverage, KEY_SHARE),
    KEY(config, max_coverage_loss, KEY_SHARE),
    KEY(config, audit, KEY_STRUCT, .keys = audit_keys),
    KEY(file, defaults, KEY_NODE),
    KEY(file, targets, KEY_NODE),
    {0},
};

json_t *config_json_schema(void) {
    SCOPED(arena) arena = {0};
    json_t *schema = json_pack("{s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "fuzzgate.yaml"),
           *target = json_pack("{s:s}", "$ref", "#/definitions/target");
    json_object_update_new(schema, json_schema_of(file_keys));
    json_object_update_new(json_object_get(schema, "properties"),
                           json_pack("{s:o, s:{s:s, s:i, s:{s:[O, {s:s}]}}}", "defaults", target,
                                     "targets", "type", "object", "minProperties", 1,
                                     "additionalProperties", "anyOf", target, "type", "null"));
    json_object_update_new(schema, json_pack("{s:[{s:[s]}, {s:[s]}], s:{s:o}}", "anyOf", "required",
                                             "targets", "required", "audit", "definitions",
                                             "target", json_schema_of(target_keys(&arena))));
    return schema;
}

struct config config_defaults(void) {
    return (struct config){
        .time = 300,
        .build_time = 1800,
        .max_coverage_loss = 0.2,
        .audit = {.workers = 1,
                  .max_calls = 50,
                  .max_tokens = 500000,

                  .timeout = 120},
        .routes = {"security", "security", "security", "security", "performance", "performance",
                   "performance", "performance", "test-hardening", "compatibility", "benchmarks",
                   "setup"},
    };
}

const char *config_route(const struct config *config, const char *outcome) {
    const struct key *key = route_keys;
    while (key[1].name && strcmp(key->name, outcome) != 0)
        key++;
    return *(const char *const *)((const char *)&config->routes + key->offset);
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const struct target *const *)a)->name,
                  (*(const struct target *const *)b)->name);
}

static bool read_targets(const struct schema_reader *reader, const struct node *root,
                         struct file *file) {
    const struct node *map = file->targets;
    struct targets *targets = &file->config.targets;
    const struct backend *backend = &file->config.audit.backend;
    if (!map || map->kind != NODE_MAP || map->count == 0) {
        /* `draft` may ask that model for the first one. */
        if ((backend->url || backend->command.count) && (!map || map->kind == NODE_NULL))
            return true;
        error_refuse(reader->error, "add `targets: {parse: {sources: [fuzz/parse.c, src/*.c]}}`",
                     "there are no targets");
        return schema_fail(reader, map ? map : root);
    }
    if (!targets_read(reader, &file->base, file->defaults, map, targets))
        return false;
    LIST_SORT(*targets, by_name);
    return true;
}

bool config_parse(struct arena *arena, const char *path, struct bytes text, struct config *config,
                  struct error *error) {
    struct schema_reader reader = {arena, path, error};
    struct file file = {
        .config = config_defaults(),
        .base = {.weight = 1,
                 .timeout = DEFAULT_TIMEOUT_SECONDS,
                 .rss_limit = (uint64_t)DEFAULT_RSS_LIMIT_MIB << 20,
                 .leaks = true,
                 .sanitizers = SANITIZE_ADDRESS | SANITIZE_UNDEFINED},
    };
    const struct node *root;
    if (!document_parse(arena, path, text, &root, error))
        return false;
    const struct node *version = node_get(root, "version");
    if (version && version->text && strtod(version->text, NULL) > CONFIG_VERSION) {
        error_usage(error, "version %s is newer than this fuzzgate, which reads version %d",
                    version->text, CONFIG_VERSION);
        error_hint(error, "upgrade fuzzgate, or write `version: %d`", CONFIG_VERSION);
        return schema_fail(&reader, version);
    }
    bool ok = (root->kind == NODE_NULL ||
               schema_read(&reader, root, "the configuration", file_keys, &file)) &&
              read_targets(&reader, root, &file);
    *config = file.config;
    return ok;
}
