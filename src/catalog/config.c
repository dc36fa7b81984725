#include "catalog/config.h"

#include "base/text.h"
#include "catalog/json_schema.h"
#include "catalog/oracles.h"
#include "catalog/schema.h"
#include "engine/means.h"
#include "engine/pool.h"
#include "model/board.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { CONFIG_VERSION = 1, TIMEOUT_MAX_SECONDS = 86400 };

const char *const posture_names[] = {"required", "optional", "held", NULL};
const char *const sanitizer_names[] = {"address", "undefined", "thread", "memory", NULL};
const char *const engine_names[] = {"auto",  "native", "libfuzzer", "afl",   "honggfuzz",
                                    "blind", "go",     "atheris",   "model", NULL};
const char *const kind_names[] = {"sources", "build",   "prebuilt", "cargo", "go",
                                  "python",  "command", "model",    NULL};
const char *const mean_names[] = {MEAN_NAMES, NULL};
const char box_too_long_hint[] =
    "a gate is for minutes; for longer, use `fuzzgate campaign start --time 8h`";

static const struct key retention_keys[] = {
    KEY(retention, max_size, KEY_SIZE),
    KEY(retention, max_count, KEY_COUNT),
    KEY(retention, max_age, KEY_DURATION),
    {0},
};

static const struct key suppression_keys[] = {
    KEY(suppressions, address, KEY_TEXT),
    KEY(suppressions, leak, KEY_TEXT),
    KEY(suppressions, undefined, KEY_TEXT),
    KEY(suppressions, thread, KEY_TEXT),
    {0},
};

static const struct key implementation_key = {"[program, argument]", KEY_COMMAND,
                                              offsetof(struct implementation, command)};
static const struct implementation blank_implementation;

static const struct key limit_keys[] = {
    KEY(metric, min, KEY_REAL),
    KEY(metric, max, KEY_REAL),
    {0},
};
static const struct key metric_key = {"{min: 0.99}", KEY_STRUCT, .keys = limit_keys};
static const struct metric blank_metric = {.min = -INFINITY, .max = INFINITY};

static const struct key target_keys[] = {
    KEY(target, sources, KEY_LIST),
    KEY(target, cflags, KEY_WORDS),
    KEY(target, ldflags, KEY_WORDS),
    KEY(target, compiler, KEY_TEXT),
    KEY(target, sanitizers, KEY_CHOICES, .choices = sanitizer_names),
    KEY(target, builds, KEY_CHOICE, .choices = (const char *const[]){"all", "one", NULL}),
    {"engine", KEY_CHOICES, offsetof(struct target, engines), .choices = engine_names},
    KEY(target, build, KEY_TEXT),
    KEY(target, binary, KEY_TEXT),
    KEY(target, cargo, KEY_TEXT),
    KEY(target, features, KEY_WORDS),
    KEY(target, default_features, KEY_FLAG),
    KEY(target, go, KEY_TEXT),
    KEY(target, python, KEY_TEXT),
    KEY(target, toolchain, KEY_TEXT),
    KEY(target, command, KEY_COMMAND),
    KEY(target, compare, KEY_LIST),
    KEY(target, model, KEY_TEXT),
    KEY(target, implementations, KEY_NAMED, .keys = &implementation_key,
        .blank = {(const char *)&blank_implementation, sizeof blank_implementation}),
    KEY(target, episodes, KEY_COUNT),
    KEY(target, steps, KEY_COUNT, .most = MAX_STEPS),
    KEY(target, metrics, KEY_NAMED, .keys = &metric_key,
        .blank = {(const char *)&blank_metric, sizeof blank_metric}),
    KEY(target, must_reach, KEY_LIST),
    KEY(target, fallback, KEY_COMMAND),
    KEY(target, paths, KEY_LIST),
    KEY(target, title, KEY_TEXT),
    KEY(target, tags, KEY_LIST),
    KEY(target, posture, KEY_CHOICE, .choices = posture_names),
    KEY(target, reason, KEY_TEXT),
    KEY(target, requires, KEY_COMMAND),
    KEY(target, weight, KEY_NUMBER),
    KEY(target, dict, KEY_TEXT),
    KEY(target, seeds, KEY_LIST),
    KEY(target, seed_generator, KEY_COMMAND),
    KEY(target, env, KEY_VARIABLES),
    KEY(target, max_len, KEY_SIZE, .most = INPUT_MAX_BYTES),
    KEY(target, rss_limit, KEY_SIZE),
    KEY(target, timeout, KEY_DURATION, .most = TIMEOUT_MAX_SECONDS),
    KEY(target, slow, KEY_DURATION, .most = TIMEOUT_MAX_SECONDS),
    KEY(target, leaks, KEY_FLAG),
    KEY(target, suppressions, KEY_STRUCT, .keys = suppression_keys),
    KEY(target, ignore_frames, KEY_LIST),
    KEY(target, value_profile, KEY_FLAG),
    KEY(target, allow_constant, KEY_FLAG),
    KEY(target, disable_means, KEY_CHOICES, .choices = mean_names),
    KEY(target, retention, KEY_STRUCT, .keys = retention_keys),
    {0},
};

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
    struct config config;
    struct target base;
    uint64_t version;
    const struct node *defaults, *targets;
};

