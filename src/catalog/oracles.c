#include "catalog/oracles.h"

#include "fuzzgate.h"
#include "model/board.h"

static bool add_peer(struct arena *arena, struct target *target, const char *name,
                     struct targets all, struct error *error) {
    struct strings others = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct target *peer = all.items[i];
        if (peer == target || peer->kind != KIND_COMMAND)
            continue;
        strings_add(arena, &others, peer->name);
        if (strcmp(peer->name, name) == 0) {
            *LIST_PUSH(arena, &target->implementations) =
                (struct implementation){name, peer->command};
            return true;
        }
    }
    error_usage(error, "target '%s' is compared with '%s', which is no other command target",
                target->name, name);
    return others.count ? error_suggest(error, name, others.items)
                        : error_hint(error, "add `%s: {command: [./other, \"@@\"]}`", name);
}

static bool check_implementations(const struct target *target, struct error *error) {
    const struct implementations *all = &target->implementations;
    if (target->kind == KIND_MODEL && !all->count) {
        error_usage(error, "target '%s' has a model, but no implementation", target->name);
        return error_hint(error, "add `implementations: {ours: [python3, serve.py]}`");
    }
    if (all->count > MAX_SIDES)
        return error_refuse(error, "split them over several targets",
                            "target '%s' compares more than %d programs", target->name, MAX_SIDES);
    for (const struct implementation *one = all->items; one < LIST_END(all); one++)
        if (!target_name_is_valid(one->name) || !one->command.count) {
            error_usage(error, "the implementation '%s' of target '%s' has %s", one->name,
                        target->name, one->command.count ? "no valid name" : "no command");
            return error_hint(error, "write it like `ours: [python3, serve.py]`, with letters, "
                                     "digits and _ - . + in its name");
        }
    return true;
}

static bool check_figures(const struct target *target, struct error *error) {
    for (size_t i = 0; i < target->must_reach.count; i++)
        if (strlen(target->must_reach.items[i]) >= FUZZGATE_NAME_BYTES)
            return error_refuse(error, "shorten it, here and in the harness",
                                "the mark '%s' is longer than %d bytes",
                                target->must_reach.items[i], FUZZGATE_NAME_BYTES - 1);
    for (const struct metric *one = target->metrics.items; one < LIST_END(&target->metrics);
         one++) {
        if (!target_name_is_valid(one->name) || strlen(one->name) >= FUZZGATE_NAME_BYTES) {
            error_usage(error, "'%s' cannot be a metric's name", one->name);
            return error_hint(error, "use up to %d letters, digits and _ - . +",
                              FUZZGATE_NAME_BYTES - 1);
        }
        if (one->min > one->max) {
            error_usage(error, "the metric '%s' has a `min` above its `max`", one->name);
            return error_hint(error, "swap them");
        }
    }
    return true;
}

bool oracles_settle(struct arena *arena, struct target *target, struct targets all,
                    struct error *error) {
    if (target->kind != KIND_MODEL)
        target->implementations = (struct implementations){0};
    if (target->kind == KIND_MODEL || target->kind == KIND_GO || target->kind == KIND_PYTHON) {
        target->metrics = (struct metrics){0};
        target->must_reach = (struct strings){0};
    }
    for (size_t i = 0; target->kind == KIND_COMMAND && i < target->compare.count; i++) {
        if (i == 0)
            *LIST_PUSH(arena, &target->implementations) =
                (struct implementation){target->name, target->command};
        if (!add_peer(arena, target, target->compare.items[i], all, error))
            return false;
    }
    return check_implementations(target, error) && check_figures(target, error);
}
