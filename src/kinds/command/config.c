/* The key `command`: any program that reads a file or its standard input. */
#include "base/text.h"
#include "config/kind_setup.h"

struct command_keys {
    struct strings compare; /* names of other targets */
};

static bool add_peer(struct arena *arena, struct target *target, const char *name,
                     struct targets all, struct error *error) {
    struct strings others = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct target *peer = all.items[i];
        if (peer == target || kind_of(peer) != kind_of(target))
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

/* Turns `compare` into `implementations`, with the target's own command first. */
static bool complete(struct arena *arena, struct target *target, struct targets all,
                     struct error *error) {
    const struct command_keys *own = target->own;
    if (own->compare.count)
        *LIST_PUSH(arena, &target->implementations) =
            (struct implementation){target->name, target->command};
    for (size_t i = 0; i < own->compare.count; i++)
        if (!add_peer(arena, target, own->compare.items[i], all, error))
            return false;
    return true;
}

static const char *identity(struct arena *arena, const struct target *target) {
    return shell_join(arena, target->command);
}

static void compare(struct comparison *c) {
    const struct command_keys *before = c->before->own, *after = c->after->own;
    note_replaced(c, "command", identity(c->arena, c->before), identity(c->arena, c->after));
    note_removed(c, "compare", before->compare, after->compare);
}

const struct kind_setup command_setup = {
    .key = KEY(target, command, KEY_COMMAND),
    .own_keys = (const struct key[]){KEY(command_keys, compare, KEY_LIST), {0}},
    .own_defaults = OWN_DEFAULTS(command_keys, .compare = {0}),
    .complete = complete,
    .compare = compare,
    .identity = identity,
};