static const struct key file_keys[] = {
    KEY(file, version, KEY_COUNT),
    {"time", KEY_DURATION, offsetof(struct file, config.time), .most = BOX_MAX_SECONDS,
     .past_most = box_too_long_hint},
    {"build_time", KEY_DURATION, offsetof(struct file, config.build_time), .most = 0},
    {"flaky", KEY_CHOICE, offsetof(struct file, config.flaky),
     .choices = (const char *const[]){"inconclusive", "warn", NULL}},
    {"routes", KEY_STRUCT, offsetof(struct file, config.routes), .keys = route_keys},
    {"retention", KEY_STRUCT, offsetof(struct file, base.retention), .keys = retention_keys},
    {"ignore_frames", KEY_LIST, offsetof(struct file, base.ignore_frames), .most = 0},
    {"flow", KEY_TEXT, offsetof(struct file, config.flow), .most = 0},
    {"ignore_paths", KEY_LIST, offsetof(struct file, config.ignore_paths), .most = 0},
    {"max_slowdown", KEY_FACTOR, offsetof(struct file, config.max_slowdown), .most = 0},
    {"min_changed_coverage", KEY_SHARE, offsetof(struct file, config.min_changed_coverage),
     .most = 0},
    {"max_coverage_loss", KEY_SHARE, offsetof(struct file, config.max_coverage_loss), .most = 0},
    {"audit", KEY_STRUCT, offsetof(struct file, config.audit), .keys = audit_keys},
    KEY(file, defaults, KEY_NODE),
    KEY(file, targets, KEY_NODE),
    {0},
};

json_t *config_json_schema(void) {
    json_t *schema = json_pack("{s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#",
                               "title", "fuzzgate.yaml"),
           *target = json_pack("{s:s}", "$ref", "#/definitions/target");
    json_object_update_new(schema, json_schema_of(file_keys));
    json_object_update_new(json_object_get(schema, "properties"),
                           json_pack("{s:o, s:{s:s, s:i, s:{s:[O, {s:s}]}}}", "defaults", target,
                                     "targets", "type", "object", "minProperties", 1,
                                     "additionalProperties", "anyOf", target, "type", "null"));
    json_object_update_new(schema, json_pack("{s:[s], s:{s:o}}", "required", "targets",
                                             "definitions", "target", json_schema_of(target_keys)));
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
                  .reply_tokens = 2048,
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

bool target_name_is_valid(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && (at == name || !strchr("-.+", *at)))
            return false;
    return *name && strlen(name) <= TARGET_NAME_MAX_BYTES;
}

const char *target_name_from(struct arena *arena, const char *text) {
    char *name = arena_copy(arena, (struct bytes){text, strnlen(text, 64)});
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == name))
            *at = '_';
    return name;
}

/* fuzzgate chooses these for each build; given here they would undo or duplicate its own. */
static const char *reserved_flag(struct strings flags) {
    for (size_t i = 0; i < flags.count; i++)
        if (text_starts(flags.items[i], "-fsanitize=") &&
            (strstr(flags.items[i], "fuzzer") || strstr(flags.items[i], "address") ||
             strstr(flags.items[i], "thread") || strstr(flags.items[i], "memory")))
            return flags.items[i];
    return NULL;
}

