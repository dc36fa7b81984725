/* The key `model`: a stateful model in Lua, and the implementations that are played against it. */
#include "base/text.h"
#include "config/kind_setup.h"
#include "core/comparison.h"
#include "kinds/model/discover.h"
#include "kinds/model/keys.h"

#include <inttypes.h>

enum { DEFAULT_EPISODE_STEPS = 40 };

static const struct key implementation_key = {"[program, argument]", KEY_COMMAND,
                                              offsetof(struct implementation, command)};
static const struct implementation blank_implementation;

static const struct key own_keys[] = {
    KEY(model_keys, implementations, KEY_NAMED, .keys = &implementation_key,
        .blank = {(const char *)&blank_implementation, sizeof blank_implementation}),
    KEY(model_keys, compile, KEY_COMMAND),
    {0},
};

static bool complete(struct arena *arena, struct target *target, struct targets all,
                     struct error *error) {
    const struct model_keys *own = target->own;
    (void)arena, (void)all;
    target->implementations = own->implementations;
    target->steps = target->steps ? target->steps : DEFAULT_EPISODE_STEPS;
    return target->implementations.count ||
           error_refuse(error, "add `implementations: {ours: [python3, serve.py]}`",
                        "target '%s' has a model, but no implementation", target->name);
}

static void compare(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    const struct model_keys *before = a->own, *after = b->own;
    note_replaced_place(c);
    if (before->compile.count)
        note_replaced(c, "compile", shell_join(c->arena, before->compile),
                      shell_join(c->arena, after->compile));
    if (b->episodes && (!a->episodes || b->episodes < a->episodes))
        NOTE_LOSS(c, "limits `episodes` to %" PRIu64, b->episodes);
    if (b->steps < a->steps)
        NOTE_LOSS(c, "lowers `steps` from %" PRIu64 " to %" PRIu64, a->steps, b->steps);
    for (size_t i = 0; i < a->implementations.count; i++) {
        const struct implementation *old = &a->implementations.items[i], *new = NULL;
        for (size_t n = 0; n < b->implementations.count; n++)
            if (strcmp(b->implementations.items[n].name, old->name) == 0)
                new = &b->implementations.items[n];
        if (new)
            note_replaced(c, old->name, shell_join(c->arena, old->command),
                          shell_join(c->arena, new->command));
        else
            NOTE_LOSS(c, "takes %s out of `implementations`", old->name);
    }
}

const struct kind_setup model_setup = {
    .key = PLACE_KEY("model"),
    .keys = (const struct key[]){KEY(target, episodes, KEY_COUNT),
                                 KEY(target, steps, KEY_COUNT, .most = MAX_STEPS),
                                 {0}},
    .own_keys = own_keys,
    .own_defaults = OWN_DEFAULTS(model_keys, .implementations = {0}),
    .unused_keys = (const char *const[]){"dict", "max_len", "slow", "metrics", "must_reach", NULL},
    .discovery = &model_discovery,
    .complete = complete,
    .compare = compare,
};
