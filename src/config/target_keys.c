#include "config/target_keys.h"

#include "base/text.h"
#include "config/kind_setup.h"
#include "core/comparison.h"
#include "engine/pool.h"
#include "fuzzgate.h"

#include <math.h>

enum { TIMEOUT_MAX_SECONDS = 86400 };

const struct key retention_keys[] = {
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

static const struct key limit_keys[] = {
    KEY(metric, min, KEY_REAL),
    KEY(metric, max, KEY_REAL),
    {0},
};
static const struct key metric_key = {"{min: 0.99}", KEY_STRUCT, .keys = limit_keys};
static const struct metric blank_metric = {.min = -INFINITY, .max = INFINITY};

static const struct key common_keys[] = {
    KEY(target, sanitizers, KEY_CHOICES, .choices = sanitizer_names),
    KEY(target, builds, KEY_CHOICE, .choices = (const char *const[]){"all", "one", NULL}),
    {"engine", KEY_CHOICES, offsetof(struct target, engines), .choices = engine_names},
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
    KEY(target, pass_env, KEY_NAMES),
    KEY(target, writable, KEY_LIST),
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

/* A target whose kind is not chosen yet. `defaults` may give keys of several kinds, so each kind
 * has a slot for its defining key and its own struct. */
struct draft {
    struct target target;
    struct kind_slot {
        union {
            const char *text;
            struct strings list;
        } definition;
        max_align_t own[KIND_OWN_MAX_BYTES / sizeof(max_align_t)];
    } slots[KINDS_MAX];
};

struct keys {
    struct key *items;
    size_t count, capacity;
};

static bool has_key(const struct key *keys, const char *name) {
    for (; keys && keys->name; keys++)
        if (strcmp(keys->name, name) == 0)
            return true;
    return false;
}

/* Kinds that share a key each declare it, and it is added once. */
static void add_keys(struct arena *arena, struct keys *all, const struct key *keys, size_t offset) {
    for (; keys && keys->name; keys++) {
        if (has_key(all->items, keys->name))
            continue;
        *LIST_PUSH(arena, all) = *keys;
        all->items[all->count - 1].offset += offset;
    }
}

/* The offsets are those in a `struct draft`. */
const struct key *target_keys(struct arena *arena) {
    struct keys all = {0};
    for (size_t k = 0; target_kinds[k]; k++) {
        const struct kind_setup *setup = target_kinds[k]->setup;
        size_t slot = offsetof(struct draft, slots) + k * sizeof(struct kind_slot);
        add_keys(arena, &all, (struct key[]){{setup->key.name, setup->key.type}, {0}}, slot);
        add_keys(arena, &all, setup->keys, 0);
        add_keys(arena, &all, setup->own_keys, slot + offsetof(struct kind_slot, own));
    }
    add_keys(arena, &all, common_keys, 0);
    return all.items;
}

static bool refuse_undefined(struct arena *arena, const char *name, struct error *error) {
    struct strings keys = {0};
    for (size_t k = 1; target_kinds[k]; k++) {
        const struct kind_setup *setup = target_kinds[k]->setup;
        strings_add(arena, &keys, setup->key.name ? setup->key.name : "binary");
    }
    const char *last = keys.count ? keys.items[--keys.count] : "";
    error_usage(error, "target '%s' has no sources", name);
    return error_hint(error, "add `sources: [fuzz/%s.c, src/*.c]`, or one of `%s` and `%s`", name,
                      strings_join(arena, keys, "`, `"), last);
}

static void set_kind(struct draft *draft, size_t index) {
    const struct key *key = &target_kinds[index]->setup->key;
    const struct kind_slot *slot = &draft->slots[index];
    draft->target.kind = index;
    draft->target.own = slot->own;
    if (key->name)
        memcpy((char *)&draft->target + key->offset, &slot->definition,
               key->type == KEY_TEXT ? sizeof slot->definition.text : sizeof slot->definition.list);
}

/* A target's own key decides before one from `defaults`. */
static bool choose_kind(struct arena *arena, struct draft *draft, const struct node *own,
                        struct error *error) {
    const char *first = NULL, *name = draft->target.name;
    for (int inherited = 0; inherited < 2 && !first; inherited++)
        for (size_t k = 0; target_kinds[k]; k++) {
            const struct key *key = &target_kinds[k]->setup->key;
            const struct kind_slot *slot = &draft->slots[k];
            bool given = key->type == KEY_TEXT ? slot->definition.text != NULL
                                               : slot->definition.list.count > 0;
            if (!given || (!inherited && !node_get(own, key->name)))
                continue;
            if (first)
                return error_refuse(error, "keep one: each is a kind of target",
                                    "target '%s' has both `%s` and `%s`", name, first, key->name);
            first = key->name;
            set_kind(draft, k);
        }
    for (size_t k = 0; !first && target_kinds[k]; k++)
        if (!target_kinds[k]->setup->key.name)
            set_kind(draft, k);
    return first || draft->target.binary || refuse_undefined(arena, name, error);
}

static bool kind_uses(const struct kind_setup *setup, const char *key) {
    if (has_key(common_keys, key))
        return !setup->unused_keys || text_index(key, setup->unused_keys) < 0;
    return has_key(setup->keys, key) || has_key(setup->own_keys, key);
}

/* A key that would do nothing is more likely a mistake. One from `defaults` is ignored. */
static bool check_unused_keys(struct target *target, const struct node *own, struct error *error) {
    const struct target_kind *kind = kind_of(target);
    for (size_t i = 0; own->kind == NODE_MAP && i < own->count; i++) {
        const char *key = own->items[i].key->text;
        if (text_index(key, kind_names) < 0 && !kind_uses(kind->setup, key))
            return error_refuse(error, "remove it",
                                "target '%s' has `%s`, which means nothing for a %s target",
                                target->name, key, kind->name);
    }
    if (!kind_uses(kind->setup, "metrics"))
        target->metrics = (struct metrics){0};
    if (!kind_uses(kind->setup, "must_reach"))
        target->must_reach = (struct strings){0};
    if (!kind_uses(kind->setup, "program"))
        target->program = (struct strings){0};
    return true;
}

static bool check_target(const struct target *target, struct error *error) {
    unsigned exclusive = target->sanitizers & ~(unsigned)SANITIZE_UNDEFINED;
    if (!target_name_is_valid(target->name)) {
        error_usage(error, "'%s' cannot be a target's name", target->name);
        return error_hint(
            error, "use up to %d letters, digits and _ - . +, starting with a letter or digit",
            TARGET_NAME_MAX_BYTES);
    }
    if (target->posture == POSTURE_HELD && !target->reason)
        return error_refuse(error, "add `reason:`, which every run will show",
                            "target '%s' is held without a reason", target->name);
    if (target->sanitizers == 0)
        return error_refuse(error, "name at least one; `[undefined]` is the cheapest",
                            "target '%s' has an empty list of sanitizers", target->name);
    if (target->builds == BUILDS_ONE && exclusive & (exclusive - 1))
        return error_refuse(
            error, "keep one of address, thread and memory, or remove `builds: one`",
            "target '%s' asks for one build, but its sanitizers need one each", target->name);
    return true;
}

/* Most programs leave their memory to the system when they exit, so only the target's own key turns
 * the leak check on. */
static bool settle_program(struct target *target, const struct node *own, struct error *error) {
    if (!target_is_program(target))
        return true;
    target->leaks &= node_get(own, "leaks") != NULL;
    const char *name = target->program.items[0];
    return (*name && *name != '-' && !strstr(name, "@@")) ||
           error_refuse(
               error, "write it like `program: [convert, --strict, \"@@\"]`",
               "`program` of target '%s' starts with '%s', and not with the program's name",
               target->name, name);
}

static bool check_implementations(const struct target *target, struct error *error) {
    const struct implementations *all = &target->implementations;
    if (all->count > MAX_SIDES)
        return error_refuse(error, "split them over several targets",
                            "target '%s' compares more than %d programs", target->name, MAX_SIDES);
    FOR_EACH(one, *all)
        if (!target_name_is_valid(one->name) || !one->command.count)
            return error_refuse(error,
                                "write it like `ours: [python3, serve.py]`, with letters, "
                                "digits and _ - . + in its name",
                                "the implementation '%s' of target '%s' has %s", one->name,
                                target->name, one->command.count ? "no valid name" : "no command");
    return true;
}

static bool check_metrics(const struct target *target, struct error *error) {
    for (size_t i = 0; i < target->must_reach.count; i++)
        if (strlen(target->must_reach.items[i]) >= FUZZGATE_NAME_BYTES)
            return error_refuse(error, "shorten it, here and in the harness",
                                "the mark '%s' is longer than %d bytes",
                                target->must_reach.items[i], FUZZGATE_NAME_BYTES - 1);
    FOR_EACH(one, target->metrics) {
        if (!target_name_is_valid(one->name) || strlen(one->name) >= FUZZGATE_NAME_BYTES) {
            error_usage(error, "'%s' cannot be a metric's name", one->name);
            return error_hint(error, "use up to %d letters, digits and _ - . +",
                              FUZZGATE_NAME_BYTES - 1);
        }
        if (one->min > one->max)
            return error_refuse(error, "swap them", "the metric '%s' has a `min` above its `max`",
                                one->name);
    }
    return true;
}

bool targets_read(const struct schema_reader *reader, const struct target *base,
                  const struct node *defaults, const struct node *map, struct targets *targets) {
    struct arena *arena = reader->arena;
    struct error *error = reader->error;
    const struct key *keys = target_keys(arena);
    struct draft *blank = arena_take(arena, sizeof *blank);
    blank->target = *base;
    for (size_t k = 0; target_kinds[k]; k++) {
        struct bytes own = target_kinds[k]->setup->own_defaults;
        if (own.size)
            memcpy(blank->slots[k].own, own.data, own.size);
    }
    if (defaults && !schema_read(reader, defaults, "defaults", keys, blank))
        return false;
    FOR_EACH(pair, *map) {
        struct draft *draft = memcpy(arena_take(arena, sizeof *draft), blank, sizeof *draft);
        struct target *target = &draft->target;
        target->name = pair->key->text;
        target->line = pair->key->line;
        const char *what = arena_printf(arena, "target '%s'", target->name);
        if (pair->value->kind != NODE_NULL && !schema_read(reader, pair->value, what, keys, draft))
            return false;
        if (!choose_kind(arena, draft, pair->value, error) ||
            !check_unused_keys(target, pair->value, error) ||
            !settle_program(target, pair->value, error) ||
            !engines_check(&target->engines, error) || !check_target(target, error))
            return schema_fail(reader, pair->key);
        *LIST_PUSH(arena, targets) = target;
    }
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = (struct target *)targets->items[i];
        const struct kind_setup *setup = kind_of(target)->setup;
        if ((setup->complete && !setup->complete(arena, target, *targets, error)) ||
            !check_implementations(target, error) || !check_metrics(target, error))
            return schema_fail(reader, map->items[i].key);
    }
    return true;
}