static bool check_engines(unsigned *engines, struct error *error) {
    if (*engines & ENGINE_BIT(ENGINE_AUTO) && *engines != ENGINE_BIT(ENGINE_AUTO)) {
        error_usage(error, "`auto` cannot be combined with other engines");
        return error_hint(error, "name each engine, as in native,libfuzzer");
    }
    *engines &= ~ENGINE_BIT(ENGINE_AUTO);
    return true;
}

bool engines_parse(struct arena *arena, const char *text, unsigned *engines, struct error *error) {
    *engines = 0;
    for (struct bytes rest = bytes_of(text); rest.data; rest = bytes_after(rest, ",")) {
        const char *name = arena_copy(arena, bytes_trim(bytes_until(rest, ",")));
        int index = text_index(name, engine_names);
        if (index < 0) {
            error_usage(error, "'%s' is not known", name);
            return error_suggest(error, name, engine_names);
        }
        *engines |= ENGINE_BIT(index);
    }
    return check_engines(engines, error);
}

const char *engines_text(struct arena *arena, unsigned engines) {
    struct strings names = {0};
    for (size_t i = 0; i < ENGINE_COUNT; i++)
        if (engines & ENGINE_BIT(i))
            strings_add(arena, &names, engine_names[i]);
    return names.count ? strings_join(arena, names, ",") : engine_names[ENGINE_AUTO];
}

/* A target's own key decides before one from `defaults`. */
static bool choose_kind(struct target *target, const struct node *own, struct error *error) {
    const bool given[] = {
        [KIND_SOURCES] = target->sources.count > 0, [KIND_BUILD] = target->build != NULL,
        [KIND_CARGO] = target->cargo != NULL,       [KIND_GO] = target->go != NULL,
        [KIND_PYTHON] = target->python != NULL,     [KIND_COMMAND] = target->command.count > 0,
        [KIND_MODEL] = target->model != NULL};
    const char *first = NULL;
    for (int inherited = 0; inherited < 2 && !first; inherited++)
        for (size_t kind = 0; kind < LENGTH(given); kind++) {
            if (!given[kind] || (!inherited && !node_get(own, kind_names[kind])))
                continue;
            if (first) {
                error_usage(error, "target '%s' has both `%s` and `%s`", target->name, first,
                            kind_names[kind]);
                return error_hint(error, "keep one: each is a kind of target");
            }
            first = kind_names[kind];
            target->kind = (enum kind)kind;
        }
    if (!first)
        target->kind = KIND_PREBUILT;
    if (first || target->binary)
        return true;
    error_usage(error, "target '%s' has no sources", target->name);
    return error_hint(error,
                      "add `sources: [fuzz/%s.c, src/*.c]`, or one of `build`, `binary`, `cargo`, "
                      "`go`, `python`, `command` and `model`",
                      target->name);
}

/* A key that would do nothing is more likely a mistake. */
static bool check_own_keys(const struct target *target, const struct node *own,
                           struct error *error) {
    enum {
        C_KINDS = 1 << KIND_SOURCES | 1 << KIND_BUILD,
        HEADER_KINDS = C_KINDS | 1 << KIND_PREBUILT | 1 << KIND_CARGO | 1 << KIND_COMMAND
    };
    static const struct {
        const char *key;
        unsigned kinds;
    } rules[] = {
        {"cflags", C_KINDS},
        {"ldflags", C_KINDS},
        {"compiler", C_KINDS},
        {"features", 1 << KIND_CARGO},
        {"default_features", 1 << KIND_CARGO},
        {"toolchain", 1 << KIND_CARGO | 1 << KIND_GO | 1 << KIND_PYTHON},
        {"binary", 1 << KIND_BUILD | 1 << KIND_PREBUILT | 1 << KIND_CARGO | 1 << KIND_GO},
        {"dict", ~(1U << KIND_GO | 1U << KIND_MODEL)},
        {"max_len", ~(1U << KIND_MODEL)},
        {"slow", ~(1U << KIND_MODEL)},
        {"compare", 1 << KIND_COMMAND},
        {"implementations", 1 << KIND_MODEL},
        {"episodes", 1 << KIND_MODEL},
        {"steps", 1 << KIND_MODEL},
        {"metrics", HEADER_KINDS},
        {"must_reach", HEADER_KINDS},
    };
    for (size_t i = 0; i < LENGTH(rules); i++)
        if (node_get(own, rules[i].key) && !(rules[i].kinds >> target->kind & 1)) {
            error_usage(error, "target '%s' has `%s`, which means nothing for a %s target",
                        target->name, rules[i].key, kind_names[target->kind]);
            return error_hint(error, "remove it");
        }
    return true;
}

static bool check_target(const struct target *target, struct error *error) {
    const char *flag = reserved_flag(target->cflags) ? reserved_flag(target->cflags)
                                                     : reserved_flag(target->ldflags);
    unsigned exclusive = target->sanitizers & ~(unsigned)SANITIZE_UNDEFINED;
    if (!target_name_is_valid(target->name)) {
        error_usage(error, "'%s' cannot be a target's name", target->name);
        return error_hint(
            error, "use up to %d letters, digits and _ - . +, starting with a letter or digit",
            TARGET_NAME_MAX_BYTES);
    }
    if (target->posture == POSTURE_HELD && !target->reason) {
        error_usage(error, "target '%s' is held without a reason", target->name);
        return error_hint(error, "add `reason:`, which every run will show");
    }
    if (target->sanitizers == 0) {
        error_usage(error, "target '%s' has an empty list of sanitizers", target->name);
        return error_hint(error, "name at least one; `[undefined]` is the cheapest");
    }
    if (target->builds == BUILDS_ONE && exclusive & (exclusive - 1)) {
        error_usage(error, "target '%s' asks for one build, but its sanitizers need one each",
                    target->name);
        return error_hint(error, "keep one of address, thread and memory, or remove `builds: one`");
    }
    if (flag) {
        error_usage(error, "target '%s' has %s among its flags", target->name, flag);
        return error_hint(
            error, "remove it: fuzzgate links its own engine, and `sanitizers:` chooses the rest");
    }
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(const struct target *const *)a)->name,
                  (*(const struct target *const *)b)->name);
}

static bool read_targets(const struct schema_reader *reader, const struct node *root,
                         struct file *file) {
    const struct node *map = file->targets;
    struct targets *targets = &file->config.targets;
    if (!map || map->kind != NODE_MAP || map->count == 0) {
        error_usage(reader->error, "there are no targets");
        error_hint(reader->error, "add `targets: {parse: {sources: [fuzz/parse.c, src/*.c]}}`");
        return schema_fail(reader, map ? map : root);
    }
    for (const struct pair *pair = map->items; pair < LIST_END(map); pair++) {
        struct target *target = arena_take(reader->arena, sizeof *target);
        *target = file->base;
        target->name = pair->key->text;
        target->line = pair->key->line;
        const char *what = arena_printf(reader->arena, "target '%s'", target->name);
        if (pair->value->kind != NODE_NULL &&
            !schema_read(reader, pair->value, what, target_keys, target))
            return false;
        if (!choose_kind(target, pair->value, reader->error) ||
            !check_own_keys(target, pair->value, reader->error) ||
            !check_engines(&target->engines, reader->error) || !check_target(target, reader->error))
            return schema_fail(reader, pair->key);
        *LIST_PUSH(reader->arena, targets) = target;
    }
    for (size_t i = 0; i < targets->count; i++)
        if (!oracles_settle(reader->arena, (struct target *)targets->items[i], *targets,
                            reader->error))
            return schema_fail(reader, map->items[i].key);
    qsort((void *)targets->items, targets->count, sizeof *targets->items, by_name);
    return true;
}

bool config_parse(struct arena *arena, const char *path, struct bytes text, struct config *config,
                  struct error *error) {
    struct schema_reader reader = {arena, path, error};
    struct file file = {
        .config = config_defaults(),
        .base = {.weight = 1,
                 .steps = DEFAULT_EPISODE_STEPS,
                 .timeout = DEFAULT_TIMEOUT_SECONDS,
                 .rss_limit = (uint64_t)DEFAULT_RSS_LIMIT_MIB << 20,
                 .default_features = true,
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
              (!file.defaults ||
               schema_read(&reader, file.defaults, "defaults", target_keys, &file.base)) &&
              read_targets(&reader, root, &file);
    *config = file.config;
    return ok;
}
